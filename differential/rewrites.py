"""Queries of the shapes that the optimizer's rewrite rules look for, over any relations."""

from collections.abc import Callable
from random import Random

from differential.terms import Term

type Made = tuple[str, list[Term]]

# For each operand, literals that it may equal, lie between, or not fit.
_OPERANDS = {
    "a.k": ["0", "1", "2", "3", "1.5", "5"],
    "a.n % 3": ["0", "1", "2"],
    "a.x": ["0", "1", "1.5", "-2.25", "1.505"],
    "a.s": ["''", "'a'", "'a '", "'b'"],
    "CAST(a.s AS char(2))": ["CAST('' AS char(2))", "CAST('a' AS char(2))", "CAST('b' AS char(2))"],
    "(a.x / CAST(a.n AS double))": ["0e0", "-0e0", "1e0", "nan()", "infinity()", "-infinity()"],
}
_CUSTOMERS = "(SELECT nationkey % 4 k, nullif(nationkey / 4, 2) n FROM customer)"


def _row(k: str, n: str, s: str = "NULL", x: str = "NULL") -> str:
    return (
        f"SELECT CAST({k} AS bigint) k, CAST({n} AS bigint) n, CAST({s} AS varchar) s, "
        f"CAST({x} AS decimal(6,2)) x"
    )


class Rewrites:
    def __init__(self, random: Random) -> None:
        self._random = random

    def make(self, a: Term, b: Term) -> Made:
        kinds: list[Callable[[], str]] = [
            self._ranges, self._ranges, self._scalars, self._twins, self._twin_windows, self._set_of_joins,
            self._grouping_sets, self._top, self._large_union, self._large_exists,
        ]  # fmt: skip
        return self._random.choice(kinds)(), [a, b]

    def _pick(self, *choices: str) -> str:
        return self._random.choice(choices)

    def _test(self, operand: str, depth: int) -> str:
        if depth > 0:
            terms = (
                self._test(operand, self._random.randrange(depth)) for _ in range(self._random.randint(2, 3))
            )
            return f"{self._pick('', '', 'NOT ')}({self._pick(' AND ', ' OR ').join(terms)})"
        one, other = (self._pick(*_OPERANDS[operand]) for _ in range(2))
        comparison = self._pick("=", "<>", "<", "<=", ">", ">=")
        return self._pick(
            f"{operand} {comparison} {one}",
            f"{operand} {comparison} {one}",
            f"{one} {comparison} {operand}",
            f"{operand} {self._pick('IN', 'NOT IN')} ({one}, {self._pick(other, other, 'NULL')})",
            f"{operand} BETWEEN {one} AND {other}",
            f"{operand} IS {self._pick('', 'NOT')} NULL",
        )

    def _call(self) -> str:
        return self._pick(
            "count(*)", "count(a.x)", "sum(a.n)", "min(a.n)", "avg(a.x) * 100", "avg(a.n) * 64",
            "count(DISTINCT a.n)", "max(a.k) FILTER (WHERE a.n > 1)",
        )  # fmt: skip

    def _ranges(self) -> str:
        test = self._test(self._pick(*_OPERANDS), 2)
        as_value = _row("a.k", f"CASE {test} WHEN true THEN 1 WHEN false THEN 0 END", "a.s", "a.x")
        return self._pick(f"SELECT * FROM ({{0}}) a WHERE {test}", f"{as_value} FROM ({{0}}) a")

    def _scalars(self) -> str:
        operand = self._pick("a.k", "a.s", "a.x")
        source = self._pick("w a", "w a JOIN v b ON a.k = b.k", "v b LEFT JOIN w a ON a.k = b.n")
        values = (f"(SELECT {self._call()} FROM {source} WHERE {self._test(operand, 0)})" for _ in range(3))
        k, n, s = values
        return f"WITH w AS ({{0}}), v AS ({{1}}) {_row(k, n, f'CAST({s} AS bigint)')}"

    def _twins(self) -> str:
        operand = self._pick("a.k", "a.s", "a.x")
        source = self._pick("w", "(SELECT * FROM w UNION ALL SELECT * FROM v)")
        uses = (
            f"{_row('a.k', self._call(), 'a.s')} FROM {source} a WHERE {self._test(operand, 0)}"
            " GROUP BY a.k, a.s"
            for _ in range(self._random.randint(2, 3))
        )
        return f"WITH w AS ({{0}}), v AS ({{1}}) {' UNION ALL '.join(uses)}"

    def _twin_windows(self) -> str:
        ranked = (
            "SELECT *, rank() OVER (PARTITION BY k ORDER BY n) r, max(x) OVER (PARTITION BY s) m FROM ({0})"
        )
        row = _row("a.k", "b.r", "b.s", self._pick("a.m", "b.m", "a.x"))
        return f"WITH w AS ({ranked}) {row} FROM w a JOIN w b ON a.k = b.k AND a.r <= b.r + 1"

    def _set_of_joins(self) -> str:
        def link(one: str, other: str) -> str:
            comparison = self._pick("=", "=", "=", "<>")
            return f"{one}.{self._pick('k', 'k', 'n')} {comparison} {other}.{self._pick('k', 'n')}"

        links = [
            link("a", "b"),
            link(self._pick("a", "b"), "c"),
            self._pick("true", link("a", "c"), link("b", "c")),
        ]
        source = f"FROM ({{0}}) a, ({{1}}) b, ({{1}}) c WHERE {' AND '.join(links)}"
        other = self._pick("a", "a", "b", "c")
        return self._pick(
            f"SELECT DISTINCT * FROM ({_row('a.k', f'{other}.n', 'a.s')} {source})",
            f"{_row('min(a.k)', f'max({other}.n)', 'max(a.s)')} {source}",
            f"SELECT * FROM ({{0}}) WHERE n {self._pick('IN', 'NOT IN')} (SELECT {other}.n {source})",
        )

    def _grouping_sets(self) -> str:
        sets = self._pick(
            "CUBE (a.k, a.s)",
            "ROLLUP (a.s, a.k)",
            "a.k, ROLLUP (a.s)",
            "GROUPING SETS ((a.k, a.s), (a.s), (a.s))",
        )
        having = self._pick("true", "grouping(a.s) = 0", self._test("a.k", 0), self._test("a.s", 0))
        row = _row("a.k", self._call(), "a.s", "grouping(a.k, a.s)")
        return f"{row} FROM ({{0}}) a GROUP BY {sets} HAVING {having}"

    def _top(self) -> str:
        source = self._pick(
            "SELECT a.* FROM ({0}) a LEFT JOIN ({1}) b ON a.k = b.k",
            "SELECT * FROM ({0}) UNION ALL SELECT * FROM ({1})",
        )
        return f"SELECT * FROM ({source}) ORDER BY k {self._pick('ASC', 'DESC')}, n, s, x LIMIT 3"

    # These two need a table large enough for an early aggregation to pay.
    def _large_union(self) -> str:
        rows = "SELECT k, n, x FROM ({0}) UNION ALL SELECT nationkey, custkey, 1.5 FROM customer"
        rows += " UNION ALL SELECT shippriority, custkey, NULL FROM orders"
        return self._pick(
            f"{_row('a.k', self._call())} FROM ({rows}) a GROUP BY a.k",
            f"{_row('max(a.k)', self._call())} FROM ({rows}) a",
        )

    def _large_exists(self) -> str:
        test = f"{self._pick('b.k = a.k', 'true')} AND b.n {self._pick('<>', '<', '>=')} a.n"
        exists = f"{self._pick('', 'NOT')} EXISTS (SELECT 1 FROM {_CUSTOMERS} b WHERE {test})"
        return self._pick(
            f"SELECT * FROM ({{0}}) a WHERE {exists}", f"{_row('a.k', exists, 'a.s')} FROM ({{0}}) a"
        )
