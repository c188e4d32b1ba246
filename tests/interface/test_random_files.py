"""Seeded random nested files give the rows that were written, whatever is pushed down."""

import base64
import datetime
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Any

import pyarrow as pa
import pytest
from lake import Lake, open_lake

SEEDS = range(int(os.environ.get("RUBATO_FILE_SEEDS", "8")))
# Each makes a value of a small number.
SCALARS: dict[pa.DataType, Callable[[int], Any]] = {
    pa.bool_(): lambda n: n % 3 == 0,
    pa.int8(): lambda n: n % 100 - 50,
    pa.int32(): lambda n: n * 7919 - 10_000,
    pa.int64(): lambda n: n * 1_000_000_007,
    pa.float64(): lambda n: n / 4,
    pa.string(): lambda n: f"{n}" * (n % 9),
    pa.binary(): lambda n: bytes([n % 256]) * (n % 15),
    pa.date32(): lambda n: datetime.date(1960, 1, 1) + datetime.timedelta(n),
    pa.decimal128(9, 2): lambda n: Decimal(n * 31).scaleb(-2),
    pa.decimal128(25, 1): lambda n: Decimal(n * 10**19).scaleb(-1),
}
KEYS: dict[pa.DataType, list[Any]] = {
    pa.int32(): list(range(6)),
    pa.string(): ["", "a", "b", "a rather long key"],
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lake]:
    with open_lake(tmp_path_factory.mktemp("random")) as opened:
        yield opened


def random_type(random: Random, depth: int) -> pa.DataType:
    if depth == 0:
        return random.choice(list(SCALARS))
    children = [random_type(random, random.randrange(depth)) for _ in range(random.randint(1, 3))]
    fields = [pa.field(f"f{place}", child, random.random() < 0.8) for place, child in enumerate(children)]
    return random.choice(
        [pa.struct(fields), pa.list_(fields[0]), pa.map_(random.choice(list(KEYS)), children[0])]
    )


def make_values(random: Random, field: pa.Field) -> Callable[[], Any]:
    """Each node has its own share of NULLs, of distinct values and of elements."""
    kind, nulls = field.type, random.choice([0, 0, 0.05, 0.4, 0.95]) if field.nullable else 0
    distinct, longest = random.choice([1, 5, 3000]), random.choice([1, 2, 5])
    fields = [kind.item_field] if pa.types.is_map(kind) else [kind.field(i) for i in range(kind.num_fields)]
    children = [make_values(random, child) for child in fields]

    def value() -> Any:
        if random.random() < nulls:
            return None
        if pa.types.is_struct(kind):
            return {part.name: child() for part, child in zip(fields, children, strict=True)}
        if pa.types.is_map(kind):
            return [(key, children[0]()) for key in random.sample(KEYS[kind.key_type], random.randint(0, 4))]
        if pa.types.is_list(kind):
            return [children[0]() for _ in range(random.randint(0, longest))]
        return SCALARS[kind](random.randrange(distinct))

    return value


def as_json(value: Any, kind: pa.DataType) -> Any:
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return [as_json(value[field.name], field.type) for field in kind]
    if pa.types.is_map(kind):
        return {str(key): as_json(part, kind.item_type) for key, part in value}
    if pa.types.is_list(kind):
        return [as_json(part, kind.value_type) for part in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value) if isinstance(value, Decimal | datetime.date) else value


@dataclass
class Part:
    """An expression, and what it gives for the JSON of the value that it starts from."""

    sql: str
    of: Callable[[Any], Any]

    def then(self, template: str, step: Callable[[Any], Any]) -> "Part":
        return Part(template.format(self.sql), lambda row: None if (v := self.of(row)) is None else step(v))


def random_part(random: Random, part: Part, kind: pa.DataType) -> Part:
    choice = random.random()
    if choice < 0.07:
        return Part(f"({part.sql} IS NULL)", lambda row: part.of(row) is None)
    if choice < 0.14 or kind in SCALARS:
        return part
    if pa.types.is_struct(kind):
        place = random.randrange(kind.num_fields)
        return random_part(random, part.then(f"{{}}.f{place}", lambda v: v[place]), kind[place].type)
    if choice < 0.25:
        return part.then("cardinality({})", len)
    if pa.types.is_map(kind):
        key = random.choice(KEYS[kind.key_type])
        return random_part(
            random, part.then(f"element_at({{}}, {key!r})", lambda v: v.get(str(key))), kind.item_type
        )
    if choice < 0.5:
        inner = random_part(random, Part("e", lambda element: element), kind.value_type)
        return part.then(f"transform({{}}, e -> {inner.sql})", lambda v: [inner.of(e) for e in v])
    index = random.choice([0, 0, 1, 2, -1])
    lookup = f"element_at({{}}, {index + (index >= 0)})"
    return random_part(
        random, part.then(lookup, lambda v: v[index] if len(v) > max(index, 0) else None), kind.value_type
    )


def random_conditions(random: Random, tested: Part, rows: list[list[Any]]) -> list[Part]:
    low, step, value = (
        random.randrange(len(rows)),
        random.choice([2, 13, 301]),
        tested.of(random.choice(rows)),
    )
    conditions = [
        Part(f"id BETWEEN {low} AND {low + 150}", lambda row: low <= row[0] <= low + 150),
        Part(f"id % {step} = 1", lambda row: row[0] % step == 1),
        Part("id % 1000 < 60", lambda row: row[0] % 1000 < 60),
        Part(f"{tested.sql} IS NOT NULL", lambda row: tested.of(row) is not None),
    ]
    if type(value) in (int, bool):
        conditions += [tested.then(f"{{}} = {value}", lambda other: other == value)] * 3
    return random.sample(conditions, random.randint(1, 2))


def orc_options(random: Random) -> dict[str, Any]:
    return {
        "file_version": random.choice(["0.11", "0.12"]),
        "compression": random.choice(["uncompressed", "zlib", "snappy", "lz4", "zstd"]),
        "row_index_stride": random.choice([7, 100, 10_000]),
        "batch_size": 500,
        "stripe_size": random.choice([1024, 1 << 26]),
        "dictionary_key_size_threshold": random.choice([0.0, 1.0]),
    }


def parquet_options(random: Random, rows: int) -> dict[str, Any]:
    return {
        "data_page_version": random.choice(["1.0", "2.0"]),
        "compression": random.choice(["none", "snappy", "snappy", "gzip", "lz4", "zstd"]),
        "data_page_size": random.choice([1, 500, 1 << 20]),
        "write_batch_size": random.choice([5, 100]),
        "row_group_size": random.choice([rows // 3, rows]),
        "use_dictionary": random.random() < 0.6,
        "dictionary_pagesize_limit": random.choice([200, 1 << 20]),
        "write_page_index": random.random() < 0.5,
        "use_compliant_nested_type": random.random() < 0.5,
    }


def leaves_of(path: str, kind: pa.DataType, element: str | None) -> Iterator[tuple[str, pa.DataType]]:
    if pa.types.is_struct(kind):
        for field in kind:
            yield from leaves_of(f"{path}.{field.name}", field.type, element)
    elif pa.types.is_map(kind):
        yield from leaves_of(f"{path}.key_value.value", kind.item_type, element)
    elif pa.types.is_list(kind):
        yield from leaves_of(f"{path}.list.{element or kind.value_field.name}", kind.value_type, element)
    else:
        yield path, kind


def random_encoding(random: Random, kind: pa.DataType) -> str:
    if kind in (pa.string(), pa.binary()):
        return random.choice(["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
    if pa.types.is_integer(kind):
        return random.choice(["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"])
    return random.choice(["PLAIN", "RLE" if kind == pa.bool_() else "BYTE_STREAM_SPLIT"])


def with_nulls_inherited(values: pa.Array) -> pa.Array:
    """liborc writes a damaged file unless a struct inside a NULL struct is marked NULL too."""
    mask = values.is_null()
    if pa.types.is_struct(values.type):
        fields = [with_nulls_inherited(field) for field in values.flatten()]
        return pa.StructArray.from_arrays(fields, values.type.names, mask=mask)
    if pa.types.is_map(values.type):
        return pa.MapArray.from_arrays(
            values.offsets, values.keys, with_nulls_inherited(values.items), mask=mask
        )
    if pa.types.is_list(values.type):
        return pa.ListArray.from_arrays(values.offsets, with_nulls_inherited(values.values), mask=mask)
    return values


def write_random_file(
    lake: Lake, name: str, random: Random, rows: int
) -> tuple[list[pa.Field], list[list[Any]]]:
    """Returns the nested columns, and the JSON of each row: its id, then those columns."""
    fields = [pa.field(f"c{place}", random_type(random, place + 2)) for place in range(3)]
    columns = [[value() for _ in range(rows)] for value in [make_values(random, field) for field in fields]]
    table = pa.table([list(range(rows)), *columns], pa.schema([pa.field("id", pa.int64()), *fields]))
    options = orc_options(random) if name.endswith(".orc") else parquet_options(random, rows)
    if options.get("use_dictionary") is False:
        element = "element" if options["use_compliant_nested_type"] else None
        leaves = [leaf for field in fields for leaf in leaves_of(field.name, field.type, element)]
        options["column_encoding"] = {path: random_encoding(random, kind) for path, kind in leaves}
    if name.endswith(".orc"):
        table = pa.table(
            [with_nulls_inherited(c.combine_chunks()) for c in table.columns], table.column_names
        )
    lake.write(name, table, **options)
    kinds = [field.type for field in table.schema]
    return fields, [list(map(as_json, row, kinds)) for row in zip(range(rows), *columns, strict=True)]


@pytest.mark.parametrize("suffix", ["orc", "parquet"])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_files_give_the_rows_written(lake: Lake, seed: int, suffix: str) -> None:
    random = Random(f"{seed} {suffix}")
    count = 9000 if seed % 4 == 3 else 700
    fields, rows = write_random_file(lake, f"{suffix}{seed}.{suffix}", random, count)
    assert lake.ask(f"SELECT * FROM {suffix}{seed} ORDER BY id").rows == rows

    def any_part() -> Part:
        place = random.randrange(len(fields))
        return random_part(random, Part(f"c{place}", lambda row: row[place + 1]), fields[place].type)

    for _ in range(4):
        chosen = random_conditions(random, any_part(), rows)
        parts = [any_part() for _ in range(random.randint(1, 4))]
        sql = (
            f"SELECT {', '.join(part.sql for part in parts)} FROM {suffix}{seed} "
            f"WHERE {' AND '.join(part.sql for part in chosen)} ORDER BY id"
        )
        passing = [row for row in rows if all(condition.of(row) for condition in chosen)]
        assert lake.rows(sql) == [[part.of(row) for part in parts] for row in passing], sql


@pytest.mark.parametrize("suffix", ["orc", "parquet"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_changed_byte_gives_rows_or_an_error_that_names_the_file(
    lake: Lake, seed: int, suffix: str
) -> None:
    random = Random(f"damaged {seed} {suffix}")
    path = lake.folder / f"damaged.{suffix}"
    write_random_file(lake, path.name, random, 60)
    intact = path.read_bytes()
    for trial in range(25):
        changed = bytearray(intact)
        changed[random.randrange(len(intact))] = random.randrange(256)
        path = path.rename(path.with_stem(f"damaged{trial}"))
        path.write_bytes(changed)
        error = lake.ask(f"SELECT * FROM '{path.name}' {'LIMIT 100' if trial % 2 else 'OFFSET 30'}").error
        assert not error or (error.startswith(("HIVE_", "NOT_SUPPORTED")) and path.name in error), error
    path.unlink()
