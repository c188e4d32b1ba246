"""Holds the layout advice against what applying it saves, and times it on a long log.

The logs are generated: dashboards, look-ups and joins over TPC-H tables whose rows have been shuffled.
"""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

type Json = dict[str, Any]
type Template = Callable[[random.Random], str]

RUBATO = os.environ.get("RUBATO", str(Path(__file__).parents[1] / "build/bin/rubato"))
UNCACHED = [f"--session={name}_enabled=false" for name in ("result_cache", "data_cache", "learning")]
MODES = ["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"]
PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]
SHUFFLED = "from_big_endian_64(xxhash64(to_utf8(comment || CAST(orderkey AS varchar))))"
# The goals.
LEAST_SAVING = 0.5
GREATEST_ERROR = 0.2
LONG_LOG = 500_000
LONG_LOG_SECONDS = 300


def _days(column: str, rng: random.Random, most: int) -> str:
    first = date(1992, 1, 1) + timedelta(rng.randrange(2400))
    return f"{column} BETWEEN DATE '{first}' AND DATE '{first + timedelta(rng.randrange(most))}'"


def _revenue(rng: random.Random) -> str:
    return (
        f"SELECT sum(extendedprice * discount) FROM lineitem WHERE {_days('shipdate', rng, 180)} "
        f"AND quantity < {rng.randint(10, 40)}"
    )


def _by_flag(rng: random.Random) -> str:
    return (
        "SELECT returnflag, linestatus, count(*), sum(extendedprice), avg(tax) FROM lineitem "
        f"WHERE {_days('shipdate', rng, 60)} GROUP BY 1, 2"
    )


def _supplier(rng: random.Random) -> str:
    return f"SELECT sum(extendedprice), max(orderkey) FROM lineitem WHERE suppkey = {rng.randint(1, 900)}"


def _parts(rng: random.Random) -> str:
    parts = ", ".join(str(rng.randint(1, 18_000)) for _ in range(rng.randint(1, 3)))
    return f"SELECT orderkey, extendedprice, comment FROM lineitem WHERE partkey IN ({parts})"


def _mode(rng: random.Random) -> str:
    return (
        "SELECT shipinstruct, sum(extendedprice), max(partkey) FROM lineitem "
        f"WHERE shipmode = '{rng.choice(MODES)}' AND discount > 0.0{rng.randint(1, 8)} GROUP BY 1"
    )


def _joined(rng: random.Random) -> str:
    return (
        "SELECT o.clerk, sum(l.extendedprice) FROM lineitem l JOIN orders o USING (orderkey) "
        f"WHERE {_days('l.shipdate', rng, 90)} AND o.orderpriority = '{rng.choice(PRIORITIES)}' "
        "GROUP BY 1 ORDER BY 2 DESC LIMIT 5"
    )


def _customer(rng: random.Random) -> str:
    return f"SELECT orderdate, totalprice, comment FROM orders WHERE custkey = {3 * rng.randint(1, 4000) + 1}"


def _whole(rng: random.Random) -> str:
    return (
        f"SELECT linenumber, max({rng.choice(['extendedprice', 'partkey', 'tax'])}) FROM lineitem GROUP BY 1"
    )


# Each template with its weight.
LOGS: dict[str, dict[Template, int]] = {
    "dashboards": {_revenue: 8, _by_flag: 8, _supplier: 1, _mode: 1, _whole: 1},
    "suppliers": {_supplier: 16, _revenue: 1, _parts: 1, _whole: 1},
    "parts": {_parts: 16, _by_flag: 1, _customer: 4},
    "modes": {_mode: 16, _revenue: 1, _supplier: 1},
    "joins": {_joined: 8, _revenue: 6, _customer: 4, _whole: 1},
}


def generate(templates: dict[Template, int], seed: int, count: int) -> Iterator[str]:
    rng = random.Random(seed)
    for template in rng.choices(list(templates), list(templates.values()), k=count):
        yield template(rng)


@dataclass(frozen=True)
class Warehouse:
    """A --data folder, with a state folder and logs beside it."""

    root: Path

    def command(self, *words: str) -> list[str]:
        (self.root / "data").mkdir(exist_ok=True)
        return [RUBATO, *words, f"--data={self.root / 'data'}", f"--state={self.root / 'state'}"]

    def run(self, statements: Iterable[str]) -> str:
        command = [*self.command(), *UNCACHED, "--output-format=JSON"]
        script = ";\n".join(statements)
        return subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True, check=True).stdout

    def load(self, schema: str, file_format: str, tables: Iterable[str] = ("lineitem", "orders")) -> None:
        self.run(
            f"CREATE TABLE {table} WITH (format = '{file_format}') AS SELECT * FROM ("
            f'SELECT * FROM tpch."{schema}".{table} ORDER BY {SHUFFLED} LIMIT {2**31 - 1})'
            for table in tables
        )

    def write_log(self, queries: Iterable[str]) -> Path:
        with (self.root / "log.sql").open("w") as log:
            log.writelines(f"{sql};\n" for sql in queries)
        return self.root / "log.sql"

    def advise(self, queries: Iterable[str]) -> Json:
        command = self.command("advise", f"--log={self.write_log(queries)}", "--output-format=JSON")
        report: Json = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        return report

    def bytes_read(self, queries: Iterable[str]) -> int:
        rows = self.run(f"EXPLAIN ANALYZE (FORMAT JSON) {sql}" for sql in queries).splitlines()
        return sum(json.loads(json.loads(row)["Query Plan"])["physicalInputBytes"] for row in rows)


@dataclass(frozen=True)
class Outcome:
    advice: str
    before: int
    after: int
    predicted_before: int
    predicted_saving: int

    @property
    def saving(self) -> float:
        return 1 - self.after / self.before

    @property
    def error(self) -> float:
        """Of the predicted bytes saved."""
        return self.predicted_saving / (self.before - self.after) - 1

    @property
    def meets_goals(self) -> bool:
        return self.saving >= LEAST_SAVING and abs(self.error) <= GREATEST_ERROR


def try_advice(warehouse: Warehouse, queries: list[str]) -> Outcome:
    """Applies the top advice alone, measures the whole log before and after, and puts the table back."""
    tables = warehouse.advise(queries)["tables"]
    advice, name = tables[0]["advice"], tables[0]["table"]
    before = warehouse.bytes_read(queries)
    warehouse.run(advice["sql"])
    after = warehouse.bytes_read(queries)
    warehouse.run([f"DROP TABLE {name}", f"ALTER TABLE {name}_old RENAME TO {name}"])
    predicted = sum(table["bytesReadPerWeek"] for table in tables)
    title = f"{advice['kind']} by {advice['column']}"
    return Outcome(title, before, after, predicted, advice["bytesSavedPerWeek"])


def _time_long_log(warehouse: Warehouse) -> bool:
    templates = {template: 1 for log in LOGS.values() for template in log}
    log = warehouse.write_log(generate(templates, 1, LONG_LOG))
    start = time.perf_counter()
    with subprocess.Popen(warehouse.command("advise", f"--log={log}"), stdout=subprocess.PIPE) as process:
        assert process.stdout
        summary = process.stdout.read().decode().partition("\n")[0]
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    used = usage.ru_utime + usage.ru_stime
    print(f"{summary}\n{seconds:.1f} s, {used:.1f} CPU s, {usage.ru_maxrss >> 10} MiB", flush=True)
    return status == 0 and seconds < LONG_LOG_SECONDS


def measure_advice(schema: str, formats: list[str], names: list[str], seeds: range) -> bool:
    """`names` are those of LOGS, and "long". Says whether every goal was met."""
    all_well = True
    for file_format in formats:
        with tempfile.TemporaryDirectory() as scratch:
            warehouse = Warehouse(Path(scratch))
            warehouse.load(schema, file_format.upper())
            print(f"\nadvice on shuffled {schema} in {file_format}, MB read as measured (and predicted)")
            for name, seed in ((name, seed) for name in names if name in LOGS for seed in seeds):
                it = try_advice(warehouse, list(generate(LOGS[name], seed, 40)))
                print(
                    f"{name:11}{seed:2} {it.advice:22} before {it.before / 1e6:5.0f} "
                    f"({it.predicted_before / 1e6:5.0f}), after {it.after / 1e6:5.0f} "
                    f"({(it.predicted_before - it.predicted_saving) / 1e6:5.0f}), "
                    f"saved {it.saving:4.0%}, off by {it.error:+4.0%}",
                    flush=True,
                )
                all_well &= it.meets_goals
            if "long" in names:
                all_well &= _time_long_log(warehouse)
    return all_well
