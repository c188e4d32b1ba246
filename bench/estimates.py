"""How far the estimated sizes of executed joins are from the true ones, as history fills."""

import json
import statistics
from collections.abc import Iterator
from typing import Any

from bench.engines import Rubato
from bench.workloads import Workload

RUNS = {"no history": "false", "first run": "true", "second run": "true", "third run": "true"}


def _join_errors(node: dict[str, Any]) -> Iterator[float]:
    """The factor between estimate and truth, with sizes under one row counted as one."""
    if node["name"].endswith("Join") and node.get("actual", {}).get("complete") and node["estimates"]:
        sizes = [max(figures["outputRowCount"], 1) for figures in (node["estimates"][0], node["actual"])]
        yield max(sizes) / min(sizes)
    for child in node["children"]:
        yield from _join_errors(child)


def report_errors(server: Rubato, workload: Workload) -> None:
    print(f"{'':12}{'joins':>8}{'median':>9}{'90%':>9}{'under 1.5x':>12}{'planning':>10}{'execution':>11}")
    for name, learning in RUNS.items():
        engine = server.engine(name, {"learning_enabled": learning})
        answers = [engine.run(f"EXPLAIN ANALYZE (FORMAT JSON) {sql}") for sql, _ in workload.queries.values()]
        plans = [json.loads(answer.rows[0][0]) for answer in answers if answer.rows]
        roots = [fragment["root"] for plan in plans for fragment in plan["fragments"]]
        errors = sorted(error for root in roots for error in _join_errors(root))
        if not errors:
            print("no join ran")
            return
        planning, execution = (
            sum(plan[key] for plan in plans) for key in ("planningMillis", "executionMillis")
        )
        close = sum(error < 1.5 for error in errors) / len(errors)  # noqa: PLR2004
        print(
            f"{name:12}{len(errors):8}{statistics.median(errors):9.2f}{errors[len(errors) * 9 // 10]:9.2f}"
            f"{close:12.0%}{planning:10.0f}{execution:11.0f}"
        )
