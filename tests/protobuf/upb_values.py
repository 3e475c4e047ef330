"""The values that the default mapping prescribes for a message that Python protobuf parsed."""

import json
import math

import pyarrow as pa
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

JSON_TYPES = {f"google.protobuf.{name}" for name in ("Struct", "Value", "ListValue")}


class OutOfRangeError(Exception):
    pass


def message_class(descriptor_set, name):
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def expected_row(message, above=()):
    """Return a message as `actual_rows` gives it. `above` names the types that enclose it."""
    descriptor = message.DESCRIPTOR
    path = (*above, descriptor.full_name)
    fields = [*descriptor.fields, *descriptor.file.pool.FindAllExtensions(descriptor)]
    names = [field.name for field in fields]
    row = {}
    for field in fields:
        name = field.name
        if field.is_extension and names.count(name) > 1:
            name = field.full_name.replace(".", "_")
        row[name] = _field(message, field, path)
    return row


def _field(message, field, path):
    value = message.Extensions[field] if field.is_extension else getattr(message, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        inner = field.message_type.fields_by_name["value"]
        return {key: _value(inner, value[key], path) for key in value}
    if field.is_repeated:
        return [_value(field, item, path) for item in value]
    if field.has_presence:
        present = (
            message.HasExtension(field) if field.is_extension else message.HasField(field.name)
        )
        if not present:
            return None
    return _value(field, value, path)


def _value(field, value, path):
    if field.enum_type:
        names = [known.name for known in field.enum_type.values if known.number == value]
        return names[0] if names else str(value)
    if not field.message_type:
        return _scalar(value)
    name = field.message_type.full_name
    if name in JSON_TYPES or name in path:
        pool = field.message_type.file.pool
        return _json(json_format.MessageToDict(value, descriptor_pool=pool))
    if name == "google.protobuf.Timestamp":
        valid = -62135596800 <= value.seconds <= 253402300799 and value.nanos >= 0
        return _microseconds(value, valid)
    if name == "google.protobuf.Duration":
        valid = abs(value.seconds) <= 315576000000 and value.seconds * value.nanos >= 0
        return _microseconds(value, valid)
    if field.message_type.file.name == "google/protobuf/wrappers.proto":
        return _scalar(value.value)
    return expected_row(value, path)


def _microseconds(time, valid):
    if not valid or abs(time.nanos) >= 10**9:
        raise OutOfRangeError
    return time.seconds * 10**6 + math.trunc(time.nanos / 1000)


def _scalar(value):
    """Floats become text, so that NaN equals NaN and the two zeros differ."""
    return value.hex() if isinstance(value, float) else value


def _json(value):
    """JSON has one kind of number, and its null is not Arrow's."""
    return ("json", json.loads(json.dumps(value), parse_int=float, object_hook=_canonical))


def _canonical(members):
    """Python writes a repeated extension that was sent with no elements."""
    return {key: value for key, value in members.items() if value != [] or key[:1] != "["}


def actual_rows(table):
    """Return the rows of a batch or a table, with times as integers and JSON parsed."""
    row_type = pa.struct(list(table.schema))
    rows = table.cast(pa.schema(list(_without_times(row_type)))).to_pylist()
    return [_actual(row, row_type, False) for row in rows]


def _without_times(kind):
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, _without_times(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(_without_times(kind.value_type))
    return pa.int64() if pa.types.is_temporal(kind) else kind


def _actual(value, kind, is_json):
    def child(value, field):
        marked = b"wirecol.json" in (field.metadata or {})
        return _actual(value, field.type, is_json or marked)

    if value is None:
        return None
    if pa.types.is_struct(kind):
        return {field.name: child(value[field.name], field) for field in kind}
    if pa.types.is_map(kind):
        assert len(dict(value)) == len(value), f"duplicate keys in {value}"
        return {key: child(item, kind.item_field) for key, item in value}
    if pa.types.is_list(kind):
        return [child(item, kind.value_field) for item in value]
    return _json(json.loads(value)) if is_json else _scalar(value)
