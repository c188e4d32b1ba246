"""Types and values. The expected files hold Trino's answers, but for messages and documented differences."""

from collections.abc import Callable
from pathlib import Path

import trino.exceptions
from catalogs import Rubato
from database_servers import Database
from database_types import create_type_tables
from harness import Server

LENIENT = {
    "unsupported-type-handling": "CONVERT_TO_VARCHAR",
    "decimal-mapping": "ALLOW_OVERFLOW",
    "decimal-default-scale": "2",
    "decimal-rounding-mode": "HALF_EVEN",
}


def variants(database: Database) -> dict[str, dict[str, str]]:
    if database.connector == "mysql":
        url = f"{database.url}?zeroDateTimeBehavior=CONVERT_TO_NULL&yearIsDateType=false"
        lenient = {"connection-url": url, "jdbc-types-mapped-to-varchar": "int unsigned,datetime"}
        return {"strict": {}, "lenient": LENIENT | lenient}
    return {
        "strict": {},
        "lenient": LENIENT | {"postgresql.array-mapping": "AS_ARRAY"},
        "textual": {
            "postgresql.array-mapping": "AS_JSON",
            "jdbc-types-mapped-to-varchar": "bool,numeric,timestamptz,bpchar",
        },
    }


def describe(server: Server, table: str) -> str:
    types = [row[1] for row in server.rows(f"DESCRIBE {table}") if row[0] == "v"]
    if not types:
        return "hidden"
    cursor = server.cursor(legacy_primitive_types=True)
    try:
        values = [row[0] for row in cursor.execute(f"SELECT v FROM {table} ORDER BY id").fetchall()]
    except trino.exceptions.TrinoQueryError as error:
        return f"{types[0]} {error.error_name}: {error.message}".replace(table.partition(".")[0], "db")
    assert values[0] is None
    return f"{types[0]} {values[1:]}".replace("long " * 300, "300 times long")


def report(server: Server, catalogs: list[str], names: list[str]) -> list[str]:
    """A line for each column, and one more for each catalog in which it differs from the first."""
    lines = []
    for name in names:
        found = [describe(server, f"{catalog}.shop.type_{name}") for catalog in catalogs]
        lines.append(f"{name}: {found[0]}")
        lines += [f"  {catalog}: {it}" for catalog, it in zip(catalogs, found, strict=True) if it != found[0]]
    return lines


def test_every_type_reads_as_in_trino(database: Database, rubato_with: Callable[..., Rubato]) -> None:
    names = list(create_type_tables(database))
    catalogs = {name: database.properties | extra for name, extra in variants(database).items()}
    with rubato_with(**catalogs).serve() as server:
        lines = report(server, list(catalogs), names)
    assert lines == Path(__file__).with_name(f"{database.connector}_types.txt").read_text().splitlines()


def test_decimal_rounding_modes(database: Database, rubato_with: Callable[..., Rubato]) -> None:
    database.run(
        """CREATE TABLE halves (id integer, v decimal(50, 2));
        INSERT INTO halves VALUES (1, 2.5), (2, -2.5), (3, 3.5), (4, 2.51), (5, -0.01), (6, 7)"""
    )
    expected = {
        "up": "3 -3 4 3 -1 7",
        "down": "2 -2 3 2 0 7",
        "ceiling": "3 -2 4 3 0 7",
        "floor": "2 -3 3 2 -1 7",
        "half_up": "3 -3 4 3 0 7",
        "half_down": "2 -2 3 3 0 7",
        "half_even": "2 -2 4 3 0 7",
    }
    overflowing = database.properties | {"decimal-mapping": "ALLOW_OVERFLOW"}
    rubato = rubato_with(
        exact=overflowing, **{mode: overflowing | {"decimal-rounding-mode": mode} for mode in expected}
    )
    for mode, values in expected.items():
        assert rubato.lines(f"SELECT v FROM {mode}.shop.halves ORDER BY id") == values.split()
    assert rubato.lines("SELECT id FROM half_up.shop.halves WHERE v = 3 ORDER BY id") == ["1", "4"]
    assert "without rounding (see decimal-rounding-mode)" in rubato.error("SELECT v FROM exact.shop.halves")
