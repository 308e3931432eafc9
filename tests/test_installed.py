"""The package as it is installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_holds_every_file_and_runs_an_experiment(musexp, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("musexp", "conf"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    packaged = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("setup.cfg", "setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name.replace("musexp/conf/", "conf/") for name in wheel.namelist()} >= packaged
        wheel.extractall(site)

    script = "import sys, musexp.cli, musexp.conf; print(musexp.conf.__file__); sys.exit(musexp.cli.main())"
    finished = subprocess.run(
        [sys.executable, "-c", script, *musexp.arguments("memory=muse")],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.startswith(str(site))
    (results,) = tmp_path.glob("workspace/runs/*/results.json")
    assert json.loads(results.read_bytes())["advised"] == 1
