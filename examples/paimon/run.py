"""Protobuf messages into a Paimon table whose ORC files come from wirecol.

The same rows also go into a table that pypaimon writes itself. pypaimon must then find the same
rows, statistics and files to skip in both.
"""

from __future__ import annotations

import datetime as dt
import shutil
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import data_files
import pyarrow as pa
import pyorc
import pypaimon
from pypaimon.manifest.manifest_file_manager import ManifestFileManager
from pypaimon.manifest.manifest_list_manager import ManifestListManager

import wirecol

PROTO = Path(__file__).with_name("payment.proto")
ROWS, FILE_ROWS = 8000, 2000
START = dt.datetime(2026, 1, 1, tzinfo=dt.timezone.utc)


def payment(i: int) -> dict[str, Any]:
    payer = {"name": None if i % 3 == 0 else f"payer {i % 50}", "age": i % 90 or None}
    return {
        "id": i,
        "note": None if i % 4 == 0 else f"note {i:05}",
        "reference": 2**64 - ROWS + i,
        "cents": None if i % 9 == 0 else 37 * i - 5000,
        "paid_at": None if i % 7 == 0 else START + dt.timedelta(milliseconds=1250 * i),
        "payer": None if i % 5 == 0 else payer,
        "witnesses": [payer, {"name": None, "age": None}][: i % 3],
        "labels": [("shop", f"s{i % 6}")][: i % 2],
    }


def for_paimon(batch: pa.RecordBatch) -> pa.Table:
    """Paimon has no unsigned integers. The cents become a decimal too."""
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    columns["reference"] = columns["reference"].cast(pa.decimal128(20, 0))
    amount = columns.pop("cents").cast(pa.decimal128(12, 0)).view(pa.decimal128(12, 2))
    return pa.table(columns | {"amount": amount})


def create(warehouse: Path, schema: pa.Schema) -> Any:
    catalog = pypaimon.CatalogFactory.create({"warehouse": str(warehouse)})
    catalog.create_database("default", True)
    options = {"file.format": "orc", "metadata.stats-mode": "full"}
    definition = pypaimon.Schema.from_pyarrow_schema(schema, options=options)
    catalog.create_table("default.payments", definition, False)
    return catalog.get_table("default.payments")


def append_with_pypaimon(table: Any, rows: pa.Table) -> None:
    builder = table.new_batch_write_builder()
    writer, commit = builder.new_write(), builder.new_commit()
    writer.write_arrow(rows)
    commit.commit(writer.prepare_commit())
    writer.close()
    commit.close()


def scan(table: Any, *condition: Any) -> tuple[list[Any], int]:
    """Return the rows that meet a condition, and the number of files that were read."""
    builder = table.new_read_builder()
    if condition:
        compare = getattr(builder.new_predicate_builder(), condition[0])
        builder = builder.with_filter(compare(*condition[1:]))
    splits = builder.new_scan().plan().splits()
    rows = builder.new_read().to_arrow(splits).to_pylist()
    return sorted(rows, key=lambda row: row["id"]), sum(len(split.files) for split in splits)


def manifest_statistics(table: Any) -> list[Any]:
    manifests = ManifestListManager(table).read_all(table.snapshot_manager().get_latest_snapshot())
    entries = ManifestFileManager(table).read_entries_parallel(manifests, drop_stats=False)
    statistics = [entry.file.value_stats for entry in entries]
    files = [(values(s.min_values), values(s.max_values), s.null_counts) for s in statistics]
    return sorted(files, key=lambda file: file[0][0])


def values(row: Any) -> list[Any]:
    return [row.get_field(i) for i in range(len(row))]


def expect(what: str, found: Any, wanted: Any) -> None:
    if found != wanted:
        sys.exit(f"{what} differ:\n{str(found)[:2000]}\n{str(wanted)[:2000]}")


def check_ids(path: Path, fields: list[Any]) -> None:
    with path.open("rb") as file:
        stored: Any = pyorc.Reader(file).schema
    for field in fields:
        expect("field ids", stored.fields[field.name].attributes, {"paimon.id": str(field.id)})


def main(directory: Path) -> None:
    for part in "out", "stock":
        shutil.rmtree(directory / part, ignore_errors=True)
    directory.mkdir(parents=True, exist_ok=True)
    decoder = wirecol.Decoder.from_proto(PROTO, "shop.Payment")
    source = pa.RecordBatch.from_pylist([payment(i) for i in range(ROWS)], decoder.schema)
    encoder = wirecol.Encoder.from_proto(PROTO, "shop.Payment", framing="varint")
    encoder.write(source, directory / "input.bin")

    expected = for_paimon(source)
    ours, stock = (create(directory / part, expected.schema) for part in ("out", "stock"))
    for batch in decoder.read(directory / "input.bin", batch_rows=FILE_ROWS):
        check_ids(data_files.append(ours, for_paimon(batch)), ours.fields)
        append_with_pypaimon(stock, for_paimon(batch))

    rows, files = scan(ours)
    expect("the table and the input", rows, expected.to_pylist())
    expect("the two tables' rows", rows, scan(stock)[0])
    expect("the two tables' statistics", manifest_statistics(ours), manifest_statistics(stock))
    print(f"{len(rows)} rows in {files} files read as from pypaimon's own table")
    for condition in [
        ("equal", "id", 4321),
        ("greater_than", "note", "note 07000"),
        ("less_than", "amount", Decimal("-12.34")),
        ("equal", "reference", Decimal(2**64 - 1)),
        ("less_than", "paid_at", START + dt.timedelta(minutes=10)),
        ("is_null", "amount"),
    ]:
        rows, files = scan(ours, *condition)
        expect(f"the results of {condition}", (rows, files), scan(stock, *condition))
        print(f"{' '.join(map(str, condition))}: {len(rows)} rows from {files} files")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
