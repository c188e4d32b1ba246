"""Times Rubato against DuckDB on Parquet and ClickHouse on ORC, and checks that the answers agree."""

import argparse
import os
import statistics
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from bench import families
from bench.answers import difference
from bench.engines import PEERS, Engine, rubato
from bench.lab import Lab
from bench.places import CACHE
from bench.servers import BenchError

TPCH = [f"q{number:02}" for number in range(1, 23)]
# The least that a time counts as, once the round trip is taken off.
RESOLUTION_SECONDS = 1e-4

# A query for Rubato, and for its peer.
type Texts = tuple[str, str]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def query_names(text: str) -> list[str]:
    names = []
    for word in text.split(","):
        name = "q" + word.removeprefix("q").zfill(2)
        if word == "tpch":
            names += TPCH
        elif word == "families":
            names += families.QUERIES
        elif word == "count" or word in families.QUERIES:
            names.append(word)
        elif name in TPCH:
            names.append(name)
        else:
            raise argparse.ArgumentTypeError(
                f"'{word}' is not 1 to 22, 'tpch', 'count', 'families' or a family"
            )
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--scale", type=positive, default=1, help="TPC-H scale factor")
    parser.add_argument("--format", choices=[*PEERS, "both"], default="both", help="file format")
    parser.add_argument("--queries", type=query_names, default="tpch,count", help="such as 1,6,count")
    parser.add_argument("--repeats", type=positive, default=3, help="timed runs, after one to warm up")
    parser.add_argument("--threads", type=positive, default=cores, help="for every engine")
    parser.add_argument("--no-peers", action="store_true", help="time Rubato alone, checking nothing")
    parser.add_argument("--lab", type=Path, default=CACHE / "lab", help="folder of data and queries")
    return parser.parse_args()


def median_seconds(engines: Sequence[Engine], texts: Texts, repeats: int) -> list[float]:
    """The engines take turns, so that a slow spell of the machine hits all alike."""
    rounds = [[e.run(sql).seconds for e, sql in zip(engines, texts, strict=False)] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def print_times(label: str, seconds: Sequence[float], note: str = "") -> None:
    ours, *peers = seconds
    cells = [f"{ours * 1000:10.1f}", *(f"{peer * 1000:10.1f}{peer / ours:8.2f}x" for peer in peers)]
    print(f"{label:8}{''.join(cells)}  {note}".rstrip(), flush=True)


def compare(engines: Sequence[Engine], queries: dict[str, Texts], repeats: int) -> bool:
    """Prints a line for each query, and says whether all ran and agreed."""
    round_trips = median_seconds(engines, ("SELECT 1", "SELECT 1"), 21)
    tpch: list[list[float]] = []
    all_agree = True
    for name, texts in queries.items():
        try:
            ours, *theirs = (engine.run(sql).rows for engine, sql in zip(engines, texts, strict=False))
            totals = median_seconds(engines, texts, repeats)
        except BenchError as error:
            print(f"{name:8}FAILED: {error}", flush=True)
            all_agree = False
            continue
        seconds = [max(t - trip, RESOLUTION_SECONDS) for t, trip in zip(totals, round_trips, strict=True)]
        mismatch = difference(texts[0], ours, theirs[0]) if theirs else None
        all_agree &= mismatch is None
        print_times(name, seconds, f"ANSWERS DIFFER: {mismatch}" if mismatch else "")
        if name in TPCH:
            tpch.append(seconds)
    if len(tpch) > 1:
        by_engine = list(zip(*tpch, strict=True))
        print_times("total", [sum(times) for times in by_engine], f"of {len(tpch)} TPC-H queries")
        print_times("geomean", [statistics.geometric_mean(times) for times in by_engine])
    return all_agree


def run_all(arguments: argparse.Namespace) -> list[bool]:
    lab = Lab(arguments.lab)
    outcomes = []
    if tpch := {name: (lab.query(name),) * 2 for name in arguments.queries if name not in families.QUERIES}:
        for file_format in list(PEERS) if arguments.format == "both" else [arguments.format]:
            outcomes.append(run(lab.data(arguments.scale, file_format), file_format, tpch, arguments))
    if chosen := {name: texts for name, texts in families.QUERIES.items() if name in arguments.queries}:
        outcomes.append(run(lab.family_data(), "parquet", chosen, arguments))
    return outcomes


def run(data: Path, file_format: str, queries: dict[str, Texts], arguments: argparse.Namespace) -> bool:
    with ExitStack() as stack:
        ours, peak_bytes = stack.enter_context(rubato(data, arguments.threads))
        engines = [ours]
        if not arguments.no_peers:
            engines.append(stack.enter_context(PEERS[file_format](data, arguments.threads)))
        names = " against ".join(engine.name for engine in engines)
        print(f"\n{names}: {data.name}, {arguments.threads} threads")
        print(f"{'query':8}{'Rubato ms':>10}" + f"{'peer ms':>10}{'speedup':>9}" * (len(engines) - 1))
        all_agree = compare(engines, queries, arguments.repeats)
        print(f"Rubato's peak resident memory: {peak_bytes() / 2**20:.0f} MiB")
    return all_agree


def main() -> int:
    arguments = parse_arguments()
    # Every engine inherits this, so helper threads cannot borrow further cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    try:
        outcomes = run_all(arguments)
    except BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
