"""Re-planning and early aggregation change no answer, and step in where they should."""

import random
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import Server, serve, write_table

from differential.outcomes import Endpoint, Outcome, Verdict, judge

TABLES = 5
FORCED = {"forced_replanning_enabled": "true"}
MODES = [
    {},
    FORCED,
    FORCED | {"estimate_error_seed": "1"},
    FORCED | {"estimate_error_seed": "2", "enable_dynamic_filtering": "false"},
    FORCED | {"estimate_error_seed": "3", "optional_rules_enabled": "false"},
]

type Row = tuple[int | None, int | None, str | None, int | None]


def random_rows(chance: random.Random) -> list[Row]:
    def number(below: int) -> int | None:
        return None if chance.random() < 0.1 else chance.randrange(below)

    return [
        (number(6), number(12), chance.choice(["p", "q", "r", None]), number(100))
        for _ in range(chance.choice([3, 10, 30]))
    ]


def random_from(chance: random.Random, count: int) -> str:
    text = f"t{chance.randrange(TABLES)} r0"
    for i in range(1, count):
        conditions = []
        for _ in range(chance.choice([1, 1, 1, 2])):
            own, other = chance.choice([("a", "a"), ("a", "b"), ("b", "a"), ("b", "b"), ("s", "s")])
            conditions.append(f"r{i}.{own} = r{chance.randrange(i)}.{other}")
        if chance.random() < 0.2:
            conditions.append(f"r{i}.v < r{chance.randrange(i)}.v + 30")
        kind = chance.choice(["JOIN"] * 6 + ["LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        text += f" {kind} t{chance.randrange(TABLES)} r{i} ON {' AND '.join(conditions)}"
    return text


def random_query(chance: random.Random) -> str:
    count = chance.randint(2, 5)

    def column(names: str) -> str:
        return f"r{chance.randrange(count)}.{chance.choice(names)}"

    def call() -> str:
        value = chance.choice([column("av"), f"coalesce({column('v')}, 7)", f"{column('v')} + {column('a')}"])
        text = chance.choice(["count(*)", f"count({column('sv')})", f"min({column('sv')})"])
        text = chance.choice([text, f"{chance.choice(['sum', 'sum', 'avg', 'max'])}({value})"])
        return text + (f" FILTER (WHERE {column('v')} > 40)" if chance.random() < 0.25 else "")

    exists = f"EXISTS (SELECT 1 FROM t{chance.randrange(TABLES)} e WHERE e.b = {column('b')})"
    where = chance.choice(["1 = 1", "1 = 1", f"{column('v')} > 20", exists, f"NOT {exists}"])
    keys = sorted({column("abs") for _ in range(chance.choice([0, 0, 1, 2]))})
    items = keys + [call() for _ in range(chance.randint(0 if keys else 1, 3))]
    grouping = f" GROUP BY {', '.join(keys)}" if keys else ""
    return f"SELECT {', '.join(items)} FROM {random_from(chance, count)} WHERE {where}{grouping}"


def test_random_joins_give_the_rows_of_sqlite_in_every_mode() -> None:
    chance = random.Random(4)
    oracle = sqlite3.connect(":memory:")
    with serve() as server:
        for table in range(TABLES):
            rows = ", ".join(map(repr, random_rows(chance))).replace("None", "NULL")
            for run in (oracle.execute, server.rows):
                name = f"memory.default.t{table}" if run == server.rows else f"t{table}"
                run(f"CREATE TABLE {name} (a integer, b integer, s varchar, v bigint)")
                run(f"INSERT INTO {name} VALUES {rows}")
        endpoints = [Endpoint(f"http://127.0.0.1:{server.port}", mode) for mode in MODES]
        for _ in range(200):
            sql = random_query(chance)
            expected = [list(row) for row in oracle.execute(sql)]
            for mode, endpoint in zip(MODES, endpoints, strict=True):
                outcome = endpoint.run(sql.replace(" t", " memory.default.t"))
                assert judge(outcome, Outcome(outcome.types, expected)) == Verdict.AGREED, (
                    sql,
                    mode,
                    outcome,
                )


@pytest.fixture(scope="module")
def numbers(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    folder: Path = tmp_path_factory.mktemp("numbers")
    write_table(folder / "small.parquet", id=list(range(60_000)))
    write_table(folder / "large.parquet", id=list(range(400_000)))
    with serve("--data", folder) as server:
        yield server


# No estimate can see through this. It is `id`.
OPAQUE = "(id + CAST(floor(rand()) AS bigint))"


def replans(server: Server, sql: str, expected: list[list[int]]) -> str:
    cursor = server.cursor(session_properties={"learning_enabled": "false"})
    assert cursor.execute(sql).fetchall() == expected
    report = cursor.execute(f"EXPLAIN ANALYZE {sql}").fetchall()[0][0]
    return "\n".join(line for line in report.splitlines() if "Re-planned" in line)


def test_a_join_that_explodes_is_stopped_and_its_inputs_grouped(numbers: Server) -> None:
    side = f"(SELECT IF({OPAQUE} < 6000, 0, id) AS k FROM hive.default.small)"
    sql = f"SELECT count(*) FROM {side} a, {side} b, {side} c WHERE a.k = b.k AND b.k = c.k"
    reasons = replans(numbers, sql, [[6000**3 + 54_000]])
    assert "A join was stopped" in reasons
    assert "grouped before its joins" in reasons


def test_a_stage_of_a_surprising_size_has_the_rest_planned_again(numbers: Server) -> None:
    few = f"(SELECT id FROM hive.default.small WHERE {OPAQUE} < 1500)"
    large = "hive.default.large"
    sql = f"SELECT count(*) FROM {few} a JOIN {large} b USING (id) JOIN {large} c USING (id)"
    assert "gave 1500 rows where" in replans(numbers, sql, [[1500]])


def test_a_build_side_that_outgrows_the_other_side_is_stopped(numbers: Server) -> None:
    always = " AND ".join(f"{OPAQUE} > {-n}" for n in range(1, 8))
    large = f"(SELECT id FROM hive.default.large WHERE {always})"
    sql = f"SELECT count(*) FROM hive.default.small JOIN {large} USING (id)"
    assert "A build side was stopped" in replans(numbers, sql, [[60_000]])


def test_a_stage_of_the_expected_size_changes_nothing(numbers: Server) -> None:
    sql = "SELECT count(*) FROM hive.default.large a JOIN hive.default.small b USING (id) WHERE id < 30000"
    assert replans(numbers, sql, [[30_000]]) == ""
