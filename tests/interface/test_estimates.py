"""Estimates on files that nobody has analyzed: samples, sketches, and the join orders that they lead to."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet
import pytest
from harness import Server, serve, write_table

EVENTS = 100_000
LARGE = 1_200_000


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    folder = tmp_path_factory.mktemp("estimates")
    chance = random.Random(1)
    cities = [chance.randrange(50) for _ in range(EVENTS)]
    for suffix in ("parquet", "orc"):
        write_table(
            folder / f"events_{suffix}.{suffix}",
            city=[f"city {city}" for city in cities],
            country=[f"country {city // 10}" for city in cities],
            # A few users do most things.
            who=[int(20_000 * chance.random() ** 6) for _ in range(EVENTS)],
            day=[36_000 + chance.randrange(1_500) for _ in range(EVENTS)],
            amount=[int(chance.expovariate(0.01)) for _ in range(EVENTS)],
        )
    write_table(folder / "calendar.parquet", day=range(73_000), year=[day // 365 for day in range(73_000)])
    write_table(folder / "cities.parquet", city=[f"city {n}" for n in range(50)], size=range(50))
    lines = {"invoice": [n // 4 * 7 for n in range(LARGE)], "kind": [n * 7 % 10 for n in range(LARGE)]}
    pyarrow.parquet.write_table(
        pa.table(lines), folder / "lines.parquet", row_group_size=50_000, use_dictionary=False
    )
    buyers = [chance.randrange(10**6) for _ in range(LARGE // 40)]
    sales = {"buyer": [buyers[n // 20] for n in range(LARGE // 2)]}
    pyarrow.parquet.write_table(pa.table(sales), folder / "sales.parquet", row_group_size=30_000)
    with serve("--data", folder) as running:
        yield running


def rows_of(server: Server, sql: str, **properties: str) -> list[list[Any]]:
    cursor = server.cursor(session_properties={"learning_enabled": "false"} | properties)
    return list(cursor.execute(sql).fetchall())


def estimate(server: Server, source: str, **properties: str) -> float:
    return float(rows_of(server, f"SHOW STATS FOR (SELECT 1 FROM {source})", **properties)[-1][4])


def error(server: Server, source: str, **properties: str) -> float:
    ratio: float = (
        estimate(server, source, **properties) / rows_of(server, f"SELECT count(*) FROM {source}")[0][0]
    )
    return max(ratio, 1 / ratio)


@pytest.mark.parametrize("suffix", ["parquet", "orc"])
@pytest.mark.parametrize(
    "source",
    [
        "{0} WHERE city IN ('city 7', 'city 8') AND country = 'country 0' AND country LIKE '%0'",
        "{0} WHERE amount > 300",
        "{0} WHERE city LIKE '%ty 1%' AND country IN ('country 1')",
        "{0} a JOIN {0} b ON a.who = b.who AND a.amount > 400 AND b.amount < 50",
        "{0} e JOIN calendar c ON e.day = c.day WHERE c.year = 100",
        "(SELECT DISTINCT city, country FROM {0})",
        "(SELECT DISTINCT day / 365 FROM {0})",
    ],
)
def test_a_sample_sees_what_footers_miss(server: Server, source: str, suffix: str) -> None:
    source = source.format(f"events_{suffix}")
    assert error(server, source) < 2
    assert error(server, source, sampled_estimates_enabled="false") > 3


@pytest.mark.parametrize(
    "source",
    [
        "lines WHERE invoice < 50000",
        "lines WHERE kind = 3",
        "(SELECT DISTINCT invoice FROM lines)",
        "(SELECT DISTINCT buyer FROM sales)",
        "lines a JOIN lines b ON a.invoice = b.invoice",
    ],
)
def test_windows_of_a_large_sorted_table_do_not_mislead(server: Server, source: str) -> None:
    assert error(server, source) < 2


def test_a_filter_that_fails_on_sampled_rows_fails_no_query(server: Server) -> None:
    sql = """SELECT count(*) FROM cities a JOIN cities b ON a.city = b.city
             WHERE a.size <> 0 AND 100 / a.size > 20"""
    assert rows_of(server, sql) == [[4]]


def test_wrong_estimates_are_seeded_and_change_no_answer(server: Server) -> None:
    sql = """SELECT count(*), sum(amount) FROM events_parquet e, calendar c, cities t
             WHERE e.day = c.day AND e.city = t.city AND c.year = 100 AND t.size < 9"""
    plans = [rows_of(server, f"EXPLAIN {sql}", estimate_error_seed=seed) for seed in "0112"]
    assert plans[1] == plans[2]
    assert plans[0] != plans[1] != plans[3]
    assert len({str(rows_of(server, sql, estimate_error_seed=str(seed))) for seed in range(8)}) == 1


def test_a_changed_table_is_sampled_anew(tmp_path: Path) -> None:
    with serve("--data", tmp_path) as server:
        for ones in (10, 900):
            write_table(tmp_path / "t.parquet", n=[1] * ones + [2] * (1000 - ones))
            assert estimate(server, "t WHERE n = 1") == ones


def test_damage_that_only_the_sample_meets_fails_no_query(tmp_path: Path) -> None:
    write_table(tmp_path / "t/part=1/a.parquet", n=range(100))
    damaged = write_table(tmp_path / "t/part=2/a.parquet", n=range(100))
    content = damaged.read_bytes()
    damaged.write_bytes(content[:4] + b"\xff" * 200 + content[204:])
    with serve("--data", tmp_path) as server:
        sql = "SELECT count(*) FROM t a JOIN t b ON a.n = b.n WHERE a.part = {0} AND b.part = {0}"
        assert rows_of(server, sql.format(1)) == [[100]]
        with pytest.raises(Exception, match=re.escape("a.parquet")):
            rows_of(server, sql.format(2))


@pytest.mark.parametrize(
    "statements",
    [["ANALYZE t"], ["SELECT count(*) FROM t LEFT JOIN (VALUES 1, 1) v(m) ON n = m"] * 2],
)
def test_a_full_scan_counts_the_values_that_a_sample_cannot(tmp_path: Path, statements: list[str]) -> None:
    # Common values hide a long tail of rare ones.
    write_table(tmp_path / "t.orc", n=[n * 1000 if n % 10 == 0 else n % 997 for n in range(200_000)])
    with serve("--data", tmp_path) as server:
        for sql in statements:
            rows_of(server, sql)
        assert rows_of(server, "SHOW STATS FOR t")[0][2] == pytest.approx(21_000, rel=0.1)
