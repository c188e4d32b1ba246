"""Random queries. Every relation has the same columns, so any one can stand in for another."""

from collections.abc import Callable, Mapping
from random import Random

from differential.expressions import Expressions, Form
from differential.rewrites import Rewrites
from differential.terms import RELATION, Term

COLUMNS = {"k": "bigint", "n": "bigint", "s": "varchar", "x": "decimal(6,2)"}
_VALUES = {
    "bigint": ["NULL", "0", "1", "1", "2", "2", "3", "5"],
    "varchar": ["NULL", "''", "'a'", "'a'", "'b'", "'a long string of text'"],
    "decimal(6,2)": ["NULL", "0", "1", "1.5", "-2.25"],
}
_FRAMES = [
    "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
    "ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING",
    "GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW",
    "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
    "",
]


def _safe_forms() -> list[Form]:
    """None can fail, since engines may differ on which rows an expression sees."""
    forms = [Form(f"({{0}} {op} {{1}})", ("boolean",) * 2, "boolean") for op in ("AND", "OR")]
    forms += [Form(f"({{0}} {op} {{1}})", ("bigint",) * 2, "bigint") for op in "+-"]
    forms += [Form("(NOT {0})", ("boolean",), "boolean"), Form("length({0})", ("varchar",), "bigint")]
    for t in _VALUES:
        forms += [
            Form(f"({{0}} {op} {{1}})", (t, t), "boolean") for op in ("=", "<>", "<", "IS DISTINCT FROM")
        ]
        forms += [
            Form("({0} IS NULL)", (t,), "boolean"),
            Form("({0} IN ({1}, {2}))", (t, t, t), "boolean"),
            Form("coalesce({0}, {1})", (t, t), t),
            Form("if({0}, {1}, {2})", ("boolean", t, t), t),
        ]
    return forms


def _scope(*aliases: str) -> dict[str, str]:
    return {f"{alias}.{name}": type_name for alias in aliases for name, type_name in COLUMNS.items()}


def _select(k: str = "a.k", n: str = "a.n", s: str = "a.s", x: str = "a.x") -> str:
    items = (
        f"CAST({item} AS {COLUMNS[name]}) {name}" for name, item in zip(COLUMNS, (k, n, s, x), strict=True)
    )
    return "SELECT " + ", ".join(items)


class Relations:
    _expressions = Expressions(_safe_forms())

    def __init__(self, random: Random) -> None:
        self._random = random

    def make(self, depth: int) -> Term:
        if depth == 0:
            return self._table()
        kinds: list[Callable[[Term, Term], tuple[str, list[Term]]]] = [
            self._filter, self._project, self._join, self._join, self._group,
            self._subquery, self._subquery, self._set_operation, self._window, self._top,
        ]  # fmt: skip
        kinds += [Rewrites(self._random).make] * 6
        inputs = (self.make(depth - 1), self.make(self._random.randrange(depth)))
        template, children = self._random.choice(kinds)(*inputs)
        return Term(RELATION, template, tuple(children))

    def _pick(self, *choices: str) -> str:
        return self._random.choice(choices)

    def _value(self, type_name: str) -> str:
        return f"CAST({self._random.choice(_VALUES[type_name])} AS {type_name})"

    def _expression(self, type_name: str, scope: Mapping[str, str]) -> Term:
        term = self._expressions.make(self._random, type_name, 2, scope)
        return term.with_literals(
            lambda old: Term(old.type, self._value(old.type)) if old.type in _VALUES else old
        )

    def _table(self) -> Term:
        if self._random.random() < 0.2:
            columns = _select("regionkey", "nationkey % 7", "substr(name, 1, 1)", "nationkey * 0.5")
            return Term(RELATION, f"{columns} FROM nation WHERE nationkey < {self._random.randrange(12)}")
        rows = (", ".join(map(self._value, COLUMNS.values())) for _ in range(self._random.randint(1, 6)))
        return Term(RELATION, f"SELECT * FROM (VALUES ({'), ('.join(rows)})) t({', '.join(COLUMNS)})")

    def _filter(self, a: Term, _: Term) -> tuple[str, list[Term]]:
        return "SELECT * FROM ({0}) a WHERE {1}", [a, self._expression("boolean", _scope("a"))]

    def _project(self, a: Term, _: Term) -> tuple[str, list[Term]]:
        items = [self._expression(type_name, _scope("a")) for type_name in COLUMNS.values()]
        return _select("{1}", "{2}", "{3}", "{4}") + " FROM ({0}) a", [a, *items]

    def _join(self, a: Term, b: Term) -> tuple[str, list[Term]]:
        columns = _select(*(f"{self._pick('a', 'b')}.{name}" for name in COLUMNS))
        key = self._pick("a.k = b.k", "a.n = b.k", "a.s = b.s", "a.k = b.k AND a.x = b.x", "a.k < b.n")
        kind = self._pick("INNER", "INNER", "LEFT", "RIGHT", "FULL")
        rest = (
            self._expression("boolean", _scope("a", "b"))
            if self._random.random() < 0.5
            else Term("boolean", "true")
        )
        return f"{columns} FROM ({{0}}) a {kind} JOIN ({{1}}) b ON {key} AND {{2}}", [a, b, rest]

    def _group(self, a: Term, _: Term) -> tuple[str, list[Term]]:
        number = self._pick("count(*)", "sum(a.n)", "count(DISTINCT a.n)", "max(a.n) FILTER (WHERE {1})")
        money = self._pick("avg(a.x)", "min(a.x)", "sum(DISTINCT a.x)", "count(a.x)")
        keys = self._pick("a.k, a.s", "ROLLUP (a.k, a.s)", "GROUPING SETS ((a.k), (a.s))", "")
        columns = _select(n=number, x=money) if keys else _select("min(a.k)", number, "max(a.s)", money)
        grouping = f" GROUP BY {keys}" if keys else ""
        return f"{columns} FROM ({{0}}) a{grouping}", [a, self._expression("boolean", _scope("a"))]

    def _subquery(self, a: Term, b: Term) -> tuple[str, list[Term]]:
        source = f"FROM ({{1}}) b WHERE {self._pick('b.k = a.k', 'b.n < a.n', 'true', 'b.s = a.s')} AND {{2}}"
        test = self._pick(
            f"EXISTS (SELECT 1 {source})",
            f"NOT EXISTS (SELECT 1 {source})",
            f"a.n IN (SELECT b.n {source})",
            f"a.n NOT IN (SELECT b.n {source})",
            f"a.n >= (SELECT count(*) {source})",
            f"a.x < (SELECT max(b.x) {source})",
            f"a.n {self._pick('> ALL', '< ANY')} (SELECT b.n {source})",
        )
        as_column = _select(n=f"CASE {test} WHEN true THEN 1 WHEN false THEN 0 END") + " FROM ({0}) a"
        template = self._pick(f"SELECT * FROM ({{0}}) a WHERE {test}", as_column)
        return template, [a, b, self._expression("boolean", _scope("b"))]

    def _set_operation(self, a: Term, b: Term) -> tuple[str, list[Term]]:
        operation = f"{self._pick('UNION', 'INTERSECT', 'EXCEPT')} {self._pick('ALL', 'DISTINCT')}"
        return f"SELECT * FROM ({{0}}) {operation} SELECT * FROM ({{1}})", [a, b]

    def _total_order(self) -> str:
        names = self._random.sample(list(COLUMNS), len(COLUMNS))
        return ", ".join(f"a.{name} {self._pick('ASC', 'DESC', 'DESC NULLS FIRST')}" for name in names)

    def _window(self, a: Term, _: Term) -> tuple[str, list[Term]]:
        framed = ["sum(a.n)", "count(*)", "min(a.n)", "first_value(a.n)", "nth_value(a.n, 2)"]
        call = self._pick(*framed, "rank()", "row_number()", "dense_rank()", "lag(a.n)", "ntile(3)")
        frame = self._pick(*_FRAMES) if call in framed else ""
        window = f"{self._pick('PARTITION BY a.k', '')} ORDER BY {self._total_order()} {frame}"
        return _select(n=f"{call} OVER ({window})") + " FROM ({0}) a", [a]

    def _top(self, a: Term, _: Term) -> tuple[str, list[Term]]:
        cut = self._pick("LIMIT 1", "LIMIT 3", "OFFSET 1 LIMIT 2", "FETCH FIRST 2 ROWS WITH TIES")
        return f"SELECT * FROM ({{0}}) a ORDER BY {self._total_order()} {cut}", [a]
