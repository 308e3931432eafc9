"""Finds problems that give each other away: those that share an image, or are copies of one question."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from musexp.core.hashing import digest, fingerprint
from musexp.core.picture import Picture
from musexp.core.problem import Problem
from musexp.store.shelf import Shelf

T = TypeVar("T")

MARK_DIGITS = 16
THREADS = min(8, os.cpu_count() or 1)
"""Few enough that as many decoded 8K images fit in memory."""


def marks_of(problems: Sequence[Problem], pixel_hashes: Shelf) -> list[frozenset[str]]:
    """Two problems overlap if their marks meet. Banks store marks, so how they are made must not change."""
    return _in_threads(lambda problem: _marks(problem, lambda picture: _pixel_hash(picture, pixel_hashes)), problems)


def drop_overlap(source: Sequence[Problem], test: Sequence[Problem], pixel_hashes: Shelf) -> tuple[list[Problem], int]:
    """The source problems that overlap no test problem, and the number that do."""
    found = _marks_among([*source, *test], pixel_hashes)
    tested = frozenset().union(*found[len(source) :])
    kept = [problem for problem, own in zip(source, found, strict=False) if tested.isdisjoint(own)]
    return kept, len(source) - len(kept)


def find_groups(problems: Sequence[Problem], pixel_hashes: Shelf | None) -> dict[str, str]:
    """For each problem's id, the least id among those that it overlaps, directly or through others.

    Without `pixel_hashes` nothing is decoded, and images are the same only if their bytes are.
    """
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(problem.id for problem in problems)
    first_with: dict[str, str] = {}
    for problem, own in zip(problems, _marks_among(problems, pixel_hashes), strict=True):
        for mark in own:
            groups.merge(problem.id, first_with.setdefault(mark, problem.id))
    return {member: least for group in groups.subsets() for least in [min(group)] for member in group}


def _marks_among(problems: Sequence[Problem], pixel_hashes: Shelf | None) -> list[frozenset[str]]:
    """Marks that hold only among these problems, where a file with a size of its own needs no decoding."""
    if pixel_hashes is None:
        return _in_threads(lambda problem: _marks(problem, lambda picture: picture.digest), problems)
    files = _in_threads(lambda problem: {(each.digest, each.size) for each in problem.query.pictures}, problems)
    files_of_size = Counter(size for _, size in set().union(*files))

    def name(picture: Picture) -> str:
        return picture.digest if files_of_size[picture.size] == 1 else _pixel_hash(picture, pixel_hashes)

    return _in_threads(lambda problem: _marks(problem, name), problems)


def _marks(problem: Problem, name: Callable[[Picture], str]) -> frozenset[str]:
    query = problem.query
    content: list[object] = [("image", name(picture)) for picture in query.pictures]
    if not query.pictures:
        content.append(("text", query.question.split(), sorted(choice.split() for choice in query.choices)))
    content += [("kin", key) for key in problem.kin]
    return frozenset(fingerprint(each)[:MARK_DIGITS] for each in content)


def _pixel_hash(picture: Picture, pixel_hashes: Shelf) -> str:
    stored = pixel_hashes.get(picture.digest)
    if stored is None:
        image = picture.open()
        stored = pixel_hashes.put(picture.digest, fingerprint(image.size, digest(image.tobytes())).encode())
    return stored.decode()


def _in_threads(work: Callable[[Problem], T], problems: Iterable[Problem]) -> list[T]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, problems))
