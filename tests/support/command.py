"""Runs musexp's command line in the test's own process, against the scripted server."""

import json
from dataclasses import dataclass

from PIL import Image

from musexp.cli import main
from musexp.store.banks import SavedBank
from musexp.store.runs import Run
from musexp.store.sweeps import list_sweeps
from musexp.store.workspace import Workspace


def write_problems(folder, rows=8, name="problems.jsonl"):
    """A `custom` file from rows, or of that many four-way questions with gold A, each with its own picture."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(rows, int):
        rows = [
            {
                "id": f"p{number}",
                "question": f"Which thing lies on shelf {number}?",
                "choices": ["a cup", "a key", "a hat", "a pen"],
                "answer": "A",
                "category": ["near", "far"][number % 2],
                "image": f"p{number}.png",
            }
            for number in range(rows)
        ]
    for number, row in enumerate(rows):
        if "image" in row and not (folder / row["image"]).exists():
            Image.new("RGB", (64, 48), (number % 256, number // 256, 90)).save(folder / row["image"])
    (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / name


@dataclass
class Finished:
    status: int
    output: str
    runs: list
    requests: list
    """The chat requests that this command sent."""
    workspace: Workspace

    @property
    def run(self):
        (run,) = self.runs
        return run

    @property
    def results(self):
        return self.run.results

    @property
    def bank(self):
        (bank_id,) = self.results.banks
        return SavedBank.open(self.workspace.banks / bank_id)


class CommandLine:
    """`musexp("memory=muse")` runs on eight small problems, with the server as backbone and embedder and no logger.

    Overrides replace these defaults. The command must succeed unless `fails=True`, and then must not.
    """

    def __init__(self, folder, server, capsys):
        self.folder, self.server, self._capsys = folder, server, capsys
        self.use_problems(8)

    def use_problems(self, rows):
        self.problems = write_problems(self.folder / "problems", rows)

    def arguments(self, *typed, workspace="workspace"):
        defaults = [
            f"workspace={self.folder / workspace}",
            *self.server.overrides(),
            "benchmark=custom",
            f"benchmark.path={self.problems}",
            "logger=none",
        ]
        given = {text.partition("=")[0] for text in typed}
        return [*typed, *(text for text in defaults if not given & {text.partition("=")[0], text.partition(".")[0]})]

    def __call__(self, *typed, workspace="workspace", fails=False):
        space, sent = Workspace(self.folder / workspace), len(self.server.requests)
        earlier = {sweep.id for sweep in list_sweeps(space)}
        status, output = self.bare(*self.arguments(*typed, workspace=workspace))
        assert (status != 0) == fails, output
        jobs = [job for sweep in list_sweeps(space) if sweep.id not in earlier for job in sweep.jobs]
        runs = [Run.open(space.runs / job.run) for job in jobs if job.run]
        for run in runs:
            # Read now, as a later command may rewrite the record.
            assert len(run.predictions) == run.results.n
        return Finished(status, output, runs, self.server.requests[sent:], space)

    def bare(self, *typed):
        """The exit status and all output of a command that is given no defaults."""
        self._capsys.readouterr()
        status = main([str(text) for text in typed])
        return status, "".join(self._capsys.readouterr())
