"""Exact cosine search in FAISS, with results that do not depend on how queries were batched."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from musexp.core.advice import Entry, Vector
from musexp.core.concurrency import Batcher

# GPU indexes are not safe even for reads from two threads, so all FAISS work shares this one.
_FAISS_THREAD = ThreadPoolExecutor(1, thread_name_prefix="faiss")
_MOST_NEIGHBOURS = 2048  # the most that a GPU index returns
_ROUNDING = 1e-4  # more than a float32 score can differ from the exact one
_CHUNK = 4096


class Hit(NamedTuple):
    entry: Entry
    similarity: float


@dataclass(frozen=True)
class _Nearest:
    hits: list[Hit]
    """By exact similarity, then by entry id."""
    unseen: float
    """No entry outside `hits` is this similar."""


class Index:
    """The entries that have a key under one view."""

    def __init__(self, entries: Sequence[Entry], view: str) -> None:
        self._entries = [entry for entry in entries if view in entry.keys]
        self._view = view
        self._batcher = Batcher(self._fetch, max_size=256, linger=0.001, thread=_FAISS_THREAD)

    async def search(
        self, vector: Vector, k: int, floor: float, keep: Callable[[Entry], bool] | None, one_per_source: bool
    ) -> list[Hit]:
        """Fetches ever more neighbours until none that is left could change the answer."""
        if not self._entries or k < 1:
            return []
        wanted = max(4 * k, 32)
        while True:
            nearest = await self._batcher.submit((vector, wanted))
            chosen = _choose(nearest.hits, k, floor, keep, one_per_source)
            if nearest.unseen < (chosen[-1].similarity if len(chosen) == k else floor):
                return chosen
            wanted *= 8

    def _fetch(self, requests: list[tuple[Vector, int]]) -> list[_Nearest]:
        everything = range(len(self._entries))
        depth = min(max(wanted for _, wanted in requests), len(everything), _MOST_NEIGHBOURS)
        scores, rows = self._faiss.search(np.stack([vector for vector, _ in requests]), depth)
        return [
            _Nearest(self._rescore(vector, rows[number, :wanted]), float(scores[number, wanted - 1]) + _ROUNDING)
            if wanted <= depth and wanted < len(everything)
            else _Nearest(self._rescore(vector, everything), -np.inf)
            for number, (vector, wanted) in enumerate(requests)
        ]

    def _rescore(self, vector: Vector, rows: Sequence[int]) -> list[Hit]:
        entries = [self._entries[row] for row in rows]
        hits = [Hit(entry, cosine(entry.keys[self._view], vector)) for entry in entries]
        return sorted(hits, key=lambda hit: (-hit.similarity, hit.entry.id))

    @cached_property
    def _faiss(self) -> Any:
        import faiss

        index = faiss.IndexFlatIP(len(self._entries[0].keys[self._view]))
        if faiss.get_num_gpus():
            index = faiss.index_cpu_to_gpu(_gpu_resources(), 0, index)
        for start in range(0, len(self._entries), _CHUNK):
            index.add(np.stack([entry.keys[self._view] for entry in self._entries[start : start + _CHUNK]]))
        return index


def cosine(first: Vector, second: Vector) -> float:
    """Of two unit vectors. Rounded, so that equal vectors tie on every machine and reach a threshold of 1."""
    return round(float(first.astype(np.float64) @ second.astype(np.float64)), 6)


def _choose(
    hits: list[Hit], k: int, floor: float, keep: Callable[[Entry], bool] | None, one_per_source: bool
) -> list[Hit]:
    chosen: list[Hit] = []
    sources: set[str] = set()
    for hit in hits:
        if len(chosen) == k or hit.similarity < floor:
            break
        if (keep is None or keep(hit.entry)) and not (one_per_source and sources.intersection(hit.entry.sources)):
            chosen.append(hit)
            sources.update(hit.entry.sources)
    return chosen


@cache
def _gpu_resources() -> Any:
    """Shared by every index, as each set reserves GPU memory of its own."""
    import faiss

    resources = faiss.StandardGpuResources()
    resources.setTempMemory(256 * 2**20)
    return resources
