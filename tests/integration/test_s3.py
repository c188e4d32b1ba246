"""Files in a real S3 server."""

import gzip
import random
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from catalogs import Rubato
from harness import RUBATO, write_table
from minio_server import ACCESS_KEY, SECRET_KEY, Minio, s3_properties
from pyarrow import orc, parquet, table
from s3_proxy import Fault, Proxy, Request, proxy_to
from servers import HOST, PATIENCE, free_port

ROWS = 200_000
FORMATS = ["orc", "parquet"]
NOISE = random.Random(1)
COLUMNS = {name: [NOISE.getrandbits(40) for _ in range(ROWS)] for name in "abcdef"}


def lake(port: int, bucket: str, more: dict[str, str] | None = None) -> dict[str, str]:
    metastore = {"hive.metastore": "file", "hive.metastore.catalog.dir": f"s3://{bucket}/lake"}
    return {"connector.name": "hive"} | metastore | s3_properties(port) | (more or {})


@pytest.fixture(scope="module")
def bucket(minio: Minio, tmp_path_factory: pytest.TempPathFactory) -> str:
    """With the files t.orc and t.parquet, of several groups each."""
    name, folder = minio.new_bucket(), tmp_path_factory.mktemp("files")
    orc.write_table(table(COLUMNS), folder / "t.orc", stripe_size=2 << 20, compression="snappy")
    parquet.write_table(table(COLUMNS), folder / "t.parquet", row_group_size=ROWS // 4, use_dictionary=False)
    for path in folder.iterdir():
        minio.put(f"{name}/{path.name}", path)
    return name


@pytest.fixture
def proxy(minio: Minio) -> Iterator[Proxy]:
    with proxy_to(minio.port) as each:
        yield each


@pytest.fixture
def rubato(rubato_with: Callable[..., Rubato], proxy: Proxy, bucket: str) -> Rubato:
    return rubato_with(lake=lake(proxy.port, bucket, {"s3.max-error-retries": "2"}))


@pytest.mark.parametrize("suffix", FORMATS)
def test_few_requests_fetch_only_the_wanted_columns(
    suffix: str, rubato: Rubato, proxy: Proxy, bucket: str, minio: Minio
) -> None:
    assert rubato.lines(f"SELECT count(*) FROM 's3://{bucket}/t.{suffix}'") == [str(ROWS)]
    assert len(proxy.reads) == 1
    proxy.requests.clear()
    sql = f"SELECT sum(b), sum(c) FROM 's3a://{bucket}/t.{suffix}'"
    assert rubato.lines(sql) == [f"{sum(COLUMNS['b'])}\t{sum(COLUMNS['c'])}"]
    assert len(proxy.reads) <= 16
    assert sum(read.size for read in proxy.reads) < minio.files.get_file_info(f"{bucket}/t.{suffix}").size / 2


def test_a_listing_takes_several_pages_and_keys_keep_their_characters(rubato: Rubato, minio: Minio) -> None:
    name = minio.new_bucket()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: minio.put(f"{name}/t/_marker{n}", b""), range(1001)))
    minio.put(f"{name}/t/a+b %20&é?.csv", b"n\n1\n")
    minio.put(f"{name}/t/z.csv.gz", gzip.compress(b"n\n2\n"))
    assert rubato.lines("SELECT sum(n) FROM t", "--data", f"s3://{name}") == ["3"]


def test_keys_from_the_environment_need_no_metadata_service(minio: Minio, proxy: Proxy, bucket: str) -> None:
    env = {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_ENDPOINT_URL": f"http://{HOST}:{minio.port}",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"http://{HOST}:{proxy.port}",
    }
    command = [RUBATO, "-e", f"SELECT count(*) FROM 's3://{bucket}/t.*'"]
    assert subprocess.check_output(command, env=env, text=True, timeout=PATIENCE) == f'"{2 * ROWS}"\n'
    assert proxy.requests == []


def test_a_server_lends_its_credentials_only_for_its_data(rubato: Rubato, minio: Minio, bucket: str) -> None:
    minio.put(f"{bucket}/open/n.csv", b"n\n1\n")
    with rubato.serve("--data", f"s3://{bucket}/open") as server:
        assert server.rows("SELECT * FROM 'n.csv'") == [[1]]
        for path in f"s3://{bucket}/t.orc", "../t.orc", f"s3://{bucket}/opener", "/etc/hostname":
            error = server.follow(server.post(f"SELECT * FROM '{path}'")).page["error"]
            assert error["errorName"] == "PERMISSION_DENIED"


@pytest.mark.parametrize("fault", [Fault.BUSY, Fault.CUT_OFF])
def test_a_passing_fault_is_retried_and_a_lasting_one_reported(
    fault: Fault, rubato: Rubato, proxy: Proxy, bucket: str
) -> None:
    sql = f"SELECT sum(a) FROM 's3://{bucket}/t.parquet'"
    proxy.interfere = lambda request: fault if request.size and len(proxy.reads) <= 2 else None
    assert rubato.lines(sql) == [str(sum(COLUMNS["a"]))]
    proxy.requests.clear()
    proxy.interfere = lambda _: fault if len(proxy.reads) > 2 else None
    assert f"Cannot read 's3://{bucket}/t.parquet'" in rubato.error(sql)


def test_an_object_that_is_replaced_by_one_of_its_size_fails_the_query(
    rubato: Rubato, proxy: Proxy, minio: Minio, bucket: str, tmp_path: Path
) -> None:
    old, new = (write_table(tmp_path / f"{n}.parquet", a=[n]) for n in (1, 2))
    assert old.stat().st_size == new.stat().st_size
    minio.put(f"{bucket}/replaced", old)

    def replace_after_the_footer(_: Request) -> None:
        if len(proxy.reads) == 2:
            minio.put(f"{bucket}/replaced", new)

    proxy.interfere = replace_after_the_footer
    assert "changed while the query was running" in rubato.error(f"SELECT a FROM 's3://{bucket}/replaced'")


def test_a_silent_server_does_not_hold_up_cancelling(rubato: Rubato, proxy: Proxy, bucket: str) -> None:
    proxy.interfere = lambda request: Fault.SILENT if request.size else None
    error = rubato.error(f"SELECT * FROM 's3://{bucket}/t.orc'", "--session", "query_max_run_time=300ms")
    assert "EXCEEDED_TIME_LIMIT" in error
    assert len(proxy.reads) <= 1


def test_a_silent_server_times_out(rubato_with: Callable[..., Rubato], proxy: Proxy) -> None:
    proxy.interfere = lambda _: Fault.SILENT
    impatient = {"s3.socket-read-timeout": "1s", "s3.max-error-retries": "0"}
    error = rubato_with(lake=lake(proxy.port, "any", impatient)).error("SELECT * FROM 's3://any/t'")
    assert "the connection to the S3 server failed" in error


def test_a_dead_server_matters_only_to_queries_on_it(rubato_with: Callable[..., Rubato]) -> None:
    rubato = rubato_with(lake=lake(free_port(), "any", {"s3.max-error-retries": "1"}))
    assert rubato.lines("SELECT 1") == ["1"]
    assert "the connection to the S3 server failed" in rubato.error("SHOW SCHEMAS FROM lake")


def test_errors_name_their_cause_and_no_secret(
    rubato: Rubato, rubato_with: Callable[..., Rubato], minio: Minio, bucket: str
) -> None:
    assert "does not exist" in rubato.error(f"SELECT * FROM 's3://{bucket}/nothing'")
    assert "NoSuchBucket" in rubato.error("SELECT * FROM 's3://no-such-bucket/t'")
    stranger = rubato_with(lake=lake(minio.port, bucket, {"hive.s3.aws-secret-key": "wrong-hush"}))
    error = stranger.error(f"SELECT * FROM 's3://{bucket}/t.orc'")
    assert "403" in error
    assert "hush" not in error


def test_a_table_is_written_in_parts_renamed_and_dropped(
    rubato_with: Callable[..., Rubato], minio: Minio
) -> None:
    name = minio.new_bucket()
    rubato = rubato_with(lake=lake(minio.port, name))
    noise = "SELECT sha512(to_big_endian_64(orderkey)) h FROM tpch.sf1.orders WHERE orderkey <= 2400000"
    rubato.lines(f"CREATE SCHEMA lake.s; CREATE TABLE lake.s.t WITH (format = 'PARQUET') AS {noise}")
    rubato.lines("ALTER TABLE lake.s.t RENAME TO lake.s.u")
    check = "SELECT count(*), checksum(h) FROM "
    assert rubato.lines(check + "lake.s.u") == rubato.lines(check + f"({noise})")
    rubato.lines("DROP TABLE lake.s.u")
    assert rubato.lines("SHOW TABLES FROM lake.s") == []
