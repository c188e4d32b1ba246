"""Aggregates that are kept partition by partition."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from cached import Client, caching, settle
from harness import write_etc, write_table
from lakes import metastore_lake

ROWS = 100
BY_DAY = "SELECT day, count(*), sum(v) FROM sales GROUP BY day"


@dataclass
class Shop:
    data: Path
    client: Client

    def add(self, day: int | None, table: str = "sales", file: str = "1") -> None:
        folder = "__HIVE_DEFAULT_PARTITION__" if day is None else f"2024-01-{day:02}"
        values = [n * (day or 0) % 17 + len(file) for n in range(ROWS)]
        write_table(
            self.data / table / f"day={folder}/{file}.parquet", v=values, k=[n % 3 for n in range(ROWS)]
        )
        settle(self.data)


@pytest.fixture(scope="module")
def running(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Shop]:
    data = tmp_path_factory.mktemp("data")
    with caching("--data", data) as client:
        yield Shop(data, client)


@pytest.fixture
def shop(running: Shop) -> Shop:
    for table in ["sales", "returns"]:
        shutil.rmtree(running.data / table, ignore_errors=True)
    write_table(running.data / "kinds.parquet", k=[0, 1], name=["a", "b"])
    for day in [1, 2, 3]:
        running.add(day)
    return running


@pytest.mark.parametrize(
    "sql",
    [
        BY_DAY,
        "SELECT k, day, count(DISTINCT v), max_by(v, v) FROM sales GROUP BY 1, 2",
        "SELECT day, sum(v) FROM sales GROUP BY day HAVING sum(v) > 0 ORDER BY 2 DESC, 1 LIMIT 2",
        "SELECT day, k, sum(v) FROM sales GROUP BY day, ROLLUP (k)",
        "SELECT day, sum(sum(v)) OVER (ORDER BY day) FROM sales GROUP BY day ORDER BY day",
    ],
)
def test_only_a_new_or_changed_day_is_read(shop: Shop, sql: str) -> None:
    shop.client.cached(sql)
    check_changes(shop, sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*), sum(v), avg(v), min(day), max(v) FILTER (WHERE k = 1) FROM sales",
        "SELECT k, avg(CAST(v AS decimal(9, 2))), count(v) FROM sales GROUP BY k ORDER BY k",
        "SELECT substr(CAST(day AS varchar), 1, 7), sum(v) FROM sales GROUP BY 1",
    ],
)
def test_other_groups_are_kept_by_day_once_the_query_comes_again(shop: Shop, sql: str) -> None:
    shop.client.cached(sql)
    shop.add(6)
    shop.client.cached(sql)
    check_changes(shop, sql)


def check_changes(shop: Shop, sql: str) -> None:
    for day, file, files in [(4, "1", 1), (None, "1", 1), (2, "22", 2), (5, "1", 1)]:
        shop.add(day, file=file)
        assert shop.client.expect("PARTIAL", sql).scanned <= (files + 0.5) * ROWS
        shop.client.expect("HIT", sql)
    shutil.rmtree(shop.data / "sales/day=2024-01-03")
    assert shop.client.expect("PARTIAL", sql).scanned < ROWS / 2


def test_a_window_of_days_slides(shop: Shop) -> None:
    recent = "CAST(day AS date) > DATE '2024-01-0{}' - INTERVAL '3' DAY"
    sql = f"SELECT day, sum(v) FROM sales WHERE {recent} GROUP BY day"
    shop.client.cached(sql.format(3))
    shop.add(4)
    answer = shop.client.expect("PARTIAL", sql.format(4))
    assert len(answer.rows) == 3
    assert ROWS <= answer.scanned < 2 * ROWS
    shop.client.expect("MISS", sql.format(4).replace("WHERE", "WHERE k = 1 AND"))


def test_a_condition_that_fails_for_a_kept_day_still_fails(shop: Shop) -> None:
    shop.client.cached(BY_DAY)
    failing = BY_DAY.replace("GROUP", "WHERE 1 / (day_of_month(CAST(day AS date)) - 2) < 5 GROUP")
    assert shop.client.ask(failing).error == "DIVISION_BY_ZERO"


def test_a_changed_dimension_changes_every_day(shop: Shop) -> None:
    sql = "SELECT day, name, sum(v) FROM sales JOIN kinds USING (k) GROUP BY day, name"
    shop.client.cached(sql)
    shop.add(4)
    shop.client.expect("PARTIAL", sql)
    write_table(shop.data / "kinds.parquet", k=[0, 2], name=["a", "c"])
    settle(shop.data)
    shop.client.cached(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM (SELECT day, sum(v) FROM sales GROUP BY 1) "
        "LEFT JOIN (SELECT day, max(v) FROM returns GROUP BY 1) USING (day)",
        "SELECT day, sum(v) FROM "
        "(SELECT day, v FROM sales UNION ALL SELECT day, -v FROM returns) GROUP BY day",
        "SELECT day, count(*) FROM sales s "
        "WHERE NOT EXISTS (SELECT * FROM returns r WHERE r.day = s.day) GROUP BY 1",
        "SELECT day, count(v) FROM (SELECT DISTINCT day FROM days) LEFT JOIN returns USING (day) GROUP BY 1",
    ],
)
def test_a_day_of_any_table_counts(shop: Shop, sql: str) -> None:
    shop.add(1, "returns")
    shop.client.do("DROP TABLE IF EXISTS days", "CREATE TABLE days AS SELECT day FROM sales")
    settle(shop.data)
    shop.client.cached(sql)
    for day in [2, 9, None]:
        shop.add(day, "returns")
        shop.client.expect("PARTIAL", sql)


def test_too_many_groups_are_answered_and_not_kept(shop: Shop, tmp_path: Path) -> None:
    etc = write_etc(tmp_path, {"config.properties": "result-cache.max-result-size=600B"})
    groups = "(SELECT day, v, count(*) n FROM sales GROUP BY day, v)"
    others = "(SELECT day, k FROM sales GROUP BY day, k)"
    with caching("--data", shop.data, "--etc", etc) as client:
        for day in [4, 5]:
            client.cached(f"SELECT * FROM {groups} ORDER BY n, v, day LIMIT 2")
            client.cached(f"SELECT * FROM {groups} JOIN {others} USING (day) ORDER BY n, v, day, k LIMIT 2")
            shop.add(day)


def test_a_metastore_table_keeps_its_days_across_restarts(tmp_path: Path) -> None:
    lake = metastore_lake(tmp_path)
    lake.lines(
        "CREATE TABLE t (v bigint, day date, part varchar) WITH (partitioned_by = ARRAY['day', 'part'])"
    )
    rows = "SELECT n, DATE '2024-01-0{}', CAST(n % 2 AS varchar) FROM UNNEST(sequence(1, 100)) t(n)"
    for day, use in [(1, "MISS"), (2, "PARTIAL"), (1, "PARTIAL")]:
        lake.lines("INSERT INTO t " + rows.format(day))
        settle(tmp_path / "lake")
        with caching("--etc", tmp_path / "etc", "--state", tmp_path / "state") as client:
            client.expect(use, "SELECT day, sum(v) FROM hive.s.t GROUP BY day")
