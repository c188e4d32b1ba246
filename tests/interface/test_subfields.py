"""Scans read only the fields, elements and keys that a query uses."""

import re
from collections.abc import Iterator
from random import Random
from typing import Any

import pyarrow as pa
import pytest
from lake import NO_FILTERS, NO_SUBFIELDS, Lake, open_lake

ITEM = pa.struct([("x", pa.int64()), ("y", pa.string())])
SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("r", pa.struct([("a", ITEM), ("b", pa.int64()), ("items", pa.list_(ITEM))])),
        ("arr", pa.list_(ITEM)),
        ("m", pa.map_(pa.string(), ITEM)),
    ]
)
COLUMNS = [
    [1, 2, 3],
    [((10, "p"), 2, [(1, "i"), (2, "j")]), (None, 3, []), None],
    [[(1, "a"), (2, "b"), (3, "c")], [(4, "d")], None],
    [[("j", (5, "e")), ("k", (6, "f"))], [("j", None)], None],
]


@pytest.fixture(scope="module", params=["orc", "parquet"])
def suffix(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture(scope="module")
def lake(suffix: str, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lake]:
    with open_lake(tmp_path_factory.mktemp("subfields")) as opened:
        opened.write(f"t.{suffix}", pa.table(COLUMNS, SCHEMA))
        yield opened


def parts_read(lake: Lake, sql: str, session: str = "") -> str:
    """What the scans of the plan read, but for the column id."""
    [[plan]] = lake.ask(f"EXPLAIN {sql}", session).rows
    return " ".join(sorted(set(re.findall(r":= ([^:\n]+):.*:REGULAR", plan)) - {"id"}))


@pytest.mark.parametrize(
    ("sql", "shown", "values"),
    [
        ("SELECT r.a.x FROM t", "r.a.x", [10, None, None]),
        ("SELECT id FROM t WHERE r.a.x = 10", "r.a.x", [1]),
        ("SELECT id FROM t WHERE r.b = id + 1 AND r.a IS NULL", "r.a IS NULL r.b", [2]),
        ("SELECT count(r) FROM t", "r IS NULL", [2]),
        ("SELECT arr[1].y FROM t", "arr[1].y", ["a", "d", None]),
        ("SELECT arr[1].x + element_at(arr, 2).x FROM t", "arr[..2].x", [3, None, None]),
        ("SELECT element_at(arr, -1).x FROM t", "arr[*].x", [3, 4, None]),
        ("SELECT element_at(arr, id).x FROM t", "arr[*].x", [1, None, None]),
        ("SELECT cardinality(arr) FROM t", "cardinality(arr)", [3, 1, None]),
        ("SELECT cardinality(arr) + arr[1].x FROM t", "arr[*].x", [4, 5, None]),
        ("SELECT m['j'].x FROM t", "m['j'].x", [5, None, None]),
        ("SELECT id FROM t WHERE element_at(m, 'k').y = 'f'", "m['k'].y", [1]),
        ("SELECT cardinality(m) + m['j'].x FROM t", "m[*].x", [7, None, None]),
        ("SELECT map_keys(m) FROM t", "map_keys(m)", [["j", "k"], ["j"], None]),
        ("SELECT map_values(m)[1].y FROM t", "m[*].y", ["e", None, None]),
        ("SELECT y FROM t, UNNEST(r.items) u(x, y)", "r.items[*].y", ["i", "j"]),
        ("SELECT v.x FROM t, UNNEST(m) u(k, v) WHERE k = 'k'", "m[*].x", [6]),
        ("SELECT transform(arr, e -> e.x + r.b) FROM t", "arr[*].x r.b", [[3, 4, 5], [7], None]),
        ("SELECT filter(arr, e -> e.x > 1)[1].y FROM t", "arr", ["b", "d", None]),
        ("SELECT any_match(arr, e -> e.y = 'c') FROM t", "arr[*].y", [True, False, None]),
        ("SELECT reduce(arr, 0, (s, e) -> s + e.x, s -> s) FROM t", "arr[*].x", [6, 4, None]),
        ("SELECT coalesce(r.a, arr[1]).y FROM t", "arr[1].y r.a.y", ["p", "d", None]),
        ("SELECT s.b FROM (SELECT r s FROM t ORDER BY id DESC LIMIT 2)", "r.b", [None, 3]),
        ("SELECT b.r.a.y FROM t a LEFT JOIN t b ON a.id = b.r.b ORDER BY a.id",
         "r.a.y r.b", [None, "p", None]),
        ("SELECT v[1].x FROM (SELECT arr v FROM t UNION ALL SELECT r.items FROM t WHERE id = 1) "
         "ORDER BY 1", "arr[1].x r.items[1].x", [1, 1, 4, None]),
        ("WITH s AS (SELECT id, m FROM t WHERE random() < 2) "
         "SELECT a.m['j'].x + b.m['k'].x FROM s a, s b WHERE a.id = b.id AND a.id = 1",
         "m['j'].x m['k'].x", [11]),
        ("SELECT (SELECT max(u.id) FROM t u WHERE u.id < t.r.b + t.id) + m['j'].x + m['k'].x "
         "FROM t WHERE id = 1", "m['j', 'k'].x r", [13]),
        ("SELECT count(*) FROM t GROUP BY r.a ORDER BY 1", "r.a", [1, 2]),
        ("SELECT max(arr)[1].x FROM t", "arr", [4]),
    ],
)  # fmt: skip
def test_only_what_is_used_is_read(lake: Lake, sql: str, shown: str, values: list[Any]) -> None:
    assert lake.rows(sql) == [[value] for value in values]
    assert parts_read(lake, sql) == shown
    assert set(parts_read(lake, sql, NO_SUBFIELDS).split()) <= {"r", "arr", "m"}


def test_lookups_fail_as_they_do_on_the_whole_value(lake: Lake) -> None:
    assert lake.error("SELECT m['k'].x FROM t").endswith("Key not present in map: k")
    assert lake.error("SELECT arr[2].x FROM t").endswith("less than or equal to array length: 2 > 1")
    assert lake.error("SELECT arr[0].x FROM t").endswith("SQL array indices start at 1")
    assert lake.error("SELECT transform(arr, e -> 1 / (e.x - 3))[1] FROM t").startswith("DIVISION_BY_ZERO")
    assert lake.rows("SELECT id FROM t WHERE m['k'].x = 6 AND id = 1") == [[1]]


def test_one_field_of_fifty_takes_a_twentieth_of_the_bytes(lake: Lake, suffix: str) -> None:
    random, rows = Random(1), 20_000
    fields = [
        pa.Array.from_buffers(pa.int64(), rows, [None, pa.py_buffer(random.randbytes(8 * rows))])
        for _ in range(50)
    ]
    path = lake.write(
        f"wide.{suffix}", pa.table({"r": pa.StructArray.from_arrays(fields, [f"f{n}" for n in range(50)])})
    )
    answer = lake.ask("SELECT max(r.f17) FROM wide")
    assert answer.rows == [[max(fields[17].to_pylist())]]
    assert 0 < answer.bytes_read < path.stat().st_size / 20


def test_a_filter_on_a_field_prunes_by_statistics(lake: Lake, suffix: str) -> None:
    rows = 200_000
    table = pa.table({"r": pa.StructArray.from_arrays([pa.array(range(rows), pa.float64())], ["x"])})
    lake.write(f"sorted.{suffix}", table, **({} if suffix == "orc" else {"row_group_size": 10_000}))
    sql = "SELECT r FROM sorted WHERE r.x = 150000"
    assert lake.rows(sql) == [[[150_000]]]
    assert lake.ask(sql).bytes_read < lake.ask(sql, NO_SUBFIELDS).bytes_read / 4


def test_a_filter_on_an_element_prunes_unless_the_lookup_can_fail(lake: Lake, suffix: str) -> None:
    rows = 60_000
    values = pa.array(range(2 * rows), pa.float64())
    # The first row is empty.
    offsets = pa.array([0, *range(0, 2 * rows, 2)], pa.int32())
    items = pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays([values], ["x"]))
    table = pa.table({"arr": items, "m": pa.MapArray.from_arrays(offsets, ["j", "k"] * rows, values)})
    lake.write(f"elements.{suffix}", table, **({} if suffix == "orc" else {"row_group_size": 10_000}))
    for element in ("element_at(arr, 2).x", "element_at(m, 'k')"):
        sql = f"SELECT count(*) FROM elements WHERE {element}"
        assert [lake.value(f"{sql} {test}") for test in ("= 90001", "IS NULL", "> -1")] == [1, 1, rows - 1]
        assert lake.ask(f"{sql} = 90001").bytes_read < lake.ask(f"{sql} = 90001", NO_FILTERS).bytes_read / 2
    assert "Key not present" in lake.error("SELECT count(*) FROM elements WHERE m['k'] = 90001")


@pytest.mark.parametrize("change", ["none", "moved", "missing", "shorter"])
def test_keys_are_found_where_large_maps_stop_being_alike(lake: Lake, suffix: str, change: str) -> None:
    keys = [f"key {n}" for n in range(40)]
    odd = {
        "none": keys,
        "moved": keys[::-1],
        "missing": [*keys[:30], "other", *keys[31:]],
        "shorter": keys[:9],
    }
    maps = [
        None
        if row % 50 == 7
        else {key: row * 100 + n for n, key in enumerate(odd[change] if row == 7500 else keys)}
        for row in range(8000)
    ]
    table = pa.table({"id": range(8000), "m": pa.array(maps, pa.map_(pa.string(), pa.int64()))})
    lake.write(
        f"alike.{suffix}",
        table,
        **({"row_index_stride": 500} if suffix == "orc" else {"data_page_size": 9000}),
    )
    for step in (1, 1500):
        lookups = "element_at(m, 'key 30'), element_at(m, 'key 3')"
        sql = f"SELECT {lookups} FROM alike WHERE id % {step} = 0 ORDER BY id"
        assert lake.rows(sql) == [[(m or {}).get("key 30"), (m or {}).get("key 3")] for m in maps[::step]]
