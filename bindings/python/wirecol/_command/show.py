"""`wirecol head` and `wirecol schema`."""

import argparse
import base64
import functools
import json
import math
import sys
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from .._orc import orc_schema
from .inputs import list_inputs, open_decoder, read_rows, row_schema
from .rejects import Rejects
from .terminal import Status, printable


def head(args: argparse.Namespace) -> Status:
    inputs = list_inputs(args)
    decoder = open_decoder(args, inputs)
    rejects = Rejects(skip=args.on_error == "skip")
    only_ascii = not sys.stdout.encoding.lower().startswith("utf")
    shown = 0
    for source in inputs:
        # One message at a time, so that nothing past the last row shown is judged.
        on_reject = functools.partial(rejects.add, source.name)
        for batch in read_rows(args, decoder, source, batch_rows=1, on_reject=on_reject):
            for row in batch[: args.rows - shown].to_struct_array():
                print(printable(json.dumps(_json_value(row), ensure_ascii=only_ascii)))
                shown += 1
            if shown == args.rows:
                return rejects.report()
    rejects.require_some_rows(shown, args)
    return rejects.report()


def _json_value(value: Any) -> Any:
    """Converts an Arrow scalar. Times go through Arrow, since Python's cannot hold them all."""
    kind = value.type
    if not value.is_valid:
        return None
    if pa.types.is_dictionary(kind):
        return _json_value(value.value)
    if pa.types.is_struct(kind):
        return {field.name: _json_value(value[i]) for i, field in enumerate(kind)}
    if pa.types.is_map(kind):
        keys, items = value.values.flatten()
        return {_json_value(k): _json_value(v) for k, v in zip(keys, items, strict=True)}
    if pa.types.is_nested(kind):
        return [_json_value(item) for item in value.values]
    if pa.types.is_duration(kind):
        return f"{value.value}{kind.unit}"
    if pa.types.is_timestamp(kind):
        text = _text(pa.scalar(value.value, pa.timestamp(kind.unit)))
        return text.replace(" ", "T", 1) + ("Z" if kind.tz else "")
    if pa.types.is_temporal(kind) or pa.types.is_decimal(kind):
        return _text(value)
    if pa.types.is_floating(kind):
        number = float(_text(value))  # the shortest digits, also of a float32
        return number if math.isfinite(number) else json.dumps(number)
    plain = value.as_py()
    return base64.b64encode(plain).decode() if isinstance(plain, bytes) else plain


def _text(value: Any) -> str:
    return str(value.cast(pa.string()).as_py())


def schema(args: argparse.Namespace) -> Status:
    rows = row_schema(args, open_decoder(args, list_inputs(args)))
    lines = ["Arrow:", *(line for field in rows for line in _outline(field, 1))]
    for line in [*lines, "", "ORC:", "  " + orc_schema(rows)]:
        print(printable(line))
    return Status.DONE


def _outline(field: Any, depth: int) -> Iterator[str]:
    kind = field.type
    children = [kind.field(i) for i in range(kind.num_fields)]
    if pa.types.is_map(kind):
        children = [kind.key_field, kind.item_field]
    name = str(kind).partition("<")[0] if pa.types.is_nested(kind) else kind
    yield f"{'  ' * depth}{field.name}: {name}"
    for child in children:
        yield from _outline(child, depth + 1)
