"""Seeded random queries give the same rows with pushdown, without it, and on a copy in memory."""

import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import trino.exceptions
from catalogs import Rubato
from database_servers import Database

SEED = int(os.environ.get("RUBATO_SEED", "1"))
QUERIES = int(os.environ.get("RUBATO_QUERIES", "120"))


@dataclass
class Column:
    family: str
    postgresql: str
    mysql: str
    values: list[str]


TEXTS = ["''", "'k'", "'K'", "'k '", "'a'", "'B'", "'é'", "'e'", "'a_%'", "'ß'", "'ss'", "'k\t'", "' '"]
WIDE_TEXTS = [*TEXTS, "'😀'", "'ｋ'"]
INTEGERS = ["0", "1", "2", "-3", "7", "32767"]
TIMES = ["'1969-12-31 23:59:59.999'", "'2024-02-29 00:00:00'", "'2024-02-29 12:00:00.5'"]
COLUMNS = {
    "i": Column("number", "smallint", "smallint", INTEGERS),
    "u": Column("number", "bigint", "int unsigned", ["0", "1", "2", "4294967295"]),
    "d": Column("number", "numeric(7,2)", "decimal(7,2)", ["0", "1", "-0.05", "2.5", "99999.99"]),
    "w": Column("number", "numeric(20)", "bigint unsigned", ["0", "2", "18446744073709551615"]),
    "f": Column("floating", "double precision", "double", ["0", "1", "-0.5", "2.25"]),
    "r": Column("floating", "real", "float", ["0", "1", "0.125"]),
    "s": Column("text", "varchar(5)", "varchar(5)", WIDE_TEXTS),
    "t": Column("text", "varchar(5) COLLATE blind", "varchar(5) CHARACTER SET latin1", TEXTS),
    "p": Column("text", 'text COLLATE "de-x-icu"', "varchar(5) COLLATE utf8mb4_bin", WIDE_TEXTS),
    "e": Column("text", "letter", "enum('k', 'a', 'B', '1')", ["'k'", "'a'", "'B'", "'1'"]),
    "c": Column("char", "char(3)", "char(3)", TEXTS),
    "b": Column("boolean", "boolean", "bit(1)", ["true", "false"]),
    "x": Column("binary", "bytea", "varbinary(5)", ["''", "'k'", "'K'", "'k '"]),
    "a": Column("time", "date", "date", ["'1582-10-10'", "'2024-02-29'", "'9999-12-31'"]),
    "m": Column("time", "timestamp(3)", "datetime(3)", TIMES),
    "z": Column("instant", "timestamptz(3)", "timestamp(3) NULL", TIMES[1:]),
}
LITERALS = {
    "number": [*INTEGERS, "2.5", "-0.05", "0.001", "4294967295", "18446744073709551615.0"],
    "floating": ["0e0", "1e0", "0.1e0", "REAL '0.125'", "nan()", "infinity()", "-infinity()"],
    "text": [*WIDE_TEXTS, "'1'"],
    "char": [*TEXTS, "CHAR 'k'"],
    "boolean": ["true", "false"],
    "binary": ["X''", "X'6b'", "X'6b20'", "X'ff'"],
    "time": ["DATE '2024-02-29'", "DATE '-0001-01-01'", *(f"TIMESTAMP {time}" for time in TIMES)],
    "instant": ["TIMESTAMP '2024-02-29 00:00:00 +09:00'", "TIMESTAMP '2024-02-29 03:00:00.5 UTC'"],
}
POSTGRESQL_SETUP = """
    CREATE COLLATION IF NOT EXISTS blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
    CREATE TYPE letter AS ENUM ('k', 'a', 'B', '1');
"""


def create_table(database: Database, rng: random.Random) -> None:
    has_nan = database.connector == "postgresql"

    def value(column: Column) -> str:
        odd = ["'NaN'", "'Infinity'"] if has_nan and column.family == "floating" else []
        return rng.choice(["NULL", *column.values, *odd])

    columns = ", ".join(f"{name} {getattr(column, database.connector)}" for name, column in COLUMNS.items())
    rows = ", ".join(f"({i}, {', '.join(map(value, COLUMNS.values()))})" for i in range(40))
    histograms = f"ANALYZE TABLE mixed UPDATE HISTOGRAM ON {', '.join(COLUMNS)}"
    database.run(
        f"""{POSTGRESQL_SETUP if has_nan else ""}
        CREATE TABLE mixed (id integer PRIMARY KEY, {columns});
        CREATE INDEX by_s ON mixed (s);
        CREATE INDEX by_t ON mixed (t);
        INSERT INTO mixed VALUES {rows};
        {"ANALYZE mixed" if has_nan else f"ANALYZE TABLE mixed; {histograms}"}"""
    )


class Generator:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng

    def family(self) -> str:
        return self.rng.choice(list(COLUMNS.values())).family

    def column(self, tables: str, family: str) -> str:
        names = [name for name, column in COLUMNS.items() if column.family == family]
        return f"{self.rng.choice(tables)}.{self.rng.choice(names)}"

    def literal(self, family: str) -> str:
        return self.rng.choice(LITERALS[family])

    def value(self, tables: str, family: str) -> str:
        column, other = self.column(tables, family), self.column(tables, family)
        table = self.rng.choice(tables)
        if self.rng.random() < 0.7:
            return column
        otherwise = self.rng.choice([other, "NULL"])
        forms = [
            f"coalesce({column}, {self.rng.choice([other, self.literal(family)])})",
            f"CASE WHEN {self.predicate(tables, 0)} THEN {column} ELSE {otherwise} END",
        ]
        if family == "number":
            forms += [f"{table}.i / 2", f"{table}.u % 3", f"{table}.d * {table}.u", f"{table}.i - {table}.w"]
        return self.rng.choice(forms)

    def predicate(self, tables: str, depth: int = 2) -> str:
        rng, family = self.rng, self.family()
        if depth > 0 and rng.random() < 0.4:
            a, b = self.predicate(tables, depth - 1), self.predicate(tables, depth - 1)
            return rng.choice([f"({a} AND {b})", f"({a} OR {b})", f"(NOT {a})"])
        value, literal = self.value(tables, family), self.literal(family)
        comparison = rng.choice(["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"])
        forms = [
            f"{value} {comparison} {literal}",
            f"{literal} {comparison} {value}",
            f"{value} {comparison} {self.column(tables, family)}",
            f"{value} IN ({literal}, {self.literal(family)}{rng.choice(['', '', ', NULL'])})",
            f"{value} IS NULL",
        ]
        if family in ("text", "char"):
            forms.append(f"{value} LIKE {rng.choice(["'k%'", "'_'", "'%s'", "'k'", "'a#_%' ESCAPE '#'"])}")
        return f"({rng.choice(forms)})"

    def aggregate(self, tables: str) -> str:
        value, number = self.value(tables, self.family()), self.value(tables, "number")
        floating = self.column(tables, "floating")
        calls = ["count(*)", f"count({value})", f"count(DISTINCT {value})", f"min({value})", f"max({value})"]
        calls += [f"sum({number})", f"avg({number})", f"sum({floating})", f"avg({floating})"]
        return self.rng.choice(calls) + self.rng.choice(
            ["", "", f" FILTER (WHERE {self.predicate(tables, 0)})"]
        )

    def source(self) -> tuple[str, str]:
        """FROM and WHERE, and the letters that name the tables."""
        rng, family = self.rng, self.family()
        on = f"{self.column('l', family)} = {self.column('r', family)}"
        on += rng.choice(["", f" AND {self.predicate('lr', 0)}"])
        if (form := rng.random()) < 0.55:
            return f"mixed l WHERE {rng.choice(['true', self.predicate('l')])}", "l"
        if form < 0.7:
            return f"mixed l WHERE {rng.choice(['', 'NOT'])} EXISTS (SELECT 1 FROM mixed r WHERE {on})", "l"
        kind = rng.choice(["INNER", "INNER", "LEFT", "RIGHT", "FULL"])
        return f"mixed l {kind} JOIN mixed r ON {on} WHERE {rng.choice(['true', self.predicate('lr')])}", "lr"

    def query(self) -> str:
        source, tables = self.source()
        value, calls = (
            self.value(tables, self.family()),
            f"{self.aggregate(tables)}, {self.aggregate(tables)}",
        )
        ids = ", ".join(f"{table}.id" for table in tables)
        order = self.rng.choice(["", "DESC", "NULLS FIRST", "DESC NULLS FIRST"])
        having = self.rng.choice(["", "HAVING count(*) > 2"])
        return self.rng.choice(
            [
                f"SELECT {ids}, {value} FROM {source}",
                f"SELECT {calls} FROM {source}",
                f"SELECT {value}, {calls} FROM {source} GROUP BY 1 {having}",
                f"SELECT {value}, {ids} FROM {source} ORDER BY 1 {order}, {ids} LIMIT 5",
            ]
        )


def outcome(cursor: Any, sql: str) -> list[str] | str:
    """The rows, or the name of the error."""
    try:
        rows = [repr(row) for row in cursor.execute(sql).fetchall()]
    except trino.exceptions.TrinoUserError as error:
        return str(error.error_name)
    return rows if "ORDER BY" in sql else sorted(rows)


def test_pushdown_changes_no_answer(database: Database, rubato_with: Callable[..., Rubato]) -> None:
    rng = random.Random(SEED)
    create_table(database, rng)
    with rubato_with(db=database.properties).serve() as server:
        server.rows("CREATE TABLE memory.default.mixed AS SELECT * FROM db.shop.mixed")
        remote = {"catalog": "db", "schema": "shop", "legacy_primitive_types": True}
        pushing = server.cursor(**remote)
        fetching = server.cursor(**remote, session_properties={"pushdown_filter_enabled": "false"})
        copy = server.cursor(catalog="memory", schema="default", legacy_primitive_types=True)
        answered = 0
        for sql in (Generator(rng).query() for _ in range(QUERIES)):
            expected = outcome(copy, sql)
            assert outcome(pushing, sql) == expected, sql
            assert outcome(fetching, sql) == expected, sql
            answered += isinstance(expected, list)
    assert answered > 0.9 * QUERIES
