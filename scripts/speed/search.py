"""Exact search through musexp's index, for many agents at once, against NumPy with a sort."""

import argparse
import asyncio
import time

import numpy as np

from musexp.core.advice import Entry
from musexp.memory.bank import Bank

AGENTS = 64
SEARCHES_EACH = 8
K = 3


def unit_vectors(rng: np.random.Generator, count: int, dimensions: int) -> np.ndarray:
    vectors = rng.standard_normal((count, dimensions), np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


async def search_at_once(bank: Bank, queries: np.ndarray) -> tuple[float, list[list[int]]]:
    async def agent(own: np.ndarray) -> list[list[int]]:
        return [[int(hit.entry.text) for hit in await bank.search("view", query, K)] for query in own]

    await bank.search("view", queries[0], K)  # builds the index
    start = time.perf_counter()
    found = await asyncio.gather(*map(agent, np.split(queries, AGENTS)))
    return (time.perf_counter() - start) / len(queries), [rows for each in found for rows in each]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--dimensions", type=int, default=4096)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    vectors = unit_vectors(rng, options.entries, options.dimensions)
    queries = unit_vectors(rng, AGENTS * SEARCHES_EACH, options.dimensions)

    start = time.perf_counter()
    expected = [np.argsort(-(vectors @ query))[:K].tolist() for query in queries[:AGENTS]]
    plain = (time.perf_counter() - start) / AGENTS
    bank = Bank(Entry(kind="note", text=str(row), sources=(), keys={"view": key}) for row, key in enumerate(vectors))
    ours, found = asyncio.run(search_at_once(bank, queries))
    agreeing = sum(mine == theirs for mine, theirs in zip(found, expected, strict=False))
    print(f"NumPy with a sort: {plain * 1000:.1f} ms a query")
    print(f"musexp: {ours * 1000:.1f} ms a query, {plain / ours:.1f} times as fast; {agreeing} of {AGENTS} agree")


if __name__ == "__main__":
    main()
