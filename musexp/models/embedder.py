"""What every embedder does."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Protocol

from musexp.core.advice import Vector
from musexp.core.picture import Picture
from musexp.core.pool import Pool
from musexp.core.settings import Part
from musexp.store.shelf import Shelf


class Embed(Protocol):
    async def __call__(self, texts: str | Mapping[str, str] = "", pictures: Sequence[Picture] = ()) -> Vector:
        """One unit vector for a text, or labelled texts, together with pictures. Some must be given.

        All vectors of one embedder have the same length. They are stored, and concurrent
        requests are batched.
        """


class Embedder(Part):
    @abstractmethod
    def connect(self, pool: Pool, vectors: Shelf) -> Embed:
        """Returns at once: a model is loaded only when a vector is not stored."""
