"""The test files of Apache ORC and Parquet read as their manifest says."""

import json
import math
import struct
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
from harness import Json
from lake import Lake, open_lake

FOLDER = Path(__file__).parents[3] / "shared/formats"
if not FOLDER.exists():
    pytest.skip("../shared/formats is absent", allow_module_level=True)
FILES = [json.loads(line) for line in (FOLDER / "manifest.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def lake() -> Iterator[Lake]:
    with open_lake(FOLDER) as opened:
        yield opened


def figures_of(kind: str) -> dict[str, str]:
    """The SQL for each of the manifest's figures about a column x."""
    figures = {"non_null": "count(x)", "min": "min(x)", "max": "max(x)", "sum": "sum(x)"}
    if kind in ("real", "double"):
        numbers = {
            name: f"{name}(CAST(x AS double)) FILTER (WHERE NOT is_nan(x))" for name in ("min", "max", "sum")
        }
        return figures | numbers | {"nan": "count_if(is_nan(x))"}
    if kind == "varbinary":
        return figures | {
            "min": "lower(to_hex(min(x)))",
            "max": "lower(to_hex(max(x)))",
            "sum": "sum(length(x))",
        }
    sums = {
        "boolean": "count_if(x)",
        "varchar": "sum(length(to_utf8(x)))",
        "bigint": "sum(CAST(x AS decimal(38)))",
    }
    return figures | {"sum": "sum(cardinality(x))" if kind in ("array", "map") else sums.get(kind, "sum(x)")}


def agrees(kind: str, figure: str, actual: Any, expected: Any) -> bool:
    if figure == "sum" and kind in ("real", "double"):
        return math.isclose(float(actual or 0), float(expected), rel_tol=1e-6, abs_tol=1e-9)
    if kind == "real" and figure in ("min", "max"):
        return bool(float(actual) == struct.unpack("f", struct.pack("f", float(expected)))[0])
    if figure == "sum" or kind == "decimal":
        return Decimal(actual or 0) == Decimal(expected)
    return bool(actual == expected)


def check(lake: Lake, values: str, column: Json, declared: str) -> None:
    """`values` is a query of one column, x."""
    kind = (column["type"] or declared).partition("(")[0]
    wanted = {name: sql for name, sql in figures_of(kind).items() if column.get(name) is not None}
    answer = lake.ask(f"SELECT {', '.join(wanted.values())} FROM ({values})")
    assert not answer.error, values
    for figure, actual in zip(wanted, answer.rows[0], strict=True):
        assert agrees(kind, figure, actual, column[figure]), f"{figure} of {values}"
    for place, child in enumerate(column.get("children", [])):
        if kind == "row":
            inner = f"SELECT x[{place + 1}] x FROM ({values})"
        elif kind == "map":
            inner = f"SELECT {'kv'[place]} x FROM ({values}), UNNEST(x) u(k, v)"
        else:
            inner = f"SELECT e x FROM ({values}), UNNEST(transform(x, e -> ROW(e))) u(e)"
        check(lake, inner, child, "")


@pytest.mark.parametrize("entry", FILES, ids=lambda entry: entry["file"])
def test_a_file_reads_as_the_manifest_says(lake: Lake, entry: Json) -> None:
    table = f"'{entry['file']}'"
    assert lake.ask(f"SELECT count(*) FROM {table}").rows == [[entry["rows"]]]
    described = lake.ask(f"DESCRIBE {table}").rows
    for column, (name, declared, *_) in zip(entry["columns"], described, strict=True):
        assert name == column["name"].lower()
        assert column["type"] is None or declared.replace('"', "").lower() == column["type"].lower()
        check(lake, f'SELECT "{name}" x FROM {table}', column, declared)


@pytest.mark.parametrize(
    "file",
    ["orc/over1k_bloom.orc", "orc/orc_split_elim_new.orc", "parquet/data_index_bloom_encoding_stats.parquet"],
)
def test_no_index_hides_a_value_that_is_there(lake: Lake, file: str) -> None:
    for name, declared, *_ in lake.ask(f"DESCRIBE '{file}'").rows:
        text = f"to_hex({name})" if declared == "varbinary" else f"CAST({name} AS varchar)"
        counts = (
            f"SELECT {text}, count(*) FROM '{file}' WHERE {name} IS NOT NULL GROUP BY 1 ORDER BY 1 LIMIT 5"
        )
        for value, count in lake.ask(counts).rows:
            literal = f"X'{value}'" if declared == "varbinary" else f"CAST('{value}' AS {declared})"
            assert lake.ask(f"SELECT count(*) FROM '{file}' WHERE {name} = {literal}").rows == [[count]], (
                literal
            )
