import json
from xml.etree import ElementTree

import chart
import report
import results


def line(workload, contender, role, cpu, **more):
    times = {"cpu_ns": cpu, "wall_ns": [2 * ns for ns in cpu]} if cpu else {}
    return {"suite": "s", "workload": workload, "contender": contender, "role": role} | times | more


def test_ratios_use_the_fastest_peer_and_misses_are_shown(tmp_path):
    lines = [
        line("won", "wirecol", "ours", [9, 10, 50], target=2),
        line("won", "slow", "peer", [90]),
        line("won", "fast", "peer", [30]),
        line("won", "copy", "reference", [1]),
        line("<lost>", "wirecol", "ours", [20], target=2),
        line("<lost>", "fast", "peer", [30]),
        line("alone", "wirecol", "ours", [20], target=2),
        line("alone", "fast", "peer", None, skipped="a|b"),
    ]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, lines)))
    suites = results.read(tmp_path)

    text = report.render(suites)
    assert "| won | 10.0 | 30.0 (fast) | 3.00x | 3.00x | 2x, met |" in text
    assert "| won | wirecol | 10.0 (9.0-50.0) | 20.0 (18.0-100) |" in text
    assert r"fast skipped: a\|b" in text
    assert text.endswith("### Missed targets\n\n- s, <lost>: 1.50x against 2x\n")

    labels = [node.text for node in ElementTree.fromstring(chart.draw(suites))]
    assert {"won", "3.00x", "<lost>", "1.50x"} <= set(labels)
    assert "alone" not in labels
