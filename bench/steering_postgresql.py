"""Steers the real join workloads on a PostgreSQL that it starts, and compares with a sweep of all arms."""

import argparse
import io
import json
import math
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from database_servers import PASSWORD, USER, Postgres, running_postgres
from harness import RUBATO
from servers import HOST

from bench.places import ROOT
from bench.steering import Json, replay

# The columns that tell the copies of a data set apart. Each gets an index.
TEXT_KEYS = {"playerid", "teamid", "franchid", "schoolid", "park_key", "team_key"}
TEXT_KEYS |= {"teamidretro", "teamidwinner", "teamidloser"}
NUMBER_KEYS = {"id", "userid", "owneruserid", "lasteditoruserid", "postid", "relatedpostid", "excerptpostid"}
NEVER = 1e6


@dataclass
class Table:
    name: str
    schema: pa.Schema
    rows: int

    @property
    def keys(self) -> list[str]:
        return [name for name in self.schema.names if name in TEXT_KEYS | NUMBER_KEYS]


def psql(postgres: Postgres, script: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(postgres.psql(), input=script, capture_output=True, text=True, env={})


def execute(postgres: Postgres, script: str) -> None:
    done = psql(postgres, script)
    assert done.returncode == 0, done.stderr


def type_name(kind: pa.DataType) -> str:
    if pa.types.is_integer(kind):
        return "bigint"
    if pa.types.is_floating(kind):
        return "double precision"
    return "timestamp" if pa.types.is_temporal(kind) else "boolean" if pa.types.is_boolean(kind) else "text"


def load(postgres: Postgres, folder: Path) -> Table:
    """Leaves the rows in the schema `seed`, and an empty table for their copies."""
    rows = pa.concat_tables(pq.read_table(file) for file in sorted(folder.glob("*.parquet")))
    table = Table(folder.name, rows.schema, rows.num_rows)
    columns = ", ".join(f'"{field.name}" {type_name(field.type)}' for field in rows.schema)
    text = io.BytesIO()
    pyarrow.csv.write_csv(rows, text, pyarrow.csv.WriteOptions(include_header=False))
    execute(
        postgres,
        f"CREATE UNLOGGED TABLE seed.{table.name} ({columns});"
        f"CREATE UNLOGGED TABLE {table.name} ({columns});\n"
        f"COPY seed.{table.name} FROM STDIN (FORMAT csv);\n{text.getvalue().decode()}\\.\n",
    )
    return table


def add_copies(postgres: Postgres, table: Table, first: int, last: int) -> None:
    def value(name: str) -> str:
        if name in TEXT_KEYS:
            return f"{name} || '#' || copy"
        return f"{name} + 1000000 * copy" if name in NUMBER_KEYS else f'"{name}"'

    values = ", ".join(map(value, table.schema.names))
    source = f"generate_series({first}, {last}) copy, seed.{table.name}"
    indexes = (
        f"CREATE INDEX IF NOT EXISTS {table.name}_{key} ON {table.name} ({key});" for key in table.keys
    )
    execute(postgres, f"INSERT INTO {table.name} SELECT {values} FROM {source}; {''.join(indexes)}")
    execute(postgres, f"VACUUM ANALYZE {table.name}")


def split(postgres: Postgres, table: Table) -> None:
    """Into two tables, behind a view of its name."""
    halves = [f"{table.name}_{half}" for half in (0, 1)]
    for half, name in enumerate(halves):
        rows = f"SELECT * FROM {table.name} WHERE (ctid::text::point)[0]::bigint % 2 = {half}"
        execute(postgres, f"CREATE UNLOGGED TABLE {name} AS {rows}; VACUUM ANALYZE {name}")
        execute(postgres, "".join(f"CREATE INDEX ON {name} ({key});" for key in table.keys))
    union = " UNION ALL ".join(f"TABLE {name}" for name in halves)
    execute(postgres, f"DROP TABLE {table.name}; CREATE VIEW {table.name} AS {union}")


def name_of(query: Path) -> str:
    return f"{query.parents[1].name}/{query.stem}"


@dataclass
class Bench:
    postgres: Postgres
    queries: list[Path]

    def steer(self, state: str | None, *options: str) -> Json:
        """Without a state folder, it starts from nothing."""
        url = f"postgresql://{USER}:{PASSWORD}@{HOST}:{self.postgres.port}/postgres"
        command: list[str | Path] = [RUBATO, "steer", "--output-format", "JSON", *options, *self.queries]
        command += ["--target", f"{url}?sslmode=disable&options=-csearch_path%3Dshop"]
        report: Json = json.loads(
            subprocess.check_output(command + (["--state", state] if state else []), env={})
        )
        return report

    def timed(self, query: Path, arm: str = "default", limit: float = 0) -> tuple[float, str]:
        """The seconds and the rows, by psql."""
        settings = "" if arm == "default" else "".join(f"SET {each};" for each in arm.split(", "))
        settings += f"SET statement_timeout = {round(limit * 1000)};"
        done = psql(self.postgres, f"{settings}\n\\timing on\n{query.read_text()}")
        if done.returncode != 0:
            assert "statement timeout" in done.stderr, done.stderr
            return NEVER, ""
        rows, _, time = done.stdout.rpartition("Time: ")
        return float(time.split()[0]) / 1000, rows

    def default_seconds(self) -> float:
        return sum(self.timed(query)[0] for query in self.queries)

    def sweep(self) -> list[Json]:
        """Times every plan that `rubato steer` finds, up to the default's time."""
        measured = []
        for query, found in zip(self.queries, self.steer(None)["queries"], strict=True):
            default, answer = min(self.timed(query) for _ in range(2))
            plans: list[Json] = []
            for plan in found["plans"]:
                seconds, rows = self.timed(query, plan["arm"], default) if plans else (default, answer)
                assert seconds == NEVER or rows == answer, f"{query} has another answer under {plan['arm']}"
                plans.append({"seconds": seconds, "arms": plan["armIds"], "nodes": plan.get("nodes", [])})
            measured.append({"name": name_of(query), "plans": plans})
        return measured


def sweep_of(bench: Bench, longest: float, kept: Path | None) -> list[Json]:
    """Leaves the bench only the queries that were swept."""
    if kept and kept.exists():
        measured: list[Json] = json.loads(kept.read_text())
        names = {query["name"] for query in measured}
        bench.queries = [query for query in bench.queries if name_of(query) in names]
        return measured
    bench.queries = [query for query in bench.queries if bench.timed(query, limit=longest)[0] < NEVER]
    measured = bench.sweep()
    if kept:
        kept.write_text(json.dumps(measured))
    return measured


def share_of_gain(seconds: float, default: float, best: float) -> float:
    return (default - seconds) / (default - best) if best < default else math.nan


def report_passes(report: Json, default: float, best: float) -> None:
    times = [point["seconds"] for point in report["curve"]]
    print("passes, against the default:", *(f"{seconds / default:.2f}" for seconds in times))
    print("their worst runs:", *(f"{point['worstRun']:.2f}" for point in report["curve"]))
    for number in (10, 20):
        if number <= len(times):
            share = share_of_gain(times[number - 1], default, best)
            print(f"pass {number}: {default / times[number - 1]:.2f}x, {share:.0%} of the sweep's gain")
    worst_total = max(total / default / count for count, total in enumerate(accumulate(times), 1))
    worst_run = max(point["worstRun"] for point in report["curve"])
    print(f"worst total {worst_total:.3f}x, worst run {worst_run:.2f}x", flush=True)


def compare_on_unseen(measured: list[Json], plan_seconds: float) -> None:
    """Replays the sweep with a third of the templates kept back for ten passes, each third in turn."""
    folds, known_passes, new_passes = 3, 10, 6
    templates = sorted({re.sub("[a-z]$", "", query["name"]) for query in measured})
    folds = min(folds, len(templates))
    job = {"hints": json.loads((ROOT / "src/steer/hints/postgresql.json").read_text())}
    job |= {
        "plan_seconds": plan_seconds,
        "passes": known_passes + new_passes,
        "held_out_until": known_passes + 1,
    }
    for uses_model in (False, True):
        default = best = spent = weight = 0.0
        for fold in range(folds):
            new = [query for query in measured if query["name"].startswith(tuple(templates[fold::folds]))]
            queries = [query for query in measured if query not in new] + new
            passes = replay(job | {"queries": queries, "held_out": len(new), "plan_model": uses_model})
            spent += sum(
                sum(p.seconds[len(queries) - len(new) :]) + p.background for p in passes[known_passes:]
            )
            default += new_passes * sum(query["plans"][0]["seconds"] for query in new)
            best += new_passes * sum(min(plan["seconds"] for plan in query["plans"]) for query in new)
            weight += passes[-1].model_weight / folds
        label = f"with the plan model (weight {weight:.2f})" if uses_model else "without the plan model"
        share = share_of_gain(spent, default, best)
        print(f"unseen templates, first {new_passes} passes: {share:.0%} of the possible gain {label}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench steering-postgresql", description=__doc__)
    add = parser.add_argument
    add("--workloads", type=Path, default=ROOT.parent / "shared/workloads", help="the folder that holds them")
    add("--only", default="lahman,stats5", help="the workloads to run")
    add("--queries", default="", help="a regular expression for the queries' names")
    add("--copies", type=int, default=8, help="disjoint copies of the data")
    add("--longest", type=float, default=20, help="leave out queries whose default takes more seconds")
    add("--passes", type=int, default=20)
    add(
        "--drift", choices=["growth", "split"], help="then grow the data tenfold, or split the largest tables"
    )
    add("--sweep", type=Path, help="keep the sweep, which takes long, in this file; if it exists, use that")
    arguments = parser.parse_args()
    folders = [arguments.workloads / name for name in arguments.only.split(",")]
    with running_postgres() as postgres, tempfile.TemporaryDirectory() as state:
        execute(postgres, "CREATE SCHEMA seed")
        tables = [
            load(postgres, table) for folder in folders for table in sorted((folder / "data").iterdir())
        ]
        for table in tables:
            add_copies(postgres, table, 1, arguments.copies)
        files = [file for folder in folders for file in sorted((folder / "queries").glob("*.sql"))]
        bench = Bench(postgres, [file for file in files if re.search(arguments.queries, file.stem)])
        measured = sweep_of(bench, arguments.longest, arguments.sweep)
        default = sum(query["plans"][0]["seconds"] for query in measured)
        best = sum(min(plan["seconds"] for plan in query["plans"]) for query in measured)
        print(f"{len(measured)} queries: {default:.2f} s by default, {best:.2f} s at best", flush=True)
        # Each ANALYZE draws other samples, and so may lead to other plans than a kept sweep met.
        before = bench.default_seconds()
        report = bench.steer(state, "--passes", str(arguments.passes))
        after = bench.default_seconds()
        print(f"the default takes {before:.2f} s before the passes, and {after:.2f} s after")
        report_passes(report, (before + after) / 2, best)
        explained = sum(len(plan["armIds"]) for query in report["queries"] for plan in query["plans"])
        compare_on_unseen(measured, report["planningSeconds"] / explained)
        if arguments.drift:
            for table in tables if arguments.drift == "growth" else []:
                add_copies(postgres, table, arguments.copies + 1, 10 * arguments.copies)
            for table in (
                sorted(tables, key=lambda each: -each.rows)[:8] if arguments.drift == "split" else []
            ):
                split(postgres, table)
            default = min(bench.default_seconds() for _ in range(2))
            curve = bench.steer(state, "--passes", "4")["curve"]
            print(
                f"passes after the {arguments.drift}:",
                *(f"{point['seconds'] / default:.2f}" for point in curve),
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
