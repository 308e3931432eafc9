"""Images that stay encoded until someone looks at them."""

import io
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from PIL import ExifTags, Image, ImageOps

from musexp.core.hashing import digest, fingerprint

Size = tuple[int, int]


class Picture(ABC):
    """An image named by its content. It keeps no pixels, so holding many costs little memory.

    Every method may read or decode a file: on the event loop, call them through `asyncio.to_thread`.
    """

    @staticmethod
    def from_bytes(data: bytes) -> "Picture":
        return EncodedPicture(lambda: data)

    @staticmethod
    def from_file(path: Path) -> "Picture":
        return EncodedPicture(path.read_bytes)

    @staticmethod
    def from_image(image: Image.Image) -> "Picture":
        return Picture.from_bytes(_encode(image, "PNG"))

    @property
    @abstractmethod
    def digest(self) -> str:
        """The name of the content, known without decoding it."""

    @property
    @abstractmethod
    def size(self) -> Size:
        """Width and height once upright, known without decoding."""

    @abstractmethod
    def open(self) -> Image.Image:
        """The pixels as a person would see them: upright, 8-bit RGB, transparency on white."""

    def encode(self) -> tuple[str, bytes]:
        """A media type and bytes that every provider reads as `open` does."""
        return "image/png", _encode(self.open(), "PNG")

    def derive(self, recipe: object, size: Size, edit: Callable[[Image.Image], Image.Image]) -> "Picture":
        """The result of `edit`, named by `recipe`, which must say all that `edit` does."""
        return DerivedPicture(self, recipe, size, edit)

    def capped(self, max_pixels: int | None) -> "Picture":
        """This picture, shrunk to at most `max_pixels` if it is larger."""
        width, height = self.size
        if max_pixels is None or width * height <= max_pixels:
            return self
        scale = math.sqrt(max_pixels / (width * height))
        size = max(1, int(width * scale)), max(1, int(height * scale))
        return self.derive(["resize", size], size, lambda image: image.resize(size, Image.Resampling.LANCZOS))


class EncodedPicture(Picture):
    """An image file's bytes, fetched by `read` whenever they are needed."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        self.read = read

    @cached_property
    def digest(self) -> str:
        return digest(self.read())

    @cached_property
    def size(self) -> Size:
        image = Image.open(io.BytesIO(self.read()))
        return image.size[::-1] if _orientation(image) > 4 else image.size

    def open(self) -> Image.Image:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(self.read())))
        if image.has_transparency_data:
            return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
        return image.convert("RGB")

    def encode(self) -> tuple[str, bytes]:
        data = self.read()
        image = Image.open(io.BytesIO(data))
        plain = image.mode in ("RGB", "L") and not image.has_transparency_data and _orientation(image) == 1
        if plain and image.format in ("JPEG", "PNG", "WEBP"):
            return Image.MIME[image.format], data
        return super().encode()


class DerivedPicture(Picture):
    """An edit of another picture, redone when needed. Replaying stored calls therefore decodes nothing."""

    def __init__(self, parent: Picture, recipe: object, size: Size, edit: Callable[[Image.Image], Image.Image]) -> None:
        self._parent, self._recipe, self._size, self._edit = parent, recipe, size, edit

    @cached_property
    def digest(self) -> str:
        return fingerprint(self._parent.digest, self._recipe)

    @property
    def size(self) -> Size:
        return self._size

    def open(self) -> Image.Image:
        return self._edit(self._parent.open())


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _encode(image: Image.Image, file_format: str) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format)
    return buffer.getvalue()
