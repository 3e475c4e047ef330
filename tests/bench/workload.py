"""Reads and writes the workload files under build/bench."""

from __future__ import annotations

import io
from dataclasses import dataclass

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import Descriptor
from harness import DIR, SkipError

ROWS = 8192
POLL_ROWS = 500
NAMES = (
    "nexmark_small",
    "nexmark",
    "flat",
    "wide_dense",
    "wide_sparse",
    "envelope",
    "packed",
    "string_maps",
    "long_text",
    "unicode_text",
    "otlp_spans",
    "gtfs_entities",
)


@dataclass(frozen=True)
class Workload:
    """A FileDescriptorSet, the name of its root type, and messages of that type."""

    name: str
    message: str
    descriptor: bytes
    messages: list[bytes]

    def root(self) -> Descriptor:
        """Return the messages' type, from a pool of its own."""
        pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(self.descriptor).file:
            pool.Add(file)
        return pool.FindMessageTypeByName(self.message)

    def batches(self, rows: int) -> list[list[bytes]]:
        """Cut the messages into whole batches, and drop the remainder."""
        starts = range(0, len(self.messages) - rows + 1, rows)
        return [self.messages[start : start + rows] for start in starts]

    def write(self) -> None:
        """Store the workload where `read` finds it."""
        DIR.mkdir(parents=True, exist_ok=True)
        stream = b"".join(_varint(len(message)) + message for message in self.messages)
        (DIR / f"{self.name}.desc").write_bytes(self.descriptor)
        (DIR / f"{self.name}.bin").write_bytes(stream)
        (DIR / f"{self.name}.type").write_text(self.message + "\n")


def read(name: str) -> Workload:
    """Load a workload, or raise SkipError if `make bench-data` did not write it."""
    if not (DIR / f"{name}.type").exists():
        raise SkipError(f"build/bench has no {name}")
    messages = []
    with (DIR / f"{name}.bin").open("rb") as stream:
        while stream.peek(1):
            messages.append(stream.read(_read_varint(stream)))
    message = (DIR / f"{name}.type").read_text().strip()
    return Workload(name, message, (DIR / f"{name}.desc").read_bytes(), messages)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _read_varint(stream: io.BufferedReader) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte & 0x7F | _read_varint(stream) << 7
