"""Lands a Confluent-framed Kafka topic in ORC files.

    python kafka_to_orc.py BROKERS REGISTRY_URL TOPIC DIRECTORY

Offsets are committed only after a file is closed. A crash can therefore repeat
records, but never loses one.
"""

import argparse
import time
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

from confluent_kafka import Consumer, KafkaException, TopicPartition

import wirecol


def land_file(
    consumer: Consumer, decoder: wirecol.Decoder, directory: Path, rows: int, seconds: float
) -> list[TopicPartition]:
    """Writes one file, and another of any rejects, and returns the offsets that they cover."""
    name, deadline = uuid.uuid4().hex, time.monotonic() + seconds
    offsets: dict[tuple[str, int], int] = {}
    writers: dict[str, wirecol.OrcWriter] = {}
    with ExitStack() as files:  # an exception leaves no file
        while rows > 0 and time.monotonic() < deadline:
            records = consumer.consume(min(rows, 8192), timeout=0.2)
            for record in records:
                if record.error():
                    raise KafkaException(record.error())
                offsets[record.topic() or "", record.partition() or 0] = (record.offset() or 0) + 1
            rows -= len(records)
            batches = decoder.try_decode([record.value() for record in records])
            for kind, batch in zip(("rows", "rejects"), batches, strict=True):
                if batch.num_rows:
                    if kind not in writers:
                        writer = wirecol.OrcWriter(directory / f"{kind}-{name}.orc", batch.schema)
                        writers[kind] = files.enter_context(writer)
                    writers[kind].write(batch)
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("brokers", "registry_url", "topic", "directory"):
        parser.add_argument(name)
    parser.add_argument("--group", default="kafka-to-orc")
    parser.add_argument("--rows", type=int, default=1_000_000, help="the most records in a file")
    parser.add_argument("--seconds", type=float, default=60, help="the longest a file stays open")
    parser.add_argument("--files", type=int, help="stop after this many")
    args = parser.parse_args(arguments)

    directory = Path(args.directory)
    directory.mkdir(parents=True, exist_ok=True)
    subject = f"{args.topic}-value"
    decoder = wirecol.Decoder.from_registry(args.registry_url, subject, pre_epoch="reject")
    settings = {
        "bootstrap.servers": args.brokers,
        "group.id": args.group,
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
    }
    with closing(Consumer(settings)) as consumer:
        consumer.subscribe([args.topic])
        landed = 0
        while landed != args.files:
            if offsets := land_file(consumer, decoder, directory, args.rows, args.seconds):
                consumer.commit(offsets=offsets, asynchronous=False)
                landed += 1


if __name__ == "__main__":
    main()
