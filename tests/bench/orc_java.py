"""Measures Java orc-core under JMH, and adds it as a peer to the results of orc_write.py."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path

import harness
import orc_tables
import pyarrow as pa
import pyarrow.orc
from orc_write import DIR, THRESHOLDS, as_orc_reads, batches_of, write_pyarrow

NAME = "Java orc-core"


def measure(java: list[str], name: str, codec: str, threshold: float) -> harness.Result:
    table = pa.Table.from_batches(batches_of(name))
    source = write_pyarrow(table, DIR / f"{name}.orc", "none", 0)
    report, output = DIR / "jmh.json", Path(f"{source}.{codec}")
    parameters = [f"-pinput={source}", f"-pcodec={codec}", f"-pthreshold={threshold}"]
    jmh = ["org.openjdk.jmh.Main", "-foe", "true", "-v", "SILENT", "-rf", "json", "-rff", report]
    subprocess.run([*java, *jmh, *parameters], check=True)
    if not pyarrow.orc.read_table(output).equals(as_orc_reads(table, output)):
        raise AssertionError(f"{NAME}'s file differs from the input")

    [run] = json.loads(report.read_text())
    nanos, files = (run["secondaryMetrics"][key]["rawData"][0] for key in ("nanos", "files"))
    status = Path(f"{output}.status").read_text()
    return {
        "contender": NAME,
        "role": "peer",
        "cpu_ns": [cpu / count / table.num_rows for cpu, count in zip(nanos, files, strict=True)],
        "wall_ns": [wall / table.num_rows for wall in run["primaryMetric"]["rawData"][0]],
        "output_bytes": output.stat().st_size,
        "peak_rss": int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) << 10,
    }


def main(java: list[str]) -> None:
    path = harness.DIR / "results" / "orc.jsonl"
    results = []
    for line in path.read_text().splitlines():
        if (result := json.loads(line))["contender"] != NAME:
            results.append(result)
        if result["contender"] == "pyarrow.orc" and result["workload"] in orc_tables.TABLES:
            place = {key: result[key] for key in ("suite", "workload", "variant")}
            codec = result["variant"].split(",")[0]
            threshold = THRESHOLDS[result["variant"].removeprefix(codec)]
            results.append(place | measure(java, result["workload"], codec, threshold))
            print(f"orc, {place['workload']}, {place['variant']}: {NAME}", file=sys.stderr)
    path.write_text("".join(json.dumps(result) + "\n" for result in results))


if __name__ == "__main__":
    main(sys.argv[1:])
