"""Converts a file of Nexmark events to ORC, and reads it back with pyarrow."""

import sys
import time
from pathlib import Path

from pyarrow import orc

import wirecol


def main(directory: Path) -> None:
    events, output = directory / "nexmark.bin", directory / "nexmark.orc"
    decoder = wirecol.Decoder((directory / "nexmark.desc").read_bytes(), "wirecol.bench.Event")

    started = time.perf_counter()
    wirecol.write_orc(decoder.read(events, framing="varint"), output)
    seconds = time.perf_counter() - started

    table = orc.read_table(output)
    print(f"The first rows of {output}, as pyarrow reads them:")
    for row in table.slice(0, 3).to_pylist():
        print(" ", {name: value for name, value in row.items() if value is not None})

    size_in, size_out = events.stat().st_size / 1e6, output.stat().st_size / 1e6
    print(f"\nrows   {table.num_rows:,}")
    print(f"sizes  {size_in:.1f} MB of protobuf, {size_out:.1f} MB of ORC with zstd")
    print(
        f"speed  {seconds:.2f} s on one thread, file to file: "
        f"{table.num_rows / seconds / 1e6:.1f} million rows/s, {size_in / seconds:.0f} MB/s"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
