"""Embedding for models that read a text and an image together."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from musexp.core.advice import Vector
from musexp.core.concurrency import gather
from musexp.core.picture import Picture
from musexp.models.embedders.vectors import lines_of, mean_direction, stored
from musexp.store.shelf import Shelf


@dataclass(frozen=True)
class JointEmbed:
    """Embeds labelled lines with each picture in turn, and averages the results."""

    identity: object
    """All that determines the embedder's vectors, as JSON-like data."""
    vectors: Shelf
    encode: Callable[[str, Picture | None], Awaitable[Vector]]
    """A vector of any length for a text, which is empty only beside a picture."""

    async def __call__(self, texts: str | Mapping[str, str] = "", pictures: Sequence[Picture] = ()) -> Vector:
        text = "\n".join(lines_of(texts, pictures))
        companions: Sequence[Picture | None] = pictures or (None,)
        return mean_direction(await gather(self._pair(text, picture) for picture in companions))

    async def _pair(self, text: str, picture: Picture | None) -> Vector:
        name = [self.identity, text, picture and picture.digest]
        return await stored(self.vectors, name, lambda: self.encode(text, picture))
