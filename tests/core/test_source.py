import importlib
import sys

from musexp.core.source import source_digest


def test_a_modules_digest_follows_its_own_code_and_what_it_imports_beside_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    texts = {"my_method": "import json\nimport my_helper\n", "my_helper": "", "my_unrelated": ""}
    for name, text in texts.items():
        (tmp_path / f"{name}.py").write_text(text)
    importlib.import_module("my_method")

    def changes(name):
        before = source_digest.__wrapped__("my_method")
        (tmp_path / f"{name}.py").write_text(texts[name] + "EDITED = True\n")
        return source_digest.__wrapped__("my_method") != before

    assert {name: changes(name) for name in texts} == {"my_method": True, "my_helper": True, "my_unrelated": False}
    del sys.modules["my_method"], sys.modules["my_helper"]
