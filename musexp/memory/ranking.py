"""Ranking retrieved entries by similarity and utility together."""

from collections.abc import Sequence

from musexp.memory.index import Hit


def blended(hits: Sequence[Hit], alpha: float, rescale_utility: bool = True) -> list[tuple[Hit, float]]:
    """Each hit with α · similarity + (1 − α) · utility. An entry that was never measured has a utility of 0."""
    similarities = _rescaled([hit.similarity for hit in hits])
    utilities = [hit.entry.utility or 0.0 for hit in hits]
    terms = zip(hits, similarities, _rescaled(utilities) if rescale_utility else utilities, strict=True)
    return [(hit, alpha * similarity + (1 - alpha) * utility) for hit, similarity, utility in terms]


def _rescaled(values: Sequence[float]) -> list[float]:
    """Min-max, with 0.5 for values that are all the same."""
    low, high = min(values, default=0), max(values, default=0)
    return [(value - low) / (high - low) if high > low else 0.5 for value in values]
