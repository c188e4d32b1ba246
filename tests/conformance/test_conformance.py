"""Runs the recorded cases; README.md has the rules."""

import http.client
import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from harness import PATIENCE, serve, write_etc
from session import Session
from verdicts import Json, Outcome, Verdict, judge

HERE = Path(__file__).parent
TOPICS = sorted((HERE / "cases").glob("*.jsonl"))
TRINO_BUGS = HERE / "trino_bugs.txt"
UNSUPPORTED = HERE / "unsupported.txt"
NOT_YET = (Verdict.REFUSAL, Verdict.WRONG_ERROR, Verdict.WRONG_TYPES)


def read_cases(topic: Path) -> list[Json]:
    return [json.loads(line) for line in topic.read_bytes().splitlines()]


def read_list(path: Path) -> dict[str, str]:
    """Each line is an id, and after a space perhaps a reason."""
    lines = (line.partition(" ") for line in path.read_text().splitlines())
    return {name: reason for name, _, reason in lines}


def rewrite_unsupported(verdicts: dict[str, Verdict]) -> None:
    others = read_list(UNSUPPORTED).keys() - verdicts.keys()
    failing = {name for name, verdict in verdicts.items() if verdict in NOT_YET}
    names = (others | failing) - read_list(TRINO_BUGS).keys()
    UNSUPPORTED.write_text("".join(f"{name}\n" for name in sorted(names)))


def describe(case: Json, outcome: Outcome, verdict: Verdict) -> str:
    if verdict is Verdict.PASS:
        return f"{case['id']} passes but is listed"
    recorded = case.get("error") or f"{case['types']} {case['rows']}"
    return f"{case['id']}: {verdict.value}\n  {case['sql']}\n  Trino:  {recorded}\n  Rubato: {outcome}"


@pytest.fixture
def connection(tmp_path: Path) -> Iterator[http.client.HTTPConnection]:
    """A server for each topic, so that a crash fails only its own."""
    # The recording server's longest catalog name, which decides the type of SHOW CATALOGS.
    etc = write_etc(tmp_path, {"catalog/tpch_std.properties": "connector.name=tpch"})
    with (
        serve("--etc", etc) as server,
        closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as opened,
    ):
        yield opened


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.stem)
def test_topic(topic: Path, connection: http.client.HTTPConnection, pytestconfig: pytest.Config) -> None:
    cases = read_cases(topic)
    outcomes = {case["id"]: Session(connection).run_case(case) for case in cases}
    verdicts = {case["id"]: judge(case, outcomes[case["id"]]) for case in cases}
    if pytestconfig.getoption("--rewrite", False):
        rewrite_unsupported(verdicts)
    allowed = dict.fromkeys(read_list(UNSUPPORTED), NOT_YET) | dict.fromkeys(
        read_list(TRINO_BUGS), (*NOT_YET, Verdict.WRONG_ANSWER)
    )
    surprises = [
        describe(case, outcomes[case["id"]], verdicts[case["id"]])
        for case in cases
        if verdicts[case["id"]] not in allowed.get(case["id"], (Verdict.PASS,))
    ]
    if surprises:
        pytest.fail("\n".join(surprises), pytrace=False)


def test_lists_name_cases_and_bugs_have_reasons() -> None:
    names = {case["id"] for topic in TOPICS for case in read_cases(topic)}
    bugs, unsupported = read_list(TRINO_BUGS), read_list(UNSUPPORTED)
    assert (bugs.keys() | unsupported.keys()) <= names
    assert not bugs.keys() & unsupported.keys()
    assert all(bugs.values())


@pytest.mark.parametrize(
    ("recorded", "given", "ordered", "verdict"),
    [
        ([1.0, 2.0], [2.0, 1.0 + 1e-10], False, Verdict.PASS),
        ([1.0, 2.0], [2.0, 1.0], True, Verdict.WRONG_ANSWER),
        ([1.0, 1.0], [1.0, 2.0], False, Verdict.WRONG_ANSWER),
        ([1.0], [1.0 + 1e-8], False, Verdict.WRONG_ANSWER),
        ([0.0], [-0.0], False, Verdict.WRONG_ANSWER),
        ([0.0], [None], False, Verdict.WRONG_ANSWER),
    ],
)
def test_rows_are_compared(recorded: list[Any], given: list[Any], ordered: bool, verdict: Verdict) -> None:
    case = {"types": ["double"], "rows": [[value] for value in recorded], "ordered": ordered}
    column = {"type": "double", "typeSignature": {"rawType": "double", "arguments": []}}
    assert judge(case, Outcome([column], [[value] for value in given])) is verdict
