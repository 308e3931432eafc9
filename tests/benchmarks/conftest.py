import pytest

from musexp.benchmarks.validation import check_problems
from tests.support.benchmarks import write_table


@pytest.fixture
def load(tmp_path):
    """The checked problems of a benchmark at `path`, or in a Parquet file of `rows`."""

    def load(kind, rows=None, **settings):
        if rows is not None:
            settings["path"] = write_table(tmp_path / "rows.parquet", rows)
        problems = kind(**settings).load(tmp_path / "cache")
        check_problems(problems)
        return problems

    return load
