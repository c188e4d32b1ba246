"""Random scalar expressions, from operators and from the functions that a server lists."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from differential.literals import POOLS, literal
from differential.terms import Term

NUMBERS = ["tinyint", "smallint", "integer", "bigint", "real", "double", "decimal(6,2)", "decimal(30,10)"]
MOMENTS = ["date", "timestamp(3)", "timestamp(6)", "timestamp(3) with time zone"]
UNORDERED = {"json", "map(varchar,bigint)"}

# Their answers differ from run to run or from server to server, or grow with an argument's value.
_LEFT_OUT = re.compile(
    r"^(rand|random|uuid|shuffle|now|current_.*|localtime.*|version|fail|repeat|sequence|lpad|rpad|bar|render"
    r"|combinations|typeof|codepoint|word_stem|inverse_.*|.*_cdf)$"
)
_PLACES = [-3, -1, 0, 1, 4]
_UNITS = ["'millisecond'", "'second'", "'hour'", "'day'", "'week'", "'month'", "'quarter'", "'year'"]


@dataclass(frozen=True)
class Form:
    template: str
    parameters: tuple[str, ...]
    result: str


def _concrete(pattern: str, element: str, variant: int) -> str:
    """A type that has a pool, for a type in a signature; anything else if there is none."""
    text = pattern.replace(", ", ",")
    text = re.sub(r"\b(var)?char\(\w+\)", "varchar", text)
    text = re.sub(r"decimal\(\w+,\w+\)", ("decimal(6,2)", "decimal(30,10)")[variant], text)
    text = re.sub(r"timestamp\(\w+\)$", ("timestamp(3)", "timestamp(6)")[variant], text)
    text = re.sub(r"(time|timestamp)\([a-z]\w*\)", r"\1(3)", text)
    return re.sub(r"\b[ET]\b", element, text.replace("(K,V)", "(varchar,bigint)"))


def function_forms(listing: Iterable[Sequence[str]]) -> set[Form]:
    """`listing` is the rows of SHOW FUNCTIONS."""
    forms = set()
    for name, result, parameters, kind, *_ in listing:
        if kind != "scalar" or _LEFT_OUT.match(name) or not re.fullmatch(r"\w+", name):
            continue
        for variant, element in enumerate(("bigint", "varchar")):
            types = [_concrete(p, element, variant) for p in re.split(r", (?![^(]*\))", parameters) if p]
            if name in ("concat", "map_concat") and len(types) == 1:  # Listed once, but it repeats.
                types *= 2
            returned = _concrete(result, element, variant)
            if not all(t in POOLS for t in (*types, returned)):
                continue
            if name in ("round", "truncate") and len(types) == 2:
                # Trino takes minutes to round to two billion places.
                forms |= {Form(f"{name}({{0}}, {places})", (types[0],), returned) for places in _PLACES}
                continue
            if name == "from_utf8" and types[1:] == ["bigint"]:
                # Trino never returns from some replacements that are no code points.
                forms |= {Form(f"{name}({{0}}, {point})", (types[0],), returned) for point in (63, 0x1F600)}
                continue
            for unit in _UNITS if name in ("date_add", "date_diff", "date_trunc") else [None]:
                taken = types[1:] if unit else types
                slots = [unit] * bool(unit) + [f"{{{i}}}" for i in range(len(taken))]
                forms.add(Form(f"{name}({', '.join(map(str, slots))})", tuple(taken), returned))
    return forms


def operator_forms() -> set[Form]:
    forms = {Form(f"({{0}} {op} {{1}})", ("boolean",) * 2, "boolean") for op in ("AND", "OR")}
    forms |= {Form("(NOT {0})", ("boolean",), "boolean"), Form("({0} LIKE {1})", ("varchar",) * 2, "boolean")}
    for t in POOLS:
        tests = ["=", "<>", "IS DISTINCT FROM"] + ([] if t in UNORDERED else ["<", ">="])
        forms |= {Form(f"({{0}} {op} {{1}})", (t, t), "boolean") for op in tests}
        forms |= {
            Form("({0} IS NULL)", (t,), "boolean"),
            Form("({0} IN ({1}, {2}))", (t, t, t), "boolean"),
            Form("(CASE WHEN {0} THEN {1} ELSE {2} END)", ("boolean", t, t), t),
            Form("coalesce({0}, {1})", (t, t), t),
            Form("nullif({0}, {1})", (t, t), t),
            Form("try({0})", (t,), t),
        }
    for index, t in enumerate(NUMBERS):
        forms.add(Form("(-{0})", (t,), t))
        for other in NUMBERS[: index + 1]:
            forms |= {Form(f"CAST({{0}} {op} {{1}} AS {t})", (t, other), t) for op in "+-*/%"}
            forms.add(Form("({0} BETWEEN {1} AND {2})", (t, other, other), "boolean"))
    for family in ([*NUMBERS, "boolean", "varchar"], [*MOMENTS, "varchar"]):
        forms |= {
            Form(f"{c}({{0}} AS {b})", (a,), b) for a in family for b in family for c in ("CAST", "TRY_CAST")
        }
    for t in MOMENTS:
        for interval in ("interval day to second", "interval year to month"):
            forms |= {Form(f"({{0}} {op} {{1}})", (t, interval), t) for op in "+-"}
    for element in ("bigint", "varchar"):
        array = f"array({element})"
        forms |= {
            Form("ARRAY[{0}, {1}]", (element, element), array),
            Form("({0} || {1})", (array, array), array),
            Form("filter({0}, e -> e <> {1})", (array, element), array),
            Form("transform({0}, e -> coalesce(e, {1}))", (array, element), array),
            Form("any_match({0}, e -> e > {1})", (array, element), "boolean"),
        }
    return forms


class Expressions:
    def __init__(self, forms: Iterable[Form]) -> None:
        # By result, then by name, so that a function with many overloads is no likelier than another.
        self._forms: dict[str, dict[str, list[Form]]] = defaultdict(lambda: defaultdict(list))
        for form in sorted(forms, key=repr):
            self._forms[form.result][form.template].append(form)

    def make(self, random: Random, type_name: str, depth: int, columns: Mapping[str, str]) -> Term:
        """`columns` has the type of each column in scope."""
        if depth == 0 or random.random() < 0.1:
            fitting = [name for name, column_type in columns.items() if column_type == type_name]
            if fitting and random.random() < 0.8:
                return Term(type_name, random.choice(fitting))
            return literal(random, type_name)
        form = random.choice(random.choice(list(self._forms[type_name].values())))
        children = tuple(self.make(random, p, random.randrange(depth), columns) for p in form.parameters)
        return Term(type_name, form.template, children)

    def any(self, random: Random) -> Term:
        weights = [len(self._forms[name]) for name in POOLS]
        return self.make(random, random.choices(list(POOLS), weights)[0], 3, {})
