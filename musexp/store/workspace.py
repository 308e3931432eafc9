"""The folder that holds everything written."""

from pathlib import Path

from filelock import BaseFileLock, FileLock

from musexp.store.shelf import Shelf


class Workspace:
    """Says where things lie. Nothing is created until it is written."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.calls = Shelf(root / "calls" / "v1")
        self.vectors = Shelf(root / "vectors" / "v1")
        self.tool_results = Shelf(root / "tool_results" / "v1")
        self.pixel_hashes = Shelf(root / "pixel_hashes" / "v1")
        self.previews = Shelf(root / "previews" / "v1")
        """A small JPEG of each picture in a run record, by the picture's digest."""
        self.banks = root / "banks"
        self.runs = root / "runs"
        self.sweeps = root / "sweeps"
        self.data = root / "data"
        """Tables that loaders make from local files."""

    def lock(self, name: str) -> BaseFileLock:
        """A lease that the operating system ends when its holder dies."""
        return FileLock(self.root / "locks" / name)
