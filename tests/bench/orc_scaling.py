"""`wirecol convert` on an input and on ten times as much, and on one thread and on two."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time

import harness
import pyarrow.orc

DIR = harness.DIR / "scaling"
ROWS = 2_000_000
ROUNDS = 5
NOTE = "times a row, start-up included: at least 1 means linear; compare the peak RSS"


def convert(copies: int, threads: int, result: harness.Result) -> None:
    command = [sys.executable, "-m", "wirecol", "convert", DIR / f"{copies}.bin"]
    command += ["-o", DIR / "out.orc", "--descriptor", DIR / "nexmark.desc"]
    command += ["--message", (DIR / "nexmark.type").read_text().strip(), "--threads", str(threads)]
    (DIR / "out.orc").unlink(missing_ok=True)
    start = time.perf_counter_ns()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall, rows = time.perf_counter_ns() - start, copies * ROWS
    if status or pyarrow.orc.ORCFile(DIR / "out.orc").nrows != rows:
        raise AssertionError(f"this did not write {rows} rows: {command}")
    result["cpu_ns"].append((usage.ru_utime + usage.ru_stime) * 1e9 / rows)
    result["wall_ns"].append(wall / rows)
    result["peak_rss"] = max(result.get("peak_rss", 0), usage.ru_maxrss << 10)
    result["output_bytes"] = (DIR / "out.orc").stat().st_size


def main() -> None:
    generate = ["go", "run", "./tests/bench/workloads", "-dir", str(DIR), "-rows", str(ROWS)]
    subprocess.run([*generate, "nexmark"], check=True)
    runs: dict[tuple[int, int], harness.Result] = {
        run: {"cpu_ns": [], "wall_ns": []} for run in ((10, 2), (1, 2), (10, 1))
    }
    for copies in (10, 1):
        with (DIR / f"{copies}.bin").open("wb") as whole:
            for _ in range(copies):
                with (DIR / "nexmark.bin").open("rb") as part:
                    shutil.copyfileobj(part, whole)
    os.sync()  # or the first runs would share the disk with their own input
    for _ in range(ROUNDS):
        for (copies, threads), result in runs.items():
            convert(copies, threads, result)

    def line(variant: str, run: tuple[int, int], **more: object) -> str:
        place = {"suite": "orc-scaling", "workload": "nexmark", "variant": f"convert, {variant}"}
        name = {"contender": f"{run[0] * ROWS:,} rows, --threads {run[1]}"}
        return json.dumps(place | name | runs[run] | more) + "\n"

    lines = [
        line("ten times the input", (10, 2), role="ours", target=0.9, clock="wall", note=NOTE),
        line("ten times the input", (1, 2), role="peer"),
        line("2 threads", (10, 2), role="ours", target=1.6, clock="wall"),
        line("2 threads", (10, 1), role="peer"),
    ]
    path = harness.DIR / "results" / "orc-scaling.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(lines))


if __name__ == "__main__":
    if "nexmark" in (os.environ.get("WORKLOAD") or "nexmark").split(","):
        try:
            main()
        finally:
            shutil.rmtree(DIR, ignore_errors=True)
