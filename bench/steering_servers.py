"""Steers a TPC suite on Rubato, or through the gateway on a Trino or Presto without statistics."""

import argparse
import http.client
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from catalogs import properties_text
from harness import Server, serve, write_etc
from presto_server import Presto, running_presto
from trino_server import running_trino

from bench.answers import difference
from bench.places import CACHE
from bench.replay import Query, Run, declare_tables, lab_folder, run, suite_queries

ON_CLUSTER = ["--session", "route=cluster"]
NO_STEERING = {"steering.enabled": "false"}
LIMIT_SECONDS = 600
JAVA_OPTIONS = [
    "-Xmx9G",
    "-XX:+UseG1GC",
    "-XX:ReservedCodeCacheSize=512M",
    "-Djdk.attach.allowAttachSelf=true",
]
# Nothing in the gateway has ended for this long, so idle time has nothing left to try.
QUIET_SECONDS = 20


def run_pass(port: int, queries: list[Query]) -> list[Run]:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        return [run(connection, query, LIMIT_SECONDS, []) for query in queries]


@dataclass(frozen=True)
class Contest:
    queries: list[Query]
    # The port at which they run without steering.
    alone: int
    steered: Server


@contextmanager
def configured(files: dict[str, dict[str, str]], *options: str | Path) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        etc = write_etc(Path(folder, "etc"), {name: properties_text(text) for name, text in files.items()})
        with serve("--etc", etc, "--state", Path(folder, "state"), *options) as server:
            yield server


def steering(arguments: argparse.Namespace) -> dict[str, str]:
    return {"steering.enabled": "true", "steering.mode": "idle" if arguments.idle else "online"}


@contextmanager
def on_trino(arguments: argparse.Namespace) -> Iterator[Contest]:
    """TPC-DS at scale 1, in ORC files."""
    data = lab_folder(arguments.lab, "tpcds", 1)
    with running_trino(JAVA_OPTIONS) as trino:
        declare_tables(trino, "tpcds1", data)
        files = {"config.properties": steering(arguments)}
        if not arguments.no_files:
            files["config.properties"]["routing.local-catalogs"] = "hive"
            files["catalog/hive.properties"] = trino.hive_properties
        with configured(files, "--cluster", trino.url, *ON_CLUSTER) as gateway:
            yield Contest(
                suite_queries(arguments.lab, "tpcds", "tpcds1", arguments.queries), trino.port, gateway
            )


def copy_tpch(presto: Presto, source: str) -> None:
    """With the standard's names and its decimals, whose sums do not depend on the plan."""
    for (table,) in presto.rows(f"SHOW TABLES FROM {source}"):
        prefix = "ps" if table == "partsupp" else table[0]
        columns = ", ".join(
            f"CAST({name} AS {'decimal(12, 2)' if kind == 'double' else kind}) {prefix}_{name}"
            for name, kind, *_ in presto.rows(f"DESCRIBE {source}.{table}")
        )
        rows = f"{source}.{table}" + (" WHERE orderkey <= 600000" if table in ("orders", "lineitem") else "")
        presto.rows(f"CREATE TABLE memory.default.{table} AS SELECT {columns} FROM {rows}")


def tpch_queries(arguments: argparse.Namespace, catalog: str) -> list[Query]:
    queries = suite_queries(arguments.lab, "tpch", "default", arguments.queries)
    return [replace(query, catalog=catalog) for query in queries]


@contextmanager
def on_presto(arguments: argparse.Namespace) -> Iterator[Contest]:
    """TPC-H at scale 1 with a tenth of the orders, in memory.

    The unsteered runs also pass a gateway, which translates the headers.
    """
    lab_folder(arguments.lab, "tpch", 1)
    with running_presto() as presto:
        copy_tpch(presto, "tpch.sf1")
        options = ["--cluster", presto.url, *ON_CLUSTER]
        with (
            configured({"config.properties": NO_STEERING}, *options) as alone,
            configured({"config.properties": steering(arguments)}, *options) as gateway,
        ):
            yield Contest(tpch_queries(arguments, "memory"), alone.port, gateway)


@contextmanager
def on_rubato(arguments: argparse.Namespace) -> Iterator[Contest]:
    """TPC-H at scale 10, in ORC files."""
    options: list[str | Path] = ["--data", lab_folder(arguments.lab, "tpch", 10)]
    options += ["--session", "data_cache_enabled=false"]
    with (
        configured({"config.properties": NO_STEERING}, *options) as alone,
        configured({"config.properties": steering(arguments)}, *options) as steered,
    ):
        yield Contest(tpch_queries(arguments, "hive"), alone.port, steered)


TARGETS = {"trino": on_trino, "presto": on_presto, "rubato": on_rubato}


def own_table(server: Server, sql: str) -> list[list[object]]:
    cursor = server.cursor(session_properties={"route": "auto"})
    return list(cursor.execute(sql).fetchall())


def await_exploring(server: Server, longest: float) -> None:
    start, before = time.monotonic(), None
    while time.monotonic() - start < longest:
        time.sleep(QUIET_SECONDS)
        now = own_table(server, "SELECT sum(plans), sum(tried_plans) FROM system.rubato.steering_templates")
        if now == before:
            break
        before = now
    print(f"explored for {time.monotonic() - start:.0f} s", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench steering-servers", description=__doc__)
    add = parser.add_argument
    add("target", choices=TARGETS)
    add("--queries", default="all", help="such as 3,7")
    add("--passes", type=int, default=20)
    add("--baseline", type=int, default=2, help="passes without steering, after one to warm it up")
    add(
        "--idle",
        type=float,
        default=0,
        help="explore for up to so many seconds after the second pass, not online",
    )
    add(
        "--no-files",
        action="store_true",
        help="for Trino, without a local catalog: sizes come from the cluster",
    )
    add("--lab", type=Path, default=CACHE / "lab", help="folder of generated data and queries")
    add("--save", type=Path, help="write each run's time and the gateway's decisions to this file")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    with TARGETS[arguments.target](arguments) as contest:
        queries, server = contest.queries, contest.steered
        answers = run_pass(contest.alone, queries)
        alone = [run_pass(contest.alone, queries) for _ in range(arguments.baseline)] or [answers]
        defaults = [statistics.mean(each.seconds for each in runs) for runs in zip(*alone, strict=True)]
        print(f"Without steering: {sum(defaults):.1f} s", flush=True)
        passes: list[list[float]] = []
        differing: set[str] = set()
        for number in range(1, arguments.passes + 1):
            runs = run_pass(server.port, queries)
            passes.append([each.seconds for each in runs])
            gains = [default / each.seconds for default, each in zip(defaults, runs, strict=True)]
            for query, ours, theirs in zip(queries, runs, answers, strict=True):
                if difference(query.sql, ours.rows or [], theirs.rows or []):
                    differing.add(query.name)
            print(
                f"pass {number}: {sum(passes[-1]):.1f} s, {sum(defaults) / sum(passes[-1]):.2f}x in total,"
                f" {statistics.geometric_mean(gains):.2f}x by geometric mean,"
                f" worst run {1 / min(gains):.2f}x",
                flush=True,
            )
            if arguments.save:
                columns = "template, purpose, arm, outcome, seconds, cut_off_seconds, default_seconds"
                decisions = own_table(
                    server, f"SELECT {columns} FROM system.rubato.steering_decisions ORDER BY ended"
                )
                arguments.save.write_text(
                    json.dumps({"defaults": defaults, "passes": passes, "decisions": decisions})
                )
            if arguments.idle and number == 2:
                await_exploring(server, arguments.idle)
        # A JVM and the machine both drift over such a time.
        again = [each.seconds for each in run_pass(contest.alone, queries)]
    gains = [default / seconds for default, seconds in zip(again, passes[-1], strict=True)]
    print(
        f"Without steering, again: {sum(again):.1f} s; the last pass is"
        f" {sum(again) / sum(passes[-1]):.2f}x that in total,"
        f" and {statistics.geometric_mean(gains):.2f}x by geometric mean"
    )
    totals = enumerate(accumulate(map(sum, passes)), 1)
    print(f"worst total so far: {max(total / count for count, total in totals) / sum(defaults):.3f}x")
    print(f"answers that differ: {', '.join(sorted(differing)) or 'none'}")
    return int(bool(differing))


if __name__ == "__main__":
    sys.exit(main())
