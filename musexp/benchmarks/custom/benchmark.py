"""A benchmark made of a user's own file."""

import logging
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, field_validator

from musexp.benchmarks.base import Benchmark
from musexp.benchmarks.cells import as_text, loosely
from musexp.benchmarks.custom.answers import AnswerForm, choices_and_gold, without_choices
from musexp.benchmarks.custom.embedded import Embedded
from musexp.benchmarks.custom.formats import SUFFIXES, ProblemFile
from musexp.benchmarks.custom.layout import Layout, Role, Row
from musexp.benchmarks.validation import refuse
from musexp.core.errors import DataError
from musexp.core.hashing import fingerprint
from musexp.core.picture import Picture
from musexp.core.problem import Problem, Query
from musexp.core.settings import INCIDENTAL

CONVERSION = 1
"""Raise it whenever a file would be read into other rows than before."""
QUESTION_IN_IMAGE = "Answer the question that the image shows."

logger = logging.getLogger(__name__)


class Custom(Benchmark):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = "custom"
    path: Annotated[Path, INCIDENTAL]
    """A file of problems, or a folder of images with a metadata file."""
    image_root: Annotated[Path | None, INCIDENTAL] = None
    """Where relative image paths start, if not beside the file."""
    columns: dict[Role, str] = {}
    """The file's own names for columns, such as `question: prompt`."""
    answer_is: AnswerForm | None = None
    """How answers name a choice. By default it is by letter or by text, and a row where they differ is refused."""
    question_in_image: bool = False
    """The question and its choices are to be read from the image."""
    subset: str | None = None
    """Keeps the rows with this value in their `split` column."""
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    decimal_comma: bool | None = None
    """Whether `1,5` in a file with semicolons is the number 1.5."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError as error:
            raise ValueError(f"{encoding!r} is no text encoding; try utf-8-sig, utf-16 or cp1252") from error
        return encoding

    def load(self, cache: Path) -> list[Problem]:
        file = _table_at(self.path.expanduser())
        status = file.stat()
        version = str(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
        reading = self.columns, self.encoding, self.sheet, self.decimal_comma, self.question_in_image
        embedded = Embedded(cache / f"custom-{fingerprint(CONVERSION, version, reading)}")
        layout = Layout(self.columns, ("answer",) if self.question_in_image else ("question", "answer"))
        rows = embedded.rows(ProblemFile(file, layout, self.encoding, self.sheet, self.decimal_comma).rows())
        if layout.ignored:
            logger.warning("These columns of %s are not used: %s.", file, ", ".join(sorted(layout.ignored)))

        images = _Images((self.image_root or file.parent).expanduser(), embedded, rows)
        problems, faults = [], []
        unnamed: dict[str, str] = {}
        for row in self._selected(rows, file):
            try:
                problem = self._problem(row, images)
                if not _given_id(row) and unnamed.setdefault(problem.id, row.place) != row.place:
                    raise ValueError(f"it asks the same as {unnamed[problem.id]}; remove one, or give them ids")
                problems.append(problem)
            except ValueError as error:
                faults.append(f"{row.place}: {error}.")
        refuse(f"Mend these rows of {file}:", faults)
        if not problems:
            raise DataError(f"{file} holds no problems. Each needs a `question` and an `answer`.")
        _warn_of_twin_categories(problems)
        return problems

    def _selected(self, rows: list[Row], file: Path) -> list[Row]:
        splits = sorted({str(row.cells["split"]) for row in rows if row.cells.get("split")})
        if self.subset is None:
            if len(splits) > 1:
                logger.warning("All splits of %s are used: %s. benchmark.subset keeps one.", file, splits)
            return rows
        kept = [row for row in rows if row.fault or str(row.cells.get("split")).strip() == self.subset]
        if not kept:
            raise DataError(f"No row of {file} has the split {self.subset!r}. Its splits are: {splits}.")
        return kept

    def _problem(self, row: Row, images: "_Images") -> Problem:
        if row.fault:
            raise ValueError(row.fault)
        question = as_text(row.cells.get("question")) or QUESTION_IN_IMAGE * self.question_in_image
        if not question:
            raise ValueError("it has no `question`")
        choices, gold = choices_and_gold(row.cells, self.answer_is)
        hint, category, finer = (as_text(row.cells.get(role)) for role in ("hint", "category", "l2_category"))
        pictures = images.of(row)
        if self.question_in_image and not pictures:
            raise ValueError("it has no image to read the question from")
        # Rows are named by content, so that sorting the file changes neither ids nor splits.
        name = _given_id(row) or fingerprint(question, choices, hint, images.names(row))[:12]
        return Problem(
            query=Query(
                id=name,
                question=without_choices(question, choices),
                choices=choices,
                pictures=pictures,
                task=category,
                hint=hint,
                choices_in_picture=self.question_in_image,
            ),
            gold=gold,
            benchmark=self.name,
            categories={facet: (value,) for facet, value in [("category", category), ("l2-category", finer)] if value},
        )


class _Images:
    """Turns rows' paths, embedded images and references to other rows into pictures, one for each source."""

    def __init__(self, root: Path, embedded: Embedded, rows: list[Row]) -> None:
        self._root, self._embedded = root, embedded
        self._pictures: dict[str, Picture] = {}
        # In VLMEvalKit's files, a row gives another's `index` to reuse its images.
        self._by_index = {
            loosely(row.cells["index"]): row
            for row in rows
            if "index" in row.cells and any(isinstance(source, list) for source in row.cells.get("images", []))
        }

    def of(self, row: Row) -> tuple[Picture, ...]:
        sources = row.cells["images"]
        if len(sources) == 1 and loosely(sources[0]) in self._by_index:
            row = self._by_index[loosely(sources[0])]
        return tuple(self._picture(source, row.place) for source in row.cells["images"])

    def names(self, row: Row) -> list[str]:
        """Paths as written, which need no file to be read, or else digests."""
        return [
            _path(source).as_posix() if isinstance(source, str) else self._picture(source, row.place).digest
            for source in row.cells["images"]
        ]

    def _picture(self, source: Any, place: str) -> Picture:
        if isinstance(source, list):
            picture: Picture = self._embedded.picture(source[0], source[1], f"the image embedded in {place}")
        elif "://" in source:
            raise ValueError(f"the image {source:.80} is an address; download it and give its path")
        elif self._by_index and source.isdecimal():
            raise ValueError(f"it reuses the image of index {source}, but no row with that index embeds one")
        else:
            source = self._root / _path(source)
            picture = Picture.from_file(source)
        return self._pictures.setdefault(str(source), picture)


def _warn_of_twin_categories(problems: list[Problem]) -> None:
    first: dict[str, str] = {}
    for category in sorted({problem.query.task for problem in problems}):
        if (twin := first.setdefault(loosely(category), category)) != category:
            logger.warning("The categories %r and %r count as two. If they are one, spell them alike.", twin, category)


def _path(text: str) -> Path:
    return Path(text.replace("\\", "/"))


def _given_id(row: Row) -> str:
    return as_text(row.cells.get("id")) or as_text(row.cells.get("index")).removesuffix(".0")


def _table_at(path: Path) -> Path:
    if path.is_dir():
        tables = sorted(table for table in path.iterdir() if table.stem.lower() == "metadata")
        if len(tables) != 1:
            found = ", ".join(map(str, tables or sorted(path.glob("*/metadata.*")))) or "none"
            raise DataError(
                f"The folder {path} must hold exactly one metadata file, such as metadata.csv. Found: {found}. "
                "Set benchmark.path to the file that you mean."
            )
        [path] = tables
    if not path.is_file():
        raise DataError(f"There is no file {path.absolute()}. Check benchmark.path.")
    if path.suffix.lower() not in SUFFIXES:
        raise DataError(f"Cannot tell the format of {path}. Save it as one of: {', '.join(SUFFIXES)}.")
    return path
