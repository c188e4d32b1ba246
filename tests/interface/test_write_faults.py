"""A statement shows whole or not at all: to readers meanwhile, after a kill, and on a full disk."""

import resource
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet
import pytest
from harness import PATIENCE, serve
from lakes import Lake, data_lake, metastore_lake
from stepping import halted, seeded_steps

LAYOUT = "WITH (format = 'PARQUET', partitioned_by = ARRAY['p'])"
CREATE = f"CREATE TABLE t {LAYOUT} AS SELECT * FROM (VALUES (1, 1), (2, 2)) v(n, p)"
INSERT = "INSERT INTO t VALUES (10, 1), (20, 2), (30, 3), (40, 4)"


@pytest.fixture(params=[metastore_lake, data_lake], ids=["metastore", "data"])
def lake(request: pytest.FixtureRequest, tmp_path: Path) -> Lake:
    make: Callable[[Path], Lake] = request.param
    return make(tmp_path)


def total(lake: Lake) -> int | None:
    """None if there is no table. Whatever files other engines can see have to be whole."""
    for file in lake.data_files("t"):
        assert pyarrow.parquet.read_metadata(file).num_rows > 0
    done = lake.run("SELECT sum(n) FROM t")
    if done.returncode != 0:
        assert ".t' does not exist" in done.stderr
        return None
    return int(done.stdout.strip('"\n'))


def test_a_killed_insert(lake: Lake) -> None:
    outcomes = set()
    lake.lines(CREATE)
    for step in seeded_steps("insert", 5):
        with halted(lake.command(INSERT), lake.tree, step) as running:
            seen = total(lake)
            assert lake.lines(f"SELECT sum(n) FROM '{lake.folder}/t'") == [str(seen)]
        assert total(lake) == seen
        outcomes.add(seen)
        # That reader has also put things right for other engines.
        assert len(lake.data_files("t")) == (2 if seen == 3 else 6)
        assert len(lake.lines('SELECT * FROM "t$partitions"')) == (2 if seen == 3 else 4)
        assert not any(path.is_dir() for path in (lake.folder / "t/.rubato").iterdir())
        if not running:
            break
        if seen != 3:
            lake.lines(f"DROP TABLE t; {CREATE}")
    assert outcomes == {3, 103}


@pytest.mark.parametrize("verb", ["CREATE", "DROP"])
def test_a_killed_create_or_drop(lake: Lake, verb: str) -> None:
    for step in seeded_steps(verb, 5):
        if verb == "DROP":
            lake.lines(CREATE)
        with halted(lake.command(CREATE if verb == "CREATE" else "DROP TABLE t"), lake.tree, step) as running:
            seen = total(lake)
        assert seen in (None, 3)
        lake.lines("DROP TABLE t" if seen else "CREATE TABLE t (n int); DROP TABLE t")
        assert lake.tree() == set()
        if not running:
            assert (seen == 3) == (verb == "CREATE")
            break


@pytest.mark.parametrize("form", ["ORC", "PARQUET"])
def test_a_full_disk(lake: Lake, form: str) -> None:
    def run_with_room(size: int, sql: str) -> subprocess.CompletedProcess[str]:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        command = lake.command(sql)
        return subprocess.run(
            command, env={}, preexec_fn=limit, capture_output=True, text=True, timeout=PATIENCE
        )

    rows = "SELECT md5(to_big_endian_64(orderkey)) AS noise, orderstatus FROM tpch.tiny.orders"
    definition = f"WITH (format = '{form}', partitioned_by = ARRAY['orderstatus']) AS {rows}"
    lake.lines(f"CREATE TABLE t {definition}")
    before = lake.tree()
    for size in 0, 50_000:
        for sql in f"INSERT INTO t {rows}", f"CREATE TABLE u {definition}":
            done = run_with_room(size, sql)
            assert done.returncode == 1 and "File too large" in done.stderr
            assert lake.tree() == before
    assert run_with_room(0, "DROP TABLE t").returncode == 0
    assert lake.tree() == set()


def test_a_query_that_fails_late(lake: Lake) -> None:
    lake.lines(CREATE)
    before = lake.tree()
    rows = 'SELECT 1 / (orderkey - 600000) AS n, 1 AS p FROM tpch."sf0.1".orders'
    for sql in f"INSERT INTO t {rows}", f"CREATE TABLE u {LAYOUT} AS {rows}":
        assert "Division by zero" in lake.error(sql)
    assert lake.tree() == before


def test_writers_and_readers_at_once(lake: Lake) -> None:
    lake.lines(CREATE)
    with serve(*lake.arguments[:4]) as server, ThreadPoolExecutor() as pool:
        table = f"hive.{'s' if lake.folder.name == 's' else 'default'}.t"
        writers = [pool.submit(lake.lines, ";".join([INSERT] * 4)) for _ in range(3)]
        others = [pool.submit(server.rows, INSERT.replace(" t ", f" {table} ")) for _ in range(4)]
        while not all(writer.done() for writer in writers) or not all(other.done() for other in others):
            ((first, second),) = server.rows(
                f"SELECT sum(n), (SELECT sum(n) FROM {table} WHERE p = 4) FROM {table}"
            )
            assert first == 3 + (second or 0) // 40 * 100
        assert [writer.result() for writer in writers] == [[]] * 3
        assert [other.result() for other in others] == [[[4]]] * 4
    assert total(lake) == 3 + 16 * 100


def test_of_several_creations_one_wins(lake: Lake) -> None:
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lake.run, [CREATE] * 4))
    assert sorted(done.returncode for done in results) == [0, 1, 1, 1]
    assert all("already exists" in done.stderr for done in results if done.returncode)
    assert total(lake) == 3
