"""Decoding and then encoding gives a message that upb finds equal."""

import base64
import json
import math
import subprocess
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal import api_implementation
from google.protobuf.message import DecodeError

import wirecol


def known_fields(message):
    """Returns what is set, without the unknown fields, in a form in which NaN equals NaN."""
    pool = message.DESCRIPTOR.file.pool
    if message.DESCRIPTOR.full_name == "google.protobuf.Any" and message.type_url:
        # JSON text keeps the fields of the packed message, but not their order.
        try:
            packed = message_factory.GetMessageClass(pool.FindMessageTypeByName(message.TypeName()))
            return message.type_url, known_fields(packed.FromString(message.value))
        except (KeyError, DecodeError):
            pass
    # upb lists a repeated extension that was sent with no elements.
    fields = {field.number: plain(value) for field, value in message.ListFields()}
    return {number: value for number, value in fields.items() if value != []}


def plain(value):
    if hasattr(value, "ListFields"):
        return known_fields(value)
    if isinstance(value, float):
        return "nan" if math.isnan(value) else value.hex()
    if isinstance(value, str | bytes | int):
        return value
    if hasattr(value, "items"):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value]


def test_random_schemas_and_messages():
    assert api_implementation.Type() == "upb"
    command = ["go", "run", "./cases", "-schemas", "80"]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[1] / "protobuf")
    compared = 0
    for number, case in enumerate(map(json.loads, output.splitlines())):
        descriptor, name = base64.b64decode(case["descriptor"]), case["message"]
        message_class = upb_class(descriptor, name)
        options = {"well_known": "struct"} if number % 2 else {"timestamp_unit": "ns"}
        sent = [base64.b64decode(message) for message in case["messages"]]
        rows, rejects = wirecol.Decoder(descriptor, name, **options).try_decode(sent)
        bad = set(rejects["index"].to_pylist())
        sent = [message for index, message in enumerate(sent) if index not in bad]
        encoded = wirecol.Encoder(descriptor, name).encode(rows).to_pylist()
        for before, after in zip(sent, encoded, strict=True):
            expected = known_fields(message_class.FromString(before))
            assert known_fields(message_class.FromString(after)) == expected, case["text"]
        compared += len(sent)
    assert compared > 3000


def upb_class(descriptor, name):
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
