"""Times CREATE TABLE AS in Parquet against DuckDB's COPY, from the same files and with the same codec."""

import shutil
import statistics
import tempfile
from pathlib import Path

from bench.engines import Engine, duckdb_on_parquet, rubato
from bench.lab import quoted
from bench.timing import print_times

CODECS = {"SNAPPY": "snappy", "ZSTD": "zstd", "GZIP": "gzip", "NONE": "uncompressed"}
NESTED = (
    "ARRAY[l_partkey, l_suppkey, l_linenumber] AS a, "
    "CAST(ROW(l_quantity, l_shipmode) AS ROW(q double, m varchar)) AS r"
)
# Each has its query and its partition key, if any.
SHAPES = {
    "lineitem": ("SELECT * FROM lineitem", None),
    "orders": ("SELECT * FROM orders", None),
    "numbers": ("SELECT l_orderkey, l_partkey, l_extendedprice FROM lineitem", None),
    "flags": (
        "SELECT l_returnflag, l_linestatus, l_shipmode, nullif(l_linenumber, 3) AS n FROM lineitem",
        None,
    ),
    "text": ("SELECT l_comment FROM lineitem", None),
    "nested": (f"SELECT {NESTED} FROM lineitem", None),
    "parts": ("SELECT l_orderkey, l_partkey, l_shipdate, l_comment, l_shipmode FROM lineitem", "l_shipmode"),
}


def _size(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*.parquet")) / 1e6


def _write(ours: Engine, peer: Engine, data: Path, shape: str, codec: str) -> tuple[float, float, str]:
    query, key = SHAPES[shape]
    layout = f", partitioned_by = ARRAY['{key}']" if key else ""
    our_answer = ours.run(f"CREATE TABLE copy WITH (format = 'PARQUET'{layout}) AS {query}")
    # Like Rubato, it may then write a file for each thread.
    layout = f"PARTITION_BY ({key})" if key else "PER_THREAD_OUTPUT"
    target = data / ".peer"
    peer_answer = peer.run(
        f"COPY ({query}) TO {quoted(target)} (FORMAT parquet, COMPRESSION {CODECS[codec]}, {layout})"
    )
    note = f"{_size(data / 'copy'):.0f} MB against {_size(target):.0f} MB"
    if not our_answer.rows or not peer_answer.rows or our_answer.rows[0][0] != peer_answer.rows[0][0]:
        note = "ROW COUNTS DIFFER"
    ours.run("DROP TABLE copy")
    shutil.rmtree(target)
    return our_answer.seconds, peer_answer.seconds, note


def compare_writes(tpch: Path, shapes: list[str], codecs: list[str], repeats: int, threads: int) -> bool:
    """Prints the median milliseconds of each shape. Says whether both wrote the same numbers of rows."""
    all_well = True
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        for table in "lineitem", "orders":
            (data / table).symlink_to((tpch / table).resolve())
        with rubato(data, threads) as server, duckdb_on_parquet(data, threads) as peer:
            for codec in codecs:
                print(f"\nwriting Parquet with {codec}, {threads} threads, milliseconds")
                print(f"{'shape':8}{'Rubato':>12}{peer.name:>21}")
                ours = server.engine("Rubato", {"hive.compression_codec": codec})
                for shape in shapes:
                    runs = [_write(ours, peer, data, shape, codec) for _ in range(repeats)]
                    our_times, peer_times, notes = zip(*runs, strict=True)
                    print_times(
                        shape, [statistics.median(our_times), statistics.median(peer_times)], notes[-1]
                    )
                    all_well &= "DIFFER" not in notes[-1]
    return all_well
