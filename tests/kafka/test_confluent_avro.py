import io
import json
import struct

import fastavro
import pytest

import wirecol


def record(*fields):
    return {"type": "record", "name": "Order", "namespace": "shop", "fields": list(fields)}


MONEY = {"type": "record", "name": "base.Money", "fields": [{"name": "cents", "type": "long"}]}
OLD = record({"name": "note", "type": "string"}, {"name": "id", "type": "int"})
NEW = record(
    {"name": "id", "type": "long"},
    {"name": "total", "type": ["null", "base.Money"], "default": None},
)
OTHER = {"type": "record", "name": "Audit", "fields": [{"name": "id", "type": "long"}]}


def framed(number, schema, value):
    named = {}
    fastavro.parse_schema(MONEY, named)
    out = io.BytesIO()
    fastavro.schemaless_writer(out, fastavro.parse_schema(schema, named), value)
    return b"\0" + struct.pack(">i", number) + out.getvalue()


def test_writer_schemas_come_by_id(registry):
    registry.register("money", {"schema": json.dumps(MONEY)})
    references = [{"name": "base.Money", "subject": "money", "version": 1}]
    old = registry.register("orders-value", {"schema": json.dumps(OLD)})
    new = registry.register("orders-value", {"schema": json.dumps(NEW), "references": references})
    other = registry.register("audits-value", {"schema": json.dumps(OTHER)})
    messages = [
        framed(old, OLD, {"note": "x", "id": 1}),
        framed(new, NEW, {"id": 2, "total": {"cents": 5}}),
        framed(other, OTHER, {"id": 9}),
        framed(old, OLD, {"note": "", "id": 3}),
        framed(old, OLD, {"note": "cut", "id": 9})[:-1],
        framed(old, OLD, {"note": "yy", "id": 4}),
    ]
    rows, rejects = wirecol.Decoder.from_registry(registry.url, "orders-value").try_decode(messages)
    assert rows.to_pydict() == {"id": [1, 2, 3, 4], "total": [None, {"cents": 5}, None, None]}
    assert rejects["code"].to_pylist() == ["wrong_type", "malformed"]


def test_avro_is_not_read_without_its_writer_schema():
    reader = record({"name": "id", "type": "long"})
    message = framed(7, OLD, {"note": "x", "id": 1})
    with pytest.raises(wirecol.DecodeError, match="prefix=confluent"):
        wirecol.Decoder.from_avro(reader).decode([message])
    decoder = wirecol.Decoder.from_avro(reader, prefix="confluent")
    with pytest.raises(wirecol.RetriableError, match="schema id 7"):
        decoder.decode([message])
    decoder.add_schema(7, OLD)
    assert decoder.decode([message]).to_pylist() == [{"id": 1}]

    trusting = wirecol.Decoder.from_avro(OLD, prefix="confluent", unknown_schema="reader")
    assert trusting.decode([message]).to_pylist() == [{"note": "x", "id": 1}]


def test_an_invalid_writer_schema_is_refused_when_it_is_added():
    decoder = wirecol.Decoder.from_avro("long", prefix="confluent")
    with pytest.raises(wirecol.SchemaError, match=r"schema id 1: .*nope"):
        decoder.add_schema(1, {"type": "nope"})
    decoder.add_schema(1, "int")
    assert decoder.decode([b"\0\0\0\0\1\x06"]).to_pylist() == [{"value": 3}]
