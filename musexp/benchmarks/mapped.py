"""Pictures that lie in a memory-mapped file, of which only the part that is read is copied."""

import base64
import io
from typing import Any, BinaryIO

from musexp.core.picture import EncodedPicture


class MappedPicture(EncodedPicture):
    """`buffer` is an Arrow buffer that holds an image file."""

    def __init__(self, buffer: Any, name: str) -> None:
        super().__init__(buffer.to_pybytes, name)
        self._buffer = buffer

    def stream(self) -> BinaryIO:
        import pyarrow

        return io.BufferedReader(pyarrow.BufferReader(self._buffer))


class Base64Picture(EncodedPicture):
    """`text` is an image file in base64, on one line."""

    def __init__(self, text: memoryview, name: str) -> None:
        super().__init__(lambda: _Base64File(text).readall(), name)
        self._text = text

    def stream(self) -> BinaryIO:
        return io.BufferedReader(_Base64File(self._text))


class _Base64File(io.RawIOBase):
    """Every four characters stand for three bytes, so any stretch can be decoded by itself."""

    def __init__(self, text: memoryview) -> None:
        if len(text) % 4:
            raise ValueError("it is not base64 text, or is cut short")
        self._text, self._position = text, 0
        self._length = len(text) // 4 * 3 - bytes(text[-2:]).count(b"=")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._length)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._take(self._length)

    def _take(self, count: int) -> bytes:
        group, skipped = divmod(self._position, 3)
        text = self._text[4 * group : 4 * ((self._position + count + 2) // 3)]
        data = base64.b64decode(text, validate=True)[skipped : skipped + count]
        self._position += len(data)
        return data
