"""Names and seeds derived from content."""

import hashlib
import json
import random
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def fingerprint(*content: object) -> str:
    """32 hex digits that name JSON-like content, whatever the order of its mappings."""
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return digest(canonical.encode())


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def derive_seed(*content: object) -> int:
    """A seed in the range that every provider accepts."""
    return int(fingerprint(*content), 16) % 2**31


def derive_rng(*content: object) -> random.Random:
    """A generator private to one decision, so that no result depends on which task ran first."""
    return random.Random(fingerprint(*content))


def shuffled(items: Iterable[T], seed: object, key: Callable[[T], object]) -> list[T]:
    """A seeded order that depends on neither the input order nor the other items."""
    return sorted(items, key=lambda item: fingerprint(seed, key(item)))
