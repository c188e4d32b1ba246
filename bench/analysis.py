"""Times POST /v1/analyze on one core beside sqlglot and DuckDB's EXPLAIN, and then under load.

It needs a Python with the packages duckdb and sqlglot: python -m bench.analysis DATA QUERIES
"""

import argparse
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import duckdb
import sqlglot
import sqlglot.optimizer

HOST = "127.0.0.1"
CONNECTIONS = 8

type Task = Callable[[str], object]


class Connection:
    """As little HTTP as will do, so that the time is the server's."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((HOST, port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def analyze(self, sql: str, analyses: str = "all") -> bytes:
        body = sql.encode()
        head = f"POST /v1/analyze?analyses={analyses} HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(body)}"
        self._socket.sendall(head.encode() + b"\r\n\r\n" + body)
        headers, _, reply = self._socket.recv(1 << 16).partition(b"\r\n\r\n")
        length = int(headers.partition(b"Content-Length: ")[2].partition(b"\r\n")[0])
        if len(reply) < length:
            reply += self._socket.recv(length - len(reply), socket.MSG_WAITALL)
        if not reply.startswith(b'{"valid":true,"errors":[],"partial":[]'):
            raise SystemExit(f"not analyzed in full: {reply[:500]!r}")
        return reply


@contextmanager
def serving(program: Path, data: Path) -> Iterator[tuple[int, int]]:
    """The server's port and process id."""
    with tempfile.TemporaryDirectory() as state:
        command: list[str | Path] = [program, "serve", "--port", "0", "--data", data, "--state", state]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            assert server.stderr
            try:
                yield int(server.stderr.readline().rpartition(":")[2]), server.pid
            finally:
                server.kill()


def median_milliseconds(task: Task, queries: Sequence[str], repeats: int) -> float:
    """Over the queries, of each one's median after a run to warm up."""

    def once(sql: str) -> float:
        start = time.perf_counter()
        task(sql)
        return (time.perf_counter() - start) * 1000

    return median(median([once(sql) for _ in range(repeats + 1)][1:]) for sql in queries)


def peers(data: Path) -> dict[str, Task]:
    database = duckdb.connect(config={"threads": 1})
    database.execute("SET parquet_metadata_cache = true")
    schema: dict[str, dict[str, str]] = {}
    for table in data.iterdir():
        database.read_parquet(str(table / "*")).create_view(table.name)
        schema[table.name] = {row[0]: row[1] for row in database.execute(f"DESCRIBE {table.name}").fetchall()}
    known = sqlglot.schema.MappingSchema(schema)
    return {
        "sqlglot, parse": lambda sql: sqlglot.parse_one(sql, dialect="trino"),
        "sqlglot, optimize": lambda sql: sqlglot.optimizer.optimize(sql, known, dialect="trino"),
        "DuckDB, EXPLAIN": lambda sql: database.execute(f"EXPLAIN {sql}").fetchall(),
    }


def compare(port: int, data: Path, queries: Sequence[str], repeats: int) -> None:
    link = Connection(port)
    trip = median_milliseconds(lambda sql: link.analyze(sql, "syntax"), ["SELECT 1"], 200)
    syntax = median_milliseconds(lambda sql: link.analyze(sql, "syntax"), queries, repeats) - trip
    whole = median_milliseconds(link.analyze, queries, repeats) - trip
    print(f"Median milliseconds on one core, Rubato's less {trip:.3f} for the round trip of SELECT 1")
    print(f"{'Rubato, syntax':<20}{syntax:>9.3f}\n{'Rubato, all':<20}{whole:>9.3f}")
    for name, task in peers(data).items():
        taken = median_milliseconds(task, queries, 1 if "optimize" in name else 3)
        ours, label = (syntax, "syntax") if "parse" in name else (whole, "all")
        print(f"{name:<20}{taken:>9.3f}{taken / ours:>8.1f} times Rubato's {label}", flush=True)


def load(port: int, pid: int, queries: Sequence[str], requests: int) -> None:
    def send(first: int) -> None:
        link = Connection(port)
        for sql in islice(cycle(queries), first, first + requests // CONNECTIONS):
            link.analyze(sql)

    start = time.perf_counter()
    with ThreadPoolExecutor(CONNECTIONS) as clients:
        list(clients.map(send, range(0, 13 * CONNECTIONS, 13)))
    rate = requests / (time.perf_counter() - start)
    peak = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    spent = ticks / os.sysconf("SC_CLK_TCK") / requests * 1000
    print(f"{rate:.0f} requests a second on {len(os.sched_getaffinity(0))} cores, which the clients share")
    print(f"The server took {spent:.2f} ms of CPU a request, and at most {peak:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench analysis", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of Parquet files for each table")
    parser.add_argument("queries", type=Path, help="a folder of .sql files")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--requests", type=int, default=4000, help="under load")
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build/bin/rubato")
    arguments = parser.parse_args()
    queries = [path.read_text().strip().rstrip(";") for path in sorted(arguments.queries.glob("*.sql"))]
    with serving(arguments.program, arguments.data) as (port, pid):
        load(port, pid, queries, arguments.requests)
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with serving(arguments.program, arguments.data) as (port, _):
        compare(port, arguments.data, queries, arguments.repeats)


if __name__ == "__main__":
    main()
