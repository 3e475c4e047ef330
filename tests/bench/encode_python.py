"""Measures encoding a RecordBatch as protobuf messages beside ptars."""

from __future__ import annotations

import functools
from collections.abc import Callable

import harness
import pyarrow as pa
import workload
from google.protobuf import message_factory

import wirecol

NOTE = "each encodes the batch that its own decoder made of the same messages"


def _rows(name: str) -> int:
    return workload.POLL_ROWS if name == "envelope" else workload.ROWS


def _load(name: str) -> harness.Job:
    data = workload.read(name)
    messages, root = data.messages[: _rows(name)], data.root()

    def ours() -> Callable[[], pa.Array]:
        rows = wirecol.Decoder(data.descriptor, data.message).decode(messages)
        return functools.partial(wirecol.Encoder(data.descriptor, data.message).encode, rows)

    def peer() -> Callable[[], pa.Array]:
        import ptars

        handler = ptars.HandlerPool([root.file]).get_for_message(root)
        rows = handler.list_to_record_batch(messages)
        return functools.partial(handler.record_batch_to_array, rows)

    def agree(outputs: dict[str, pa.Array]) -> None:
        parse = message_factory.GetMessageClass(root).FromString
        for contender, encoded in outputs.items():
            for index, (sent, got) in enumerate(zip(messages, encoded.to_pylist(), strict=True)):
                if sent != got and parse(sent) != parse(got):
                    raise AssertionError(f"{contender} changes message {index}")

    contenders = [
        harness.Contender("wirecol", "ours", ours),
        harness.Contender("ptars", "peer", peer),
    ]
    return harness.Job(len(messages), contenders, agree, sum(map(len, messages)))


if __name__ == "__main__":
    harness.main(
        "encode-python",
        [
            harness.Case(
                name, f"{_rows(name)} rows", functools.partial(_load, name), 1.5, note=NOTE
            )
            for name in workload.NAMES
        ],
    )
