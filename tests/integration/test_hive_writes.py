"""What Rubato writes, in real Trino, a real Hive Metastore and S3; and what Trino writes, in Rubato."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.fs
import pytest
from lakes import Lake, catalog_lake, count_differences, every_type
from metastore_server import Metastore
from minio_server import Minio
from stepping import halted, seeded_steps
from trino_server import Trino

ORDERS = "SELECT orderkey, custkey, clerk, orderdate, totalprice, orderstatus FROM tpch.tiny.orders"
PARTITIONED = "WITH (format = 'PARQUET', partitioned_by = ARRAY['p'])"
CREATE = f"CREATE TABLE t {PARTITIONED} AS SELECT * FROM (VALUES (1, 1), (2, 2)) v(n, p)"
INSERT = "INSERT INTO t VALUES (10, 1), (20, 2), (30, 3), (40, 4)"


@pytest.fixture
def shared(trino_server: Trino, tmp_path: Path) -> Iterator[Lake]:
    """The schema `w` of Trino's file metastore."""
    lake = catalog_lake(tmp_path, trino_server.lake / "w", "w", trino_server.hive_properties)
    trino_server.rows("CREATE SCHEMA hive.w")
    yield lake
    lake.lines("DROP SCHEMA w CASCADE")
    assert not lake.folder.exists()


@pytest.mark.parametrize("form", ["ORC", "PARQUET"])
def test_every_type_both_ways(shared: Lake, trino_server: Trino, form: str) -> None:
    query = every_type(300)
    shared.lines(f"CREATE TABLE ours WITH (format = '{form}') AS {query}")
    assert trino_server.rows(count_differences("hive.w.ours", query)) == [[300, 0]]
    trino_server.rows(f"CREATE TABLE hive.w.theirs WITH (format = '{form}') AS SELECT * FROM hive.w.ours")
    assert shared.lines(count_differences("theirs", query)) == ["300\t0"]


@pytest.mark.parametrize(("form", "version"), [("ORC", 1), ("PARQUET", 2)])
def test_partitions_and_buckets_both_ways(shared: Lake, trino_server: Trino, form: str, version: int) -> None:
    layout = (
        f"format = '{form}', partitioned_by = ARRAY['orderstatus'], "
        "bucketed_by = ARRAY['clerk', 'orderdate'], "
        f"bucket_count = 5, bucketing_version = {version}, sorted_by = ARRAY['totalprice DESC']"
    )
    shared.lines(f"CREATE TABLE t COMMENT 'both' WITH ({layout}) AS {ORDERS} WHERE orderstatus <> 'P'")
    trino_server.rows(f"INSERT INTO hive.w.t {ORDERS} WHERE orderstatus <> 'O'")
    shared.lines(f"INSERT INTO t {ORDERS} WHERE orderstatus <> 'F'")
    # Trino checks the bucket of the rows that it reads, and here reads just one bucket.
    for sql in (
        'SELECT count(*), count(DISTINCT clerk), count(DISTINCT orderdate), sum("$bucket") FROM hive.w.t',
        "SELECT count(*) FROM hive.w.t WHERE clerk = 'Clerk#000000951' AND orderdate = DATE '1996-01-02'",
    ):
        (theirs,) = trino_server.rows(sql)
        assert theirs[0] in (30000, 2) and shared.lines(sql) == ["\t".join(map(str, theirs))]
    show = "SHOW CREATE TABLE hive.w.t"
    assert [list(row.values()) for row in shared.records(show)] == trino_server.rows(show)


def test_views_and_awkward_partitions_both_ways(shared: Lake, trino_server: Trino) -> None:
    keys = "ARRAY['s', 'd', 'm', 'ts', 'b']"
    rows = (
        "VALUES (1, 'a/b:c%=+ ', DATE '2020-02-29', 1.50, TIMESTAMP '2020-01-01 10:00:00.120', true), "
        "(2, NULL, NULL, NULL, NULL, NULL)"
    )
    shared.lines(
        f"CREATE TABLE t (n, s, d, m, ts, b) WITH (partitioned_by = {keys}) AS {rows};"
        "ALTER TABLE t RENAME TO u; CREATE VIEW ours AS SELECT * FROM u"
    )
    assert trino_server.rows(f"SELECT count(*) FROM (TABLE hive.w.ours INTERSECT {rows})") == [[2]]
    trino_server.rows(f"INSERT INTO hive.w.u {rows}")
    trino_server.rows("CREATE VIEW hive.w.theirs AS SELECT n FROM hive.w.ours")
    assert shared.lines('SELECT sum(n) FROM theirs; SELECT count(*) FROM "u$partitions"') == ["6", "2"]


def s3_lake(minio: Minio, home: Path) -> tuple[Lake, str]:
    bucket = minio.new_bucket()
    store = {"hive.metastore": "file", "hive.metastore.catalog.dir": f"s3://{bucket}/lake"}
    lake = catalog_lake(home, home, "s", store | minio.properties)
    lake.lines("CREATE SCHEMA s")
    return lake, f"{bucket}/lake/s"


def objects(minio: Minio, prefix: str) -> set[str]:
    entries = minio.files.get_file_info(pyarrow.fs.FileSelector(prefix, recursive=True, allow_not_found=True))
    return {entry.path for entry in entries if entry.is_file}


def total(lake: Lake, table: str = "t") -> int | None:
    done = lake.run(f"SELECT sum(n) FROM {table}")
    assert done.returncode == 0 or f".{table}' does not exist" in done.stderr
    return None if done.returncode else int(done.stdout.strip('"\n'))


def test_a_tables_life_in_s3(minio: Minio, tmp_path: Path) -> None:
    lake, prefix = s3_lake(minio, tmp_path)
    query = every_type(300)
    lake.lines(f"CREATE TABLE every AS {query}; {CREATE}; {INSERT}; ALTER TABLE t RENAME TO u")
    assert lake.lines(count_differences("every", query)) == ["300\t0"]
    assert (total(lake), total(lake, "u")) == (None, 103)
    lake.lines("DROP TABLE u; DROP TABLE every")
    assert objects(minio, prefix) == set()


@pytest.mark.parametrize(
    ("statement", "outcomes"),
    [
        (CREATE, [(None, None), (3, None)]),
        (INSERT, [(3, None), (103, None)]),
        ("ALTER TABLE t RENAME TO u", [(3, None), (None, 3)]),
        ("DROP TABLE t", [(3, None), (None, None)]),
    ],
    ids=["create", "insert", "rename", "drop"],
)
def test_kills_in_s3(minio: Minio, tmp_path: Path, statement: str, outcomes: list[object]) -> None:
    lake, prefix = s3_lake(minio, tmp_path)
    for step in seeded_steps(statement, 10):
        if statement != CREATE:
            lake.lines(CREATE)
        with halted(lake.command(statement), lambda: objects(minio, prefix), step, spell=0.004) as running:
            pass
        assert (total(lake), total(lake, "u")) in (outcomes if running else outcomes[1:])
        lake.lines("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS u; CREATE TABLE t (n int); DROP TABLE t")
        assert objects(minio, prefix) == set()
        if not running:
            break


def test_a_tables_life_in_a_hive_metastore(metastore: Metastore, trino_server: Trino, tmp_path: Path) -> None:
    lake = catalog_lake(tmp_path, metastore.warehouse / "w.db", "w", metastore.properties)
    query = every_type(300)
    lake.lines(
        f"CREATE SCHEMA w; CREATE TABLE every WITH (format = 'PARQUET') AS {query}; {CREATE}; {INSERT};"
        "ALTER TABLE t ADD COLUMN c date; INSERT INTO t VALUES (100, DATE '2020-01-01', 1);"
        "ALTER TABLE t RENAME TO u; COMMENT ON TABLE u IS 'c'; CREATE VIEW v AS SELECT * FROM u"
    )
    assert lake.lines("SHOW TABLES; SELECT sum(n), count(c) FROM v") == ["every", "u", "v", "203\t1"]
    assert lake.lines(count_differences("every", query)) == ["300\t0"]
    trino_server.add_catalog("written", metastore.properties)
    assert trino_server.rows(count_differences("written.w.every", query)) == [[300, 0]]
    assert trino_server.rows("SELECT sum(n), count(c) FROM written.w.u") == [[203, 1]]
    lake.lines("DROP VIEW v; DROP TABLE u; DROP TABLE every")
    for step in seeded_steps("thrift", 8):
        with halted(lake.command(CREATE), lake.tree, step) as running:
            pass
        assert total(lake) in ((None, 3) if running else (3,))
        assert lake.lines("DROP TABLE IF EXISTS t; CREATE TABLE t (n int); DROP TABLE t; SHOW TABLES") == []
        assert lake.tree() == set()
        if not running:
            break
    lake.lines("DROP SCHEMA w")
