"""Cuts the OTLP and GTFS workloads from the third-party files in ../shared/data."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2
from google.protobuf.message import Message
from google.transit.gtfs_realtime_pb2 import FeedMessage
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from workload import ROWS, Workload

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def _spans(data: bytes) -> Sequence[Message]:
    resources = ExportTraceServiceRequest.FromString(data).resource_spans
    return [
        span for resource in resources for scope in resource.scope_spans for span in scope.spans
    ]


def _entities(data: bytes) -> Sequence[Message]:
    return list(FeedMessage.FromString(data).entity)


def _add_with_imports(file: Any, files: descriptor_pb2.FileDescriptorSet) -> None:
    if all(file.name != known.name for known in files.file):
        for dependency in file.dependencies:
            _add_with_imports(dependency, files)
        files.file.add().ParseFromString(file.serialized_pb)


def main() -> None:
    """Write each workload whose file is there, repeating its messages to fill a batch."""
    for name, file, cut in (
        ("otlp_spans", "otlp-traces.pb", _spans),
        ("gtfs_entities", "gtfs-trip-updates.pb", _entities),
    ):
        if not (DATA / file).exists():
            print(f"skipped {name}: there is no {DATA / file}", file=sys.stderr)
            continue
        messages = cut((DATA / file).read_bytes())
        root, files = messages[0].DESCRIPTOR, descriptor_pb2.FileDescriptorSet()
        _add_with_imports(root.file, files)
        cycle = itertools.cycle(message.SerializeToString() for message in messages)
        rows = list(itertools.islice(cycle, ROWS))
        Workload(name, root.full_name, files.SerializeToString(), rows).write()


if __name__ == "__main__":
    main()
