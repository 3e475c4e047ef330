"""Java orc-core under JMH, as a peer whose iterations wait for their turn."""

from __future__ import annotations

import json
import os
import re
import select
import subprocess
from collections.abc import Callable
from pathlib import Path

import harness

_TOOL = harness.DIR.parent / "orc-tool"
_WARM_UP_ROUNDS = 4


class JavaWriter:
    """Writes the rows of an ORC file again. `check` raises unless its output holds them."""

    def __init__(
        self, source: Path, rows: int, codec: str, threshold: float, check: Callable[[Path], None]
    ) -> None:
        self._rows, self._check = rows, check
        self._report, self._output = source.with_name("jmh.json"), Path(f"{source}.{codec}")
        self._start, self._done = (_pipe(Path(f"{source}.{name}")) for name in ("start", "done"))
        class_path = f"{_TOOL / 'classes'}:{(_TOOL / 'classpath').read_text().strip()}"
        command = ["java", "-cp", class_path, "org.openjdk.jmh.Main", "-foe", "true"]
        command += ["-v", "SILENT", "-rf", "json", "-rff", str(self._report)]
        command += ["-wi", str(_WARM_UP_ROUNDS), "-i", str(harness.ROUNDS)]
        command += [f"-pinput={source}", f"-pcodec={codec}", f"-pthreshold={threshold}"]
        self._process = subprocess.Popen(command)
        for _ in range(_WARM_UP_ROUNDS):
            self.take_turn()

    def take_turn(self) -> None:
        os.write(self._start, b".")
        while not select.select([self._done], [], [], 1)[0]:
            if self._process.poll() is not None:
                raise RuntimeError("JMH ended before its last round")
        os.read(self._done, 1)

    def finish(self) -> harness.Result:
        if self._process.wait():
            raise RuntimeError("JMH failed")
        os.close(self._start)
        os.close(self._done)
        self._check(self._output)
        [run] = json.loads(self._report.read_text())
        nanos, files = (run["secondaryMetrics"][key]["rawData"][0] for key in ("nanos", "files"))
        status = Path(f"{self._output}.status").read_text()
        return {
            "contender": "Java orc-core",
            "role": "peer",
            "cpu_ns": [cpu / count / self._rows for cpu, count in zip(nanos, files, strict=True)],
            "wall_ns": [wall / self._rows for wall in run["primaryMetric"]["rawData"][0]],
            "output_bytes": self._output.stat().st_size,
            "peak_rss": int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) << 10,
        }


def _pipe(path: Path) -> int:
    """Opened both ways, a named pipe does not wait for the other side."""
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)
