"""Batches from other producers, the encoder's errors, its options and its limits, judged by upb."""

import decimal
import io
import random
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from google.protobuf import descriptor_pb2, message_factory, text_format

import wirecol
from wirecol import Encoder

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    out = tmp_path_factory.mktemp("sample") / "sample.desc"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports"]
    subprocess.run([*protoc, f"-o{out}", "sample.proto"], cwd=HERE, check=True)
    files = descriptor_pb2.FileDescriptorSet.FromString(out.read_bytes()).file
    return message_factory.GetMessages(files)["sample.Sample"]


def serialized(sample, *texts):
    return [text_format.Parse(text, sample()).SerializeToString() for text in texts]


def encode(sample, columns, **options):
    messages = Encoder.from_message(sample, **options).encode(pa.record_batch(columns))
    messages.validate(full=True)
    return messages.to_pylist()


TEXTS = pa.array(["skipped", "a", None, "longer than a view holds", "a"])
LISTS = [[9], [1, -2], None, [], [3, 4]]


@pytest.mark.parametrize(
    "column",
    [
        TEXTS,
        TEXTS.cast(pa.large_string()),
        TEXTS.cast(pa.string_view()),
        TEXTS.cast(pa.binary_view()),
        TEXTS.dictionary_encode(),
        TEXTS.dictionary_encode(null_encoding="encode"),
        pa.DictionaryArray.from_arrays(pa.array([0, 0, 1, 2, 0], pa.uint8()), TEXTS[1:]),
        pa.RunEndEncodedArray.from_arrays(pa.array([2, 3, 4, 9], pa.int16()), TEXTS[1:])[:5],
        pa.ExtensionArray.from_storage(pa.opaque(pa.string(), "a", "b"), TEXTS),
    ],
    ids=lambda column: str(column.type),
)
def test_layouts_of_text(sample, column):
    expected = serialized(sample, 'text:"a"', "", 'text:"longer than a view holds"', 'text:"a"')
    assert encode(sample, {"text": column[1:]}) == expected


@pytest.mark.parametrize("kind", [pa.list_, pa.large_list, pa.list_view, pa.large_list_view])
@pytest.mark.parametrize("item", [pa.int64(), pa.int8()])
def test_layouts_of_lists(sample, kind, item):
    expected = serialized(sample, "packed:[1,-2]", "", "", "packed:[3,4]")
    assert encode(sample, {"packed": pa.array(LISTS, kind(item))[1:]}) == expected


def test_slices_at_every_level(sample):
    parts = pa.StructArray.from_arrays([pa.array(list("-abcdefg"))[1:]], ["sku"])[1:]
    inner = pa.StructArray.from_arrays(
        [pa.FixedSizeListArray.from_arrays(parts, 2)],
        ["parts"],
        mask=pa.array([False, True, False]),
    )
    expected = serialized(sample, "", 'next{parts{sku:"f"} parts{sku:"g"}}')
    assert encode(sample, {"next": inner[1:]}) == expected


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("u64", pa.array([decimal.Decimal(2**64 - 1)], pa.decimal128(20, 0)), f"u64:{2**64 - 1}"),
        ("u32", pa.array([2**32 - 1]), f"u32:{2**32 - 1}"),
        ("s64", pa.array([decimal.Decimal(-(2**63))], pa.decimal256(40, 0)), f"s64:{-(2**63)}"),
        ("i32", pa.array([-1], pa.int16()), "i32:-1"),
        ("i32", pa.array([255], pa.uint8()), "i32:255"),
        ("i32", pa.nulls(1), ""),
        ("f32", pa.array([0.1]), "f32:0.1"),
        ("f32", pa.array(np.array([-(2.0**-24)], np.float16)), f"f32:{-(2.0**-24)}"),
        ("raw", pa.array([b"ab"], pa.binary(2)), 'raw:"ab"'),
        ("colour", pa.array(["1"]), "colour:GREEN"),
        ("colour", pa.array([1], pa.uint64()), "colour:GREEN"),
        ("counts", pa.array([[{"value": 0, "key": ""}]]), 'counts{key:"" value:0}'),
        ("parts", pa.array([{"sku": "exploded"}]), 'parts{sku:"exploded"}'),
        ("at", pa.array([-1], pa.timestamp("ms")), "at{seconds:-1 nanos:999000000}"),
        ("at", pa.array([{"nanos": 5}]), "at{nanos:5}"),
        ("took", pa.array([-1500], pa.duration("ms")), "took{seconds:-1 nanos:-500000000}"),
        ("wrapped", pa.array([0.0]), "wrapped{}"),
        ("wrapped", pa.array([-0.0]), "wrapped{value:-0.0}"),
        ("wrapped", pa.array([{"value": float("nan")}]), "wrapped{value:nan}"),
        ("any", pa.array(["[null]"]), "any{list_value{values{null_value:NULL_VALUE}}}"),
        ("next", pa.array(['{"[sample.comment]":"x"}']), 'next{[sample.comment]:"x"}'),
        ("next", pa.array([b"\x08\x01"]), "next{i32:1}"),
        ("extra", pa.array([{"flag": False}]), "Extra{flag:false}"),
        ("comment", pa.array(["x"]), '[sample.comment]:"x"'),
    ],
)
def test_conversions(sample, name, column, expected):
    assert encode(sample, {name: column}) == serialized(sample, expected)


@pytest.mark.parametrize("long_text", [0, 0.1, 0.9])
def test_many_rows_of_scalars(sample, long_text):
    """Scalars at the top are written 64 rows at a time, unless their text is long."""
    generator = random.Random(1)

    def number(bits):
        return generator.getrandbits(generator.randint(0, bits))

    def row():
        values = {
            "i32": number(32) - 2**31,
            "u32": number(32),
            "u64": number(64),
            "s64": number(63) * generator.choice([1, -1]),
            "f32": generator.choice([0.0, -0.0, 1.5]),
            "text": "x" * (generator.randint(0, 32) + 32 * (generator.random() < long_text)),
            "packed": [number(63), -number(63)],
        }
        return {name: value for name, value in values.items() if generator.random() < 0.8}

    rows = [row() for _ in range(2500)]
    schema = wirecol.Decoder.from_message(sample, columns=list({n for r in rows for n in r})).schema
    batch, encoder = pa.RecordBatch.from_pylist(rows, schema), Encoder.from_message(sample)
    expected = [sample(**values).SerializeToString() for values in rows]
    for part in (slice(0, None), slice(3, 40), slice(70, 135), slice(2499, None)):
        assert encoder.encode(batch[part]).to_pylist() == expected[part]


def test_polars_and_duckdb(sample):
    expected = serialized(sample, 'i32:1 colour:GREEN parts{sku:"a"}')
    encoder = Encoder.from_message(sample)
    frame = pl.DataFrame({"parts": [[{"sku": "a"}]], "i32": [1], "colour": ["GREEN"]})
    assert encoder.encode(frame.cast({"colour": pl.Categorical})).to_pylist() == expected
    query = "select 1::hugeint as i32, 'GREEN' as colour, [{'sku': 'a'}] as parts"
    assert encoder.encode(duckdb.sql(query)).to_pylist() == expected


@pytest.mark.parametrize("size", [125, 126, 127, 128, 16_380, 16_384, 2_100_000])
def test_lengths_of_several_bytes(sample, size):
    expected = sample(next=sample(next=sample(raw=bytes(size)))).SerializeToString()
    assert encode(sample, {"next": [{"next": {"raw": bytes(size)}}] * 3}) == [expected] * 3


@pytest.mark.parametrize(
    ("columns", "path", "reason"),
    [
        ({"colour": ["RED", "BLUE"]}, "colour", '"BLUE" is not a value of the enum sample.Colour'),
        ({"colour": [1, 2]}, "colour", "2 is not a value of the closed enum"),
        ({"a": [None, 0], "b": ["", ""]}, "b", "a is set too"),
        ({"parts": [[], [{"sku": ""}, {"sku": None}]]}, "parts[1].sku", "required field is null"),
        ({"parts": [[], [{"size": 1}]]}, "parts[0].sku", "required field has no column"),
        ({"i32": [0, 2**31]}, "i32", "2147483648 is out of range for int32"),
        ({"u64": [0, -1]}, "u64", "-1 is out of range for uint64"),
        ({"s64": pa.array([0, 2**63], pa.uint64())}, "s64", "out of range for sint64"),
        ({"u64": [decimal.Decimal(0), decimal.Decimal(2**64)]}, "u64", "out of range"),
        ({"f32": [float("inf"), 1e39]}, "f32", "out of range for float"),
        ({"f32": [2**24, 2**24 + 1]}, "f32", "no exact form"),
        ({"text": [b"", b"\xff"]}, "text", "not UTF-8"),
        ({"packed": [[1], [1, None]]}, "packed[1]", "null"),
        ({"counts": [[], [{"key": "k", "value": None}]]}, "counts[0].value", "null"),
        ({"at": pa.array([0, 2**40], pa.timestamp("s"))}, "at", "years 1 to 9999"),
        ({"took": pa.array([0, 2**40], pa.duration("s"))}, "took", "out of range for Duration"),
        ({"next": ["{}", '{"nope":1}']}, "next", "not the JSON form of sample.Sample"),
        ({"next": [b"", b"\x32\x05a"]}, "next", "not a serialized message"),
    ],
)
def test_a_bad_value_names_its_row_and_column(sample, columns, path, reason):
    encoder = Encoder.from_message(sample)
    with pytest.raises(wirecol.DecodeError, match=reason) as caught:
        encoder.encode(pa.record_batch(columns))
    assert (caught.value.index, caught.value.path) == (1, path)
    assert str(caught.value).startswith(f"row 1, column {path}: ")
    assert len(encoder.encode(pa.record_batch(columns)[:1])) == 1


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"next": [{"nope": 1}]}, "column next.nope: sample.Sample has no field"),
        ({"i32": ["1"]}, "column i32: a column of type utf8 cannot be written as int32"),
        ({"i32": [1.0]}, "float64 cannot be written as int32"),
        ({"at": [1]}, "timestamp_unit"),
        ({"counts": [[1]]}, "a struct of key and value"),
    ],
)
def test_a_column_that_does_not_match(sample, columns, reason):
    with pytest.raises(wirecol.SchemaError, match=reason):
        encode(sample, columns)


def test_two_columns_of_one_name(sample):
    with pytest.raises(wirecol.SchemaError, match="two columns"):
        Encoder.from_message(sample).encode(pa.record_batch([[1], [2]], names=["i32", "i32"]))


def test_options_that_relax_the_rules(sample):
    assert encode(sample, {"nope": [1], "i32": [1]}, unknown_columns="ignore") == [b"\x08\x01"]
    assert encode(sample, {"parts": [[{"sku": None}]]}, required="ignore") == [b"\x52\x00"]
    assert encode(sample, {"took": [1000]}, timestamp_unit="ms") == serialized(
        sample, "took{seconds:1}"
    )
    columns = {"u32": pa.array([-1], pa.int32()), "packed": [[None, 1]], "a": [0], "b": ["x"]}
    expected = serialized(sample, f'u32:{2**32 - 1} packed:[0,1] b:"x"')
    assert encode(sample, columns, mapping="flink") == expected


def test_tombstones(sample):
    columns = {"gone": [False, True, None], "i32": [1, 2**40, None]}
    messages = encode(sample, columns, tombstone_column="gone", schema_id=258)
    assert messages == [b"\0\0\0\1\2\0\x08\x01", None, b"\0\0\0\1\2\0"]
    with pytest.raises(wirecol.DecodeError, match="row 1, column gone: a stream has no form"):
        encode(sample, columns, tombstone_column="gone", framing="varint")
    with pytest.raises(wirecol.SchemaError, match="tombstone_column"):
        encode(sample, {"i32": [1]}, tombstone_column="gone")


def test_the_confluent_prefix_of_a_nested_message(sample):
    assert encode(sample.Part, {"sku": [""]}, schema_id=1) == [
        bytes.fromhex("00 00000001 040002 0a00")
    ]
    with pytest.raises(wirecol.ArgumentError, match="needs a schema id"):
        Encoder.from_message(sample, prefix="confluent")


@pytest.mark.parametrize(
    ("framing", "first"),
    [
        ("varint", b"\2\x08\1"),
        ("u32be", b"\0\0\0\2\x08\1"),
        ("u32le", b"\2\0\0\0\x08\1"),
        ("grpc", b"\0\0\0\0\2\x08\1"),
        ("base64", b"CAE=\n"),
        ("hex", b"0801\n"),
    ],
)
def test_framings(sample, framing, first):
    columns = {"i32": [1, 2, 3], "text": [None, "x" * 200, "y" * 70_000]}
    frames = encode(sample, columns, framing=framing)
    assert frames[0] == first
    decoder = wirecol.Decoder.from_message(sample, columns=list(columns))
    assert (
        decoder.read(io.BytesIO(b"".join(frames)), framing=framing).read_all().to_pydict()
        == columns
    )


def test_an_empty_message_is_not_written_as_a_blank_line(sample):
    with pytest.raises(wirecol.DecodeError, match=r"row 1: .*blank line"):
        encode(sample, {"i32": [1, None]}, framing="hex")


def test_empty_batches_and_a_change_of_schema(sample):
    encoder = Encoder.from_message(sample)
    assert encoder.encode(pa.record_batch({"i32": pa.array([], pa.int32())})).to_pylist() == []
    assert encoder.encode(pa.record_batch({"i32": [1, 2]}).select([])).to_pylist() == [b"", b""]
    assert encoder.encode(pa.record_batch({"next": [{"i32": 1}]})).to_pylist() == [
        b"\x92\1\2\x08\1"
    ]
    assert encoder.encode(pa.record_batch({"next": [{"u32": 1}]})).to_pylist() == [
        b"\x92\1\2\x10\1"
    ]


@pytest.mark.parametrize(
    ("columns", "option", "value"),
    [
        ({"text": ["x" * 100]}, "max_message_bytes", 101),
        ({"text": ["x"] * 1000}, "max_batch_bytes", 2999),
        ({"next": [{"next": {"i32": 1}}]}, "max_depth", 1),
        ({"next": ['{"next":{}}']}, "max_depth", 1),
        ({"next": [{"i32": 1}]}, "max_columns", 1),
    ],
)
def test_limits(sample, columns, option, value):
    with pytest.raises(wirecol.Error, match=option):
        encode(sample, columns, **{option: value})
    assert encode(sample, columns, **{option: value + 1}) == encode(sample, columns)


def test_a_small_batch_that_would_be_huge(sample):
    items = pa.RunEndEncodedArray.from_arrays([2**40], [{"sku": "x"}])
    parts = pa.LargeListArray.from_arrays([0, 2**40], items)
    before = wirecol.allocated_bytes()
    with pytest.raises(wirecol.LimitError, match="max_message_bytes"):
        encode(sample, {"parts": parts}, max_message_bytes=1 << 20)
    assert wirecol.allocated_bytes() <= before
