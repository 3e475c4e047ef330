"""Real schemas and files go through `wirecol convert`, and equal what Python protobuf parses."""

import decimal
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pytest
import upb_values
from google.protobuf import descriptor_pb2, struct_pb2
from google.transit import gtfs_realtime_pb2
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import wirecol

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def third_party(name, message_class):
    if not (DATA / name).exists():
        pytest.skip(f"there is no {DATA / name}")
    return DATA / name, message_class.FromString((DATA / name).read_bytes())


def with_imports(file):
    below = [found for dependency in file.dependencies for found in with_imports(dependency)]
    return [*below, descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)]


def convert(source, message, directory, *options):
    root, schema, output = message.DESCRIPTOR, directory / "schema.desc", directory / "out.orc"
    files = descriptor_pb2.FileDescriptorSet(file=with_imports(root.file))
    schema.write_bytes(files.SerializeToString())
    options = ["--descriptor", schema, "--message", root.full_name, "--framing", "single", *options]
    subprocess.run(
        [sys.executable, "-m", "wirecol", "convert", source, "-o", output, *options],
        env={**os.environ, "PYTHONPATH": str(Path(wirecol.__file__).parents[1])},
        check=True,
    )
    table = pyarrow.orc.read_table(output)
    table.validate(full=True)
    return table


def rows_of(table, message, **options):
    """ORC holds unsigned numbers in wider types, so cast back to the decoder's."""
    schema = wirecol.Decoder.from_message(type(message), **options).schema
    return upb_values.actual_rows(table.cast(schema))


def test_descriptor_proto(tmp_path):
    roots = (descriptor_pb2, struct_pb2, gtfs_realtime_pb2)
    files = [file for module in roots for file in with_imports(module.DESCRIPTOR)]
    message = descriptor_pb2.FileDescriptorSet(file=files)
    (tmp_path / "in.pb").write_bytes(message.SerializeToString())
    table = convert(tmp_path / "in.pb", message, tmp_path)
    assert rows_of(table, message) == [upb_values.expected_row(message)]


@pytest.mark.parametrize(
    ("name", "message_class"),
    [
        ("otlp-traces.pb", ExportTraceServiceRequest),
        ("gtfs-trip-updates.pb", gtfs_realtime_pb2.FeedMessage),
    ],
)
def test_third_party_file(name, message_class, tmp_path):
    source, message = third_party(name, message_class)
    table = convert(source, message, tmp_path)
    assert rows_of(table, message) == [upb_values.expected_row(message)]


def test_explode_otlp_spans(tmp_path):
    source, message = third_party("otlp-traces.pb", ExportTraceServiceRequest)
    path = "resource_spans.scope_spans.spans"
    table = convert(source, message, tmp_path, "--explode", path)
    assert table.num_rows == 2621
    assert rows_of(table, message, explode=path) == [
        {"resource_spans": resource | {"scope_spans": scope | {"spans": span}}}
        for resource in upb_values.expected_row(message)["resource_spans"]
        for scope in resource["scope_spans"]
        for span in scope["spans"]
    ]


def test_explode_gtfs_entities(tmp_path):
    source, message = third_party("gtfs-trip-updates.pb", gtfs_realtime_pb2.FeedMessage)
    table = convert(source, message, tmp_path, "--explode", "entity")
    assert table.num_rows == 37
    feed = upb_values.expected_row(message)
    expected = [feed | {"entity": entity} for entity in feed["entity"]]
    assert rows_of(table, message, explode="entity") == expected


def test_the_largest_unsigned_numbers_reach_orc(tmp_path):
    (tmp_path / "m.proto").write_text('syntax = "proto3"; message M { uint32 a=1; uint64 b=2; }')
    decoder = wirecol.Decoder.from_proto(tmp_path / "m.proto", "M")
    batch = decoder.decode([bytes.fromhex("08ffffffff0f 10ffffffffffffffffff01")])
    wirecol.write_orc(batch, tmp_path / "m.orc")
    table = pyarrow.orc.read_table(tmp_path / "m.orc")
    assert table.schema.types == [pa.int64(), pa.decimal128(20, 0)]
    assert table.to_pylist() == [{"a": 2**32 - 1, "b": decimal.Decimal(2**64 - 1)}]
