"""Runs seeded random expressions and queries on Rubato and on a reference Trino, and shrinks what differs."""

import argparse
import sys
import tempfile
from collections import Counter
from itertools import batched
from pathlib import Path

from bench.places import ROOT
from bench.servers import HOST, Client, free_port, serving
from differential.cases import Finding, make_cases, run_together, smallest_finding, statement
from differential.outcomes import Endpoint, Outcome, Verdict, judge
from differential.terms import RELATION, Term

CASES_PER_STATEMENT = 40


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev differential", description=__doc__)
    parser.add_argument("reference", help="URL of a Trino 434 with the tpch catalog")
    parser.add_argument("--seed", type=int, default=0, help="of the first case; the others count on")
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument(
        "--queries", type=float, default=0.1, help="share of the cases that are whole queries"
    )
    parser.add_argument("--no-shrink", action="store_true", help="print cases as they were made")
    return parser.parse_args()


def compare(rubato: Endpoint, trino: Endpoint, arguments: argparse.Namespace) -> Counter[Verdict]:
    def ours(term: Term) -> Outcome:
        return rubato.run(statement(term))

    def reference(term: Term) -> Outcome:
        return trino.run(statement(term))

    verdicts: Counter[Verdict] = Counter()
    seeds = range(arguments.seed, arguments.seed + arguments.cases)
    for cases in batched(make_cases(seeds, trino, arguments.queries), CASES_PER_STATEMENT):
        answers = {term: ours(term) for _, term in cases}
        harmless = [term for term, answer in answers.items() if term.type != RELATION and not answer.error]
        known = dict(zip(harmless, run_together(trino, harmless), strict=True))
        for seed, term in cases:
            expected = known.get(term) or reference(term)
            verdict = judge(answers[term], expected)
            verdicts[verdict] += 1
            if verdict == Verdict.AGREED:
                continue
            if arguments.no_shrink:
                print(Finding(seed, verdict, term, answers[term], expected), flush=True)
            else:
                print(smallest_finding(seed, term, verdict, ours, reference), flush=True)
    return verdicts


def main() -> int:
    arguments = parse_arguments()
    port = free_port()
    with tempfile.TemporaryDirectory() as state:
        command: list[str | Path] = [
            ROOT / "build/bin/rubato",
            "serve",
            "--port",
            str(port),
            "--session",
            "result_cache_enabled=false",
            "--state",
            state,
        ]
        with serving(command, Client(port, {}), Path(state) / "log"):
            verdicts = compare(Endpoint(f"http://{HOST}:{port}"), Endpoint(arguments.reference), arguments)
    print(", ".join(f"{verdict}: {count}" for verdict, count in verdicts.most_common()))
    return 1 if verdicts[Verdict.WRONG_ANSWER] else 0


if __name__ == "__main__":
    sys.exit(main())
