"""Turns build/bench/results into Markdown tables and an SVG chart."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Callable
from pathlib import Path

import chart
import results
from harness import DIR
from results import Comparison, Line

# The columns that a table has only if one of its lines does: key, heading, format.
_OPTIONAL: tuple[tuple[str, str, Callable[[float], str]], ...] = (
    ("peak_rss", "Peak RSS, MiB", lambda value: f"{value / 2**20:,.0f}"),
    ("allocations", "Allocations a row", lambda value: f"{value:.3f}"),
    ("output_bytes", "Output bytes", lambda value: f"{value:,.0f}"),
)


def render(suites: dict[str, list[Comparison]]) -> str:
    """Return, for each suite, a table of ratios and a table of every contender's figures."""
    parts = []
    for suite, cases in suites.items():
        parts += [f"### {suite}", _ratios(cases)]
        parts += ["<details><summary>Every contender</summary>", _figures(cases), "</details>"]
    misses = [
        f"- {suite}, {case.title}: {_times(case.ratio())} against {case.target:g}x"
        for suite, cases in suites.items()
        for case in cases
        if case.missed()
    ]
    parts += ["### Missed targets", "\n".join(misses) or "None."]
    return "\n\n".join(parts) + "\n"


def _ratios(cases: list[Comparison]) -> str:
    rows = []
    for case in cases:
        peer = case.peer()
        target = f"{case.target:g}x" if case.target and peer else ""
        if target and case.clock == "wall":
            target += " wall"
        if target:
            target += ", **missed**" if case.missed() else ", met"
        notes = [line["note"] for line in case.lines if line.get("note")]
        notes += [f"{x['contender']} skipped: {x['skipped']}" for x in case.lines if "skipped" in x]
        rows.append(
            [
                case.title,
                _median(case.ours, case.clock),
                f"{_median(peer, case.clock)} ({peer['contender']})" if peer else "",
                _times(case.ratio("cpu")),
                _times(case.ratio("wall")),
                target,
                "; ".join(notes),
            ]
        )
    headings = ["Workload", "Ours, ns a row", "Fastest peer", "CPU", "Wall", "Target", "Note"]
    return table(headings, rows)


def _figures(cases: list[Comparison]) -> str:
    lines = [(case, line) for case in cases for line in case.lines if "skipped" not in line]
    optional = [column for column in _OPTIONAL if any(column[0] in line for _, line in lines)]
    rows = [
        [case.title, line["contender"], _range(line, "cpu"), _range(line, "wall"), _speed(line)]
        + [show(line[key]) if key in line else "" for key, _, show in optional]
        for case, line in lines
    ]
    headings = ["Workload", "Contender", "CPU ns a row (range)", "Wall (range)", "Input MB/s"]
    return table(headings + [heading for _, heading, _ in optional], rows)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def _times(ratio: float | None) -> str:
    return "" if ratio is None else results.show_ratio(ratio)


def _median(line: Line, clock: str) -> str:
    return "" if "skipped" in line else number(results.median(line, clock))


def _range(line: Line, clock: str) -> str:
    times = line[f"{clock}_ns"]
    return f"{_median(line, clock)} ({number(min(times))}-{number(max(times))})"


def _speed(line: Line) -> str:
    size = line.get("input_bytes")
    return number(size * 1000 / results.median(line, "wall")) if size else ""


def table(headings: list[str], rows: list[list[str]]) -> str:
    """Lay out a table, without the columns that are empty."""
    kept = [i for i in range(len(headings)) if any(row[i] for row in rows)]
    lines = [headings, ["---"] * len(headings), *rows]
    cells = [[" ".join(line[i].replace("|", r"\|").split()) for i in kept] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _hardware() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    model = models[0] if models else platform.machine()
    return f"Measured on {model}, {len(os.sched_getaffinity(0))} cores, {platform.system()}."


def main() -> None:
    """Print the report, and store it and the chart under build/bench."""
    suites = results.read(DIR / "results")
    report = f"{_hardware()}\n\n{render(suites)}"
    (DIR / "report.md").write_text(report)
    (DIR / "chart.svg").write_text(chart.draw(suites))
    print(report, end="")


if __name__ == "__main__":
    main()
