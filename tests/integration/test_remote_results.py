"""The result cache over sources that are not local files."""

from collections.abc import Callable

from catalogs import Rubato
from database_servers import Postgres
from harness import Server, serve
from minio_server import Minio, s3_properties

type Configure = Callable[..., Rubato]


def ask(server: Server, sql: str) -> tuple[int, str]:
    """The one value, and how the cache was used."""
    cursor = server.cursor()
    [[value]] = cursor.execute(sql).fetchall()
    return value, cursor.stats["resultCache"]


def test_an_object_overwritten_within_a_second_is_read_again(rubato_with: Configure, minio: Minio) -> None:
    bucket = minio.new_bucket()
    metastore = {"hive.metastore": "file", "hive.metastore.catalog.dir": f"s3://{bucket}/lake"}
    etc = rubato_with(lake={"connector.name": "hive"} | metastore | s3_properties(minio.port)).etc
    minio.put(f"{bucket}/open/t.csv", b"n\n0\n")
    with serve("--etc", etc, "--data", f"s3://{bucket}/open", result_cache=True) as server:
        for value in range(1, 6):
            minio.put(f"{bucket}/open/t.csv", f"n\n{value}\n".encode())
            assert [ask(server, "SELECT n FROM t") for _ in range(2)] == [(value, "MISS"), (value, "HIT")]


def test_a_database_is_asked_every_time(rubato_with: Configure, postgres: Postgres) -> None:
    postgres.run("CREATE TABLE counter (n integer); INSERT INTO counter VALUES (0)")
    with serve("--etc", rubato_with(db=postgres.properties).etc, result_cache=True) as server:
        for value in [1, 2]:
            postgres.run("UPDATE counter SET n = n + 1")
            assert ask(server, "SELECT n FROM db.shop.counter") == (value, "UNCACHEABLE")
