"""Adds ORC files that wirecol writes to an unpartitioned Paimon append table."""

from __future__ import annotations

import os
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyorc
from pypaimon.manifest.schema.data_file_meta import DataFileMeta
from pypaimon.manifest.schema.simple_stats import SimpleStats
from pypaimon.table.row.generic_row import GenericRow
from pypaimon.write.commit_message import CommitMessage

import wirecol

# Paimon numbers the unnamed children of lists and maps around this, from their field's id.
COLLECTION_IDS = 536_870_911


def with_ids(field: pa.Field[Any], kind: Any, own: int, named: int, depth: int) -> pa.Field[Any]:
    """Return the field with `paimon.id` at every level. `kind` is its Paimon type."""
    arrow, step = field.type, 1024 * named + depth + 1
    if pa.types.is_struct(arrow):
        arrow = pa.struct(named_with_ids(list(arrow), kind.fields))
    elif pa.types.is_map(arrow):
        key = with_ids(arrow.key_field, kind.key, COLLECTION_IDS - step, named, depth + 1)
        value = with_ids(arrow.item_field, kind.value, COLLECTION_IDS + step, named, depth + 1)
        arrow = pa.map_(key, value)
    elif pa.types.is_list(arrow):
        item = with_ids(arrow.value_field, kind.element, COLLECTION_IDS + step, named, depth + 1)
        arrow = pa.list_(item)
    return pa.field(field.name, arrow, field.nullable, {"paimon.id": str(own)})


def named_with_ids(fields: list[pa.Field[Any]], paimon_fields: list[Any]) -> list[pa.Field[Any]]:
    pairs = zip(fields, paimon_fields, strict=True)
    return [with_ids(field, known.type, known.id, known.id, 0) for field, known in pairs]


class _ExactDecimal(pyorc.converters.DecimalConverter):
    """Keeps pyorc from rounding to 28 digits."""

    @staticmethod
    def from_orc(decimal: str) -> Decimal:
        return Decimal(decimal)


def statistics(path: Path, fields: list[Any]) -> Any:
    """Read the manifest's statistics from the file's footer, as Paimon's Java writer does."""
    with path.open("rb") as file:
        reader: Any = pyorc.Reader(file, converters={pyorc.TypeKind.DECIMAL: _ExactDecimal})
        columns = [reader[kind.column_id].statistics for kind in reader.schema.fields.values()]
        return SimpleStats(
            GenericRow([column.get("minimum") for column in columns], fields),
            GenericRow([column.get("maximum") for column in columns], fields),
            [len(reader) - column["number_of_values"] for column in columns],
        )


def append(table: Any, rows: pa.Table) -> Path:
    """Write the rows as one data file, and commit it."""
    bucket = Path(table.path_factory().bucket_path((), 0))
    bucket.mkdir(parents=True, exist_ok=True)
    path = bucket / f"data-{uuid.uuid4()}-0.orc"
    schema = pa.schema(named_with_ids(list(rows.schema), table.fields))
    with wirecol.OrcWriter(path, schema, calendar="hybrid") as writer:
        writer.write(rows)
    entry = DataFileMeta.create(
        file_name=path.name,
        file_size=os.path.getsize(path),
        row_count=rows.num_rows,
        min_key=GenericRow([], []),
        max_key=GenericRow([], []),
        key_stats=SimpleStats.empty_stats(),
        value_stats=statistics(path, table.fields),
        min_sequence_number=0,
        max_sequence_number=0,
        schema_id=table.table_schema.id,
        level=0,
        extra_files=[],
        delete_row_count=0,
        file_source=0,
    )
    commit = table.new_batch_write_builder().new_commit()
    commit.commit([CommitMessage((), 0, [entry])])
    commit.close()
    return path
