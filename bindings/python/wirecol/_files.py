"""Paths and binary file objects."""

import contextlib
import errno
import io
import os
from collections.abc import Iterator
from typing import BinaryIO, Protocol

from ._errors import FileError, file_error
from ._library import StrPath

CHUNK_SIZE = 1 << 20


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


def open_input(path: StrPath) -> io.BufferedReader:
    try:
        return open(path, "rb")
    except OSError as cause:
        raise file_error(cause) from None


def require_binary(file: object, method: str) -> None:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"expected a path or a binary file, not {type(file).__name__}")


def write_all(file: Writable, data: bytes) -> None:
    while data:
        taken = file.write(data)
        if not isinstance(file, io.RawIOBase):  # only a raw file may take part of it
            return
        if not isinstance(taken, int) or taken == 0:
            raise FileError(errno.EAGAIN, "the file took no bytes; it must be in blocking mode")
        data = data[taken:]


def temporary_name(path: StrPath) -> str:
    """Returns a hidden name beside `path`, from which a rename is atomic."""
    return os.path.join(os.path.dirname(path), f".wirecol-{os.urandom(8).hex()}.tmp")


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Opens a file that takes the name `path` only if the block succeeds."""
    if os.path.exists(path) and not os.path.isfile(path):  # a device or pipe cannot be replaced
        with _create(path, path) as file:
            yield file
        return
    target = os.path.realpath(path)
    temporary = temporary_name(target)
    try:
        with _create(temporary, path) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


def _create(path: StrPath, shown: StrPath) -> BinaryIO:
    try:
        return open(path, "wb")
    except OSError as cause:
        cause.filename = os.fspath(shown)
        raise file_error(cause) from None
