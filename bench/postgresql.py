"""Times reading all of TPC-H's lineitem from PostgreSQL, in Rubato and in Trino."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from catalogs import Rubato, write_catalogs
from database_servers import Postgres, running_postgres
from harness import RUBATO
from trino_server import running_trino

COLUMNS = {
    "orderkey": "bigint",
    "partkey": "bigint",
    "suppkey": "bigint",
    "linenumber": "integer",
    "quantity": "numeric(12,2)",
    "extendedprice": "numeric(12,2)",
    "discount": "numeric(12,2)",
    "tax": "numeric(12,2)",
    "returnflag": "varchar(1)",
    "linestatus": "varchar(1)",
    "shipdate": "date",
    "commitdate": "date",
    "receiptdate": "date",
    "shipinstruct": "varchar(25)",
    "shipmode": "varchar(10)",
    "comment": "varchar(44)",
}
QUERY = f"SELECT count(*), {', '.join(f'max({name})' for name in COLUMNS)} FROM db.shop.lineitem"
# Both compilers, and the collector that Trino's documentation recommends.
JAVA_OPTIONS = ["-Xmx4G", "-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true"]


def load(postgres: Postgres, schema: str) -> None:
    postgres.run(f"CREATE UNLOGGED TABLE lineitem ({', '.join(' '.join(c) for c in COLUMNS.items())})")
    select = [RUBATO, "--output-format", "TSV", "-e", f"TABLE tpch.{schema}.lineitem"]
    with subprocess.Popen(select, stdout=subprocess.PIPE) as rows:
        subprocess.run([*postgres.psql(), "-c", "COPY lineitem FROM STDIN"], stdin=rows.stdout, check=True)
    postgres.run("VACUUM ANALYZE lineitem")


def measure(name: str, rows: Callable[[str], list[list[Any]]], repeats: int) -> tuple[list[Any], float]:
    (answer,) = rows(QUERY)
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        rows(QUERY)
        times.append(time.perf_counter() - start)
    print(f"{name:8}{answer[0]} rows in {statistics.median(times):.2f} s", flush=True)
    return answer, statistics.median(times)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench postgresql", description=__doc__)
    parser.add_argument("--schema", default="sf1", help="of the tpch catalog")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, after one to warm up")
    arguments = parser.parse_args()
    with running_postgres() as postgres, tempfile.TemporaryDirectory() as etc:
        load(postgres, arguments.schema)
        # Every value has to cross the connection, and neither engine encrypts it.
        url = f"{postgres.url}?sslmode=disable"
        catalog = postgres.properties | {"connection-url": url, "aggregation-pushdown.enabled": "false"}
        with Rubato(write_catalogs(Path(etc), {"db": catalog})).serve() as server:
            ours, our_time = measure("Rubato", server.rows, arguments.repeats)
        with running_trino(JAVA_OPTIONS) as trino:
            trino.add_catalog("db", catalog)
            theirs, their_time = measure("Trino", trino.rows, arguments.repeats)
    print(f"{their_time / our_time:.2f}x" if ours == theirs else f"ANSWERS DIFFER: {ours} and {theirs}")
    return int(ours != theirs)


if __name__ == "__main__":
    sys.exit(main())
