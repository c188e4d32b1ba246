"""The differential tester without a reference server: Rubato against itself, run another way."""

from collections.abc import Iterator

import pytest
from harness import serve

from differential.cases import Runner, make_cases, over_columns, smallest_finding, statement
from differential.outcomes import Endpoint, Verdict, judge
from differential.terms import Term, shrink

UNOPTIMIZED = dict.fromkeys(
    ["optional_rules_enabled", "enable_dynamic_filtering", "adaptive_execution_enabled"], "false"
)


@pytest.fixture(scope="module")
def url() -> Iterator[str]:
    with serve() as server:
        yield f"http://127.0.0.1:{server.port}"


def assert_agreement(cases: Iterator[tuple[int, Term]], one: Runner, other: Runner) -> None:
    answered = 0
    for seed, term in cases:
        outcome = one(term)
        verdict = judge(outcome, other(term))
        assert outcome.error != "GENERIC_INTERNAL_ERROR", statement(term)
        # Either way may skip a failing part of an expression that the other computes.
        if verdict in (Verdict.WRONG_ANSWER, Verdict.WRONG_TYPE):
            pytest.fail(str(smallest_finding(seed, term, verdict, one, other)))
        answered += verdict == Verdict.AGREED and not outcome.error
    assert answered > 250


def test_queries_give_the_same_rows_without_optional_rules(url: str) -> None:
    optimized, plain = Endpoint(url), Endpoint(url, UNOPTIMIZED)
    cases = make_cases(range(300), optimized, query_share=1)
    assert_agreement(cases, lambda t: optimized.run(statement(t)), lambda t: plain.run(statement(t)))


def test_queries_give_the_same_rows_with_forced_replans_and_wrong_estimates(url: str) -> None:
    forced = Endpoint(url, {"forced_replanning_enabled": "true", "estimate_error_seed": "7"})
    plain = Endpoint(url, UNOPTIMIZED)
    cases = make_cases(range(300, 600), forced, query_share=1)
    assert_agreement(cases, lambda t: forced.run(statement(t)), lambda t: plain.run(statement(t)))


def test_expressions_give_the_same_values_over_columns_as_over_constants(url: str) -> None:
    optimized, plain = Endpoint(url), Endpoint(url, UNOPTIMIZED)
    cases = make_cases(range(600), optimized, query_share=0)
    assert_agreement(cases, lambda t: optimized.run(statement(t)), lambda t: plain.run(over_columns(t)))


def test_shrinking_keeps_only_the_part_that_fails() -> None:
    one, two, three = (Term("bigint", text) for text in "123")
    term = Term("bigint", "abs({0} + {1})", (one, Term("bigint", "({0} / {1})", (two, three))))
    assert shrink(term, lambda candidate: "/" in candidate.sql()).sql() == "(2 / 3)"
