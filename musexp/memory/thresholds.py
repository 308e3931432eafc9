"""Similarity thresholds: a fixed cosine, or one calibrated on the training problems.

A cosine that suits one embedder can silence a memory under another. `80%` means the cosine at
which 80% of the training problems found a match among the entries of other problems.
"""

import math
import re
from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from musexp.core.advice import Vector
from musexp.core.errors import ConfigError
from musexp.memory.bank import Bank
from musexp.memory.lab import Lab

# Matches get nearer as a bank grows online, so older ones than these are forgotten.
_RECENT = 100


def _read(value: Any) -> float | str:
    if isinstance(value, int | float) and not isinstance(value, bool) and -1 <= value <= 1:
        return float(value)
    if isinstance(value, str) and re.fullmatch(r"([1-9]\d?|100)%", value):
        return value
    raise ValueError("give a cosine from -1 to 1, or a share of training problems such as 80%")


Threshold = Annotated[float | str, PlainValidator(_read)]


async def best_match(bank: Bank, view: str, vector: Vector, own_uid: str) -> float | None:
    """How near a training problem comes to an entry that did not come from it alone."""
    hits = await bank.search(view, vector, 1, keep=lambda entry: entry.sources != (own_uid,))
    return hits[0].similarity if hits else None


def calibrated(bank: Bank, name: str, best_matches: Iterable[float | None]) -> Bank:
    """The bank, noting the training problems' best matches for one threshold, beside the latest noted before."""
    calibration = bank.notes.get("calibration", {})
    found = [similarity for similarity in best_matches if similarity is not None]
    matches = [*calibration.get(name, []), *found][-max(len(found), _RECENT) :]
    return bank.with_notes(calibration={**calibration, name: matches})


def resolve(threshold: float | str, name: str, bank: Bank, lab: Lab) -> float:
    """The cosine that a threshold stands for, which goes into the run's record.

    A share lets nothing pass until some problem has been matched, as when an online run has just begun.
    """
    if isinstance(threshold, str):
        if len(bank) and name not in bank.notes.get("calibration", {}):
            raise ConfigError(f"The threshold '{name}' cannot be {threshold}, as this bank has no calibration for it.")
        if not (matches := bank.notes.get("calibration", {}).get(name)):
            return math.inf
        threshold = float(np.percentile(matches, 100 - int(threshold[:-1]), method="lower"))
    lab.thresholds[name] = threshold
    return threshold
