"""Scans of structs, arrays and maps. `--study subfields` times them with subfield pushdown on and off."""

from pathlib import Path

import duckdb
import pyarrow.orc
import pyarrow.parquet

FIELDS = 50
KEYS = 200

_FIELDS = ", ".join(f"f{n}: (hash(range, {n}) % 1000000)::BIGINT" for n in range(FIELDS))


def _maps(distinct_values: int) -> str:
    return f"""SELECT range AS id, map(list_transform(range({KEYS}), lambda k: 'feature_' || k),
        list_transform(range({KEYS}), lambda k: (hash(id * {KEYS} + k) % {distinct_values})::BIGINT)) AS m
        FROM range(100000)"""


# For DuckDB.
TABLES = {
    "wide": f"SELECT range AS id, {{{_FIELDS}}} AS r FROM range(1000000)",
    # Reading one key decompresses the values of all: that is most of the work here,
    "features": _maps(1_000_000),
    # and little of it here.
    "counters": _maps(100),
    "orders": """SELECT range AS id, list_transform(range((1 + hash(range) % 7)::BIGINT), lambda i: {
        part: (hash(id, i) % 200000)::BIGINT, quantity: (hash(i, id) % 50)::BIGINT,
        mode: 'mode ' || hash(id + i) % 7, note: 'a note on the part ' || hash(id, i) % 1000000})
        AS items FROM range(2000000)""",
}


def _alike(sql: str) -> tuple[str, str, str]:
    return sql, sql, sql


# Trino's text, DuckDB's, and ClickHouse's.
_QUERIES = {
    "field": _alike("SELECT sum(r.f17) FROM wide"),
    "fields": _alike(f"SELECT {', '.join(f'sum(r.f{n})' for n in range(FIELDS))} FROM wide"),
    "filter": _alike("SELECT sum(r.f1), sum(r.f2), sum(r.f3) FROM wide WHERE r.f17 < 1000"),
    "key": _alike("SELECT sum(m['feature_117']) FROM features"),
    "counter": _alike("SELECT sum(m['feature_117']) FROM counters"),
    "keytest": _alike("SELECT count(*) FROM features WHERE m['feature_3'] < m['feature_150']"),
    "element": _alike("SELECT sum(items[1].quantity) FROM orders"),
    "size": (
        "SELECT sum(cardinality(items)) FROM orders",
        "SELECT sum(length(items)) FROM orders",
        "SELECT sum(length(items)) FROM orders",
    ),
    "spread": (
        "SELECT mode, sum(quantity) FROM orders, UNNEST(items) GROUP BY mode ORDER BY mode",
        "SELECT i.mode, sum(i.quantity) FROM (SELECT unnest(items) i FROM orders) GROUP BY 1 ORDER BY 1",
        "SELECT i.mode, sum(i.quantity) FROM orders ARRAY JOIN items AS i GROUP BY 1 ORDER BY 1",
    ),
    "match": (
        "SELECT count_if(any_match(items, i -> i.part < 100)) FROM orders",
        "SELECT count_if(len(list_filter(items, lambda i: i.part < 100)) > 0) FROM orders",
        "SELECT countIf(arrayExists(i -> i.part < 100, items)) FROM orders",
    ),
    "whole": (
        "SELECT count(*), max(length(note)), sum(part + quantity), max(mode) FROM orders, UNNEST(items)",
        "SELECT count(*), max(length(note)), sum(part + quantity), max(mode)"
        " FROM (SELECT unnest(items, recursive := true) FROM orders)",
        "SELECT count(*), max(length(i.note)), sum(i.part + i.quantity), max(i.mode)"
        " FROM orders ARRAY JOIN items AS i",
    ),
}


def queries(file_format: str) -> dict[str, tuple[str, str]]:
    return {name: (texts[0], texts[1 if file_format == "parquet" else 2]) for name, texts in _QUERIES.items()}


def write_parquet(target: Path) -> None:
    for table, sql in TABLES.items():
        (target / table).mkdir()
        # A map has many values a row, so its row groups have fewer rows.
        group_rows = 10_240 if table in ("features", "counters") else 122_880
        duckdb.sql(sql).write_parquet(str(target / table / "0.parquet"), row_group_size=group_rows)


def write_orc(parquet: Path, target: Path) -> None:
    for table in TABLES:
        (target / table).mkdir()
        rows = pyarrow.parquet.read_table(parquet / table / "0.parquet")
        pyarrow.orc.write_table(
            rows, target / table / "0.orc", compression="zstd", dictionary_key_size_threshold=0.5
        )
