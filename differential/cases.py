"""Makes cases from seeds, and runs them two ways."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from differential.expressions import Expressions, function_forms, operator_forms
from differential.outcomes import Endpoint, Outcome, Verdict, judge
from differential.relations import Relations
from differential.terms import RELATION, Term, shrink

type Runner = Callable[[Term], Outcome]


@dataclass(frozen=True)
class Finding:
    seed: int
    verdict: Verdict
    term: Term
    ours: Outcome
    reference: Outcome

    def __str__(self) -> str:
        return f"seed {self.seed}, {self.verdict}: {statement(self.term)}\n  {self.ours}\n  {self.reference}"


def statement(term: Term) -> str:
    return term.sql() if term.type == RELATION else f"SELECT {term.sql()}"


def over_columns(term: Term) -> str:
    """The same expression with its literals in a table, where no constant folding reaches them."""
    literals: list[str] = []

    def to_column(literal: Term) -> Term:
        literals.append(literal.sql())
        return Term(literal.type, f"c{len(literals)}")

    expression = term.with_literals(to_column).sql()
    row = ", ".join(["0", *literals])
    names = ", ".join(f"c{i}" for i in range(len(literals) + 1))
    return f"SELECT {expression} FROM (VALUES ROW({row}), ROW({row})) t({names}) LIMIT 1"


def make_cases(
    seeds: Iterable[int], functions_of: Endpoint, query_share: float
) -> Iterator[tuple[int, Term]]:
    expressions = Expressions(operator_forms() | function_forms(functions_of.run("SHOW FUNCTIONS").rows))
    for seed in seeds:
        random = Random(seed)
        is_query = random.random() < query_share
        yield seed, Relations(random).make(random.randint(1, 3)) if is_query else expressions.any(random)


def run_together(endpoint: Endpoint, terms: Sequence[Term]) -> list[Outcome]:
    """Expressions as the columns of one statement, which is halved until no error hides the others."""
    if not terms:
        return []
    together = endpoint.run("SELECT " + ", ".join(term.sql() for term in terms))
    if len(terms) == 1:
        return [together]
    if together.error:
        return run_together(endpoint, terms[: len(terms) // 2]) + run_together(
            endpoint, terms[len(terms) // 2 :]
        )
    return [Outcome([t], [[value]]) for t, value in zip(together.types, together.rows[0], strict=True)]


def smallest_finding(seed: int, term: Term, verdict: Verdict, ours: Runner, reference: Runner) -> Finding:
    term = shrink(term, lambda candidate: judge(ours(candidate), reference(candidate)) == verdict)
    return Finding(seed, verdict, term, ours(term), reference(term))
