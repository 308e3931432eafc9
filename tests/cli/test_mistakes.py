"""A user's mistake gives a short message that names its cause, and costs no call."""

import socket
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("concurency=4", "no setting 'concurency'. Did you mean 'concurrency'?"),
        ("memory=muse memory.retrieval.dept=2", "memory.retrieval: there is no setting 'dept'. Did you mean 'depth'?"),
        ("memory=musse", "no memory=musse. Did you mean muse?"),
        ("reasoner=gpt", "There is no reasoner=gpt"),
        ("experiment=dem", "Did you mean demo?"),
        ("seed=soon", "seed: Input should be a valid integer"),
        ("concurrency=0", "concurrency: Input should be greater than 0"),
        ("split.train_fraction=1.5", "split.train_fraction: Input should be less than 1"),
        ("memory=muse memory.build.threshold=11", "memory.build.threshold: Input should be less than or equal to 10"),
        ("memory=muse memory.retrieval.views=[colour]", "a view joins some of question"),
        ("memory.retrieval.depth=2", "no retriever here to take: depth"),
        ("benchmark.path=/no/such/file.jsonl", "/no/such/file.jsonl does not exist"),
        ("agent.prompts=/no/such/prompts.yaml", "cannot read the prompts in /no/such/prompts.yaml"),
        ("backbone=endpoint", "needs a value for: backbone.base_url, backbone.model"),
        ("seed=1,2", "Add -m to sweep"),
        ("workspace=", "workspace= has no value"),
        ("experiment=", "experiment= has no value"),
        ("hydra/launcher=slrum", "no hydra/launcher=slrum. Did you mean slurm?"),
        ("hydra.job.chdir=true", "hydra.job.chdir does not apply"),
        ("hydra/sweeper=optuna", "hydra/sweeper does not apply"),
        ("reprot", "'reprot' is neither a command nor a KEY=VALUE override"),
        ("ablation=wide_only", "ablation=wide_only sets flags that memory=none does not have"),
        ("control=random", "memory=none has no bank"),
        ("memory=muse split.train_fraction=0", "memory=muse needs training problems"),
        ("memory=muse bank=0123", "bank=0123 is neither a folder nor the id of a bank"),
        ("budget.usd=5", "budget.usd needs backbone.price.input"),
        ("-m memory=muse memory.retrieval.depth=1,0", "That is in the job: memory.retrieval.depth=0"),
    ],
)
def test_a_mistake_is_named_before_any_call(musexp, typed, message):
    done = musexp(*typed.split(), fails=True)
    assert message in done.output
    assert len(done.output.splitlines()) <= 3
    assert not done.requests


def test_an_unreachable_server_is_named(musexp):
    # Bound but not listening, so nothing else can be at this port.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = musexp(f"backbone.base_url=http://{address}/v1", fails=True)
    assert address in done.output
    assert "Traceback" not in done.output
    assert done.results.status == "incomplete"


@pytest.mark.parametrize("typed", ["--help", "sead=1"])
def test_help_and_config_errors_import_no_heavy_library(typed):
    finished = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "musexp", typed], capture_output=True, text=True, check=False
    )
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert finished.returncode == (typed != "--help")
    assert "musexp.cli" in imported
    assert not imported & {
        "torch",
        "pytorch_lightning",
        "transformers",
        "datasets",
        "openai",
        "pandas",
        "scipy",
        "wandb",
    }
