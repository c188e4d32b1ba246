"""CSV, TSV and JSON lines, as files whose types are inferred."""

import bz2
import csv
import gzip
import io
import json
import random
from pathlib import Path

import pyarrow as pa
import pytest
from harness import output_of, rubato, serve

CLEAN = 'id,name,price,day\n1,Zoë,1.5,2024-02-29\n2,"two\nlines, ""quoted""",,2023-01-05\n3,,-12.25,\n'
ROWS = [
    {"id": 1, "name": "Zoë", "price": 1.5, "day": "2024-02-29"},
    {"id": 2, "name": 'two\nlines, "quoted"', "price": None, "day": "2023-01-05"},
    {"id": 3, "name": None, "price": -12.25, "day": None},
]
SEMICOLONS = 'id;name;price;day\n1;Zoë;1,5;2024-02-29\n2;"two\nlines, ""quoted""";;2023-01-05\n3;;-12,25;\n'
TABS = SEMICOLONS.replace(";", "\t")


def write(path: Path, content: str | bytes) -> Path:
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def settings(*properties: str) -> list[str]:
    return [word for each in properties for word in ("--session", each)]


def rows_of(sql: str, *properties: str) -> list[dict[str, object]]:
    output = output_of(*settings(*properties), "--output-format", "JSON", "-e", sql)
    return [json.loads(line) for line in output.splitlines()]


def error_of(path: Path, *properties: str) -> str:
    done = rubato(*settings(*properties), "-e", f"SELECT * FROM '{path}'")
    assert (done.returncode, done.stdout) == (1, "")
    assert path.name in done.stderr
    return done.stderr


def compressed(text: str, codec: str) -> bytes:
    return bytes(pa.compress(text.encode(), codec, asbytes=True))


SAME_TABLE: dict[str, str | bytes] = {
    "clean.csv": CLEAN,
    "no_last_break.csv": CLEAN.rstrip(),
    "marked.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n").replace("two\r\n", "two\n"),
    "cr.csv": CLEAN.replace("\n", "\r").replace("two\r", "two\n"),
    "semicolons.csv": SEMICOLONS,
    "declared.csv": "\ufeffsep=;\r\n" + SEMICOLONS,
    "empty_rows.csv": "\n;;;\n" + SEMICOLONS.replace("\n3", "\n;;;\n\n  \n3") + ";;;\n;\n",
    "empty_columns.csv": CLEAN.replace("\n", ",,\n").replace("two,,\n", "two\n"),
    "last_delimiters.csv": CLEAN.replace("29\n", "29,\n"),
    "blanks.csv": CLEAN.replace(",price,", ", price ,").replace(",1.5,", ", 1.5 ,"),
    "little.csv": ("\ufeff" + TABS).encode("utf-16-le"),
    "big.CSV": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "tabs.tsv": TABS,
    "two_members.csv.gz": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "two_frames.csv.zst": compressed(CLEAN[:30], "zstd") + compressed(CLEAN[30:], "zstd"),
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "lines.jsonl": "\r\n\n".join(map(json.dumps, ROWS)),
    "lines.json.gz": gzip.compress("\n".join(map(json.dumps, ROWS)).encode()),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_every_way_to_save_a_table_gives_its_rows(name: str, tmp_path: Path) -> None:
    assert rows_of(f"SELECT * FROM '{write(tmp_path / name, SAME_TABLE[name])}'") == ROWS


@pytest.mark.parametrize(
    ("content", "message", "option"),
    [
        (CLEAN.encode("cp1252"), "line 2 is not UTF-8", "csv_encoding=windows-1252"),
        (CLEAN.encode("utf-16-le"), "line 1 is not UTF-8", "csv_encoding=UTF-16LE"),
        ("Sales,,,\n\n" + CLEAN, "line 1 looks like a title", "csv_skip_lines=2"),
        ("Item,,Sale,\n" + CLEAN, "several columns without a name", "csv_skip_lines=1"),
        ("Sales\n" + SEMICOLONS, "line 2 has 4 fields where the first row has 1", "csv_skip_lines=1"),
        (CLEAN.replace("25,\n", "25\n"), "line 5 has 3 fields", "csv_null_padding=true"),
    ],
)
def test_a_refusal_names_the_option_that_helps(
    content: str | bytes, message: str, option: str, tmp_path: Path
) -> None:
    path = write(tmp_path / "t.csv", content)
    error = error_of(path)
    assert message in error
    assert option.partition("=")[0] in error
    assert rows_of(f"SELECT * FROM '{path}'", option) == ROWS


@pytest.mark.parametrize(
    ("content", "option", "rows"),
    [
        ("1,x\n", "csv_header=false", [{"column1": 1, "column2": "x"}]),
        ("a,2024\nx,1\n", "csv_header=true", [{"a": "x", "2024": 1}]),
        ("a;b\n1.250;x\n", "csv_decimal_separator=.", [{"a": 1.25, "b": "x"}]),
        ("a;b\n1,250;x\n", "csv_decimal_separator=,", [{"a": 1.25, "b": "x"}]),
        ('a,b\n"x,1\n', "csv_quote=", [{"a": '"x', "b": 1}]),
    ],
)
def test_what_is_ambiguous_is_not_guessed(content: str, option: str, rows: object, tmp_path: Path) -> None:
    path = write(tmp_path / "t.csv", content)
    assert option.partition("=")[0] in error_of(path)
    assert rows_of(f"SELECT * FROM '{path}'", option) == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "\n\n", "no rows"),
        ("t.csv", "a,b\n" + "1,2\n" * 90_000 + "1,2,3\n", "line 90002 has 3 fields"),
        ("t.csv", "a," * 10_001, "more than 10000 fields"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-9], "cut off"),
        ("t.csv.zst", compressed(CLEAN, "zstd")[:-2], "cut off"),
        ("t.csv.gz", CLEAN, "cannot be decompressed"),
        ("t.csv.xz", CLEAN, ".xz is not supported"),
        ("t.json", '{"a": 1}\n{"a": \n', "line 2 is not one whole JSON object"),
        ("t.json", '[{"a": 1}]', "line 1 is not one whole JSON object"),
        ("t.json", '{"a": ' + "[" * 5000, "nested more than"),
        ("t.json", "\n".join(f'{{"k{i}": 1}}' for i in range(10_002)), "more than 10000"),
        ("t.avro", b"Obj\x01" + bytes(40), "is Avro"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused(name: str, content: str | bytes, message: str, tmp_path: Path) -> None:
    assert message in error_of(write(tmp_path / name, content))


# A column's usual value, its very last one, and the type that holds both.
LAST_VALUES = [
    ("1", "-9223372036854775808", "bigint"),
    ("1", "9223372036854775808", "decimal(38,0)"),
    ("1", "1" * 39, "varchar"),
    ("1", "007", "varchar"),
    ("1", "+4930", "varchar"),
    ("1", "2.5", "double"),
    ("1.5", "0.30000000000000004", "double"),
    ("1.5", "9007199254740993.1", "decimal(38,1)"),
    ("1.5", "1e999", "varchar"),
    ("TRUE", "false", "boolean"),
    ("", "x", "varchar"),
    ("2024-01-01", "2023-02-29", "varchar"),
    ("2024-01-01", "2024-01-01 10:00:00.123456789", "timestamp(9)"),
    ("2024-01-01T10:00:00Z", "2024-01-01 10:00:00 +02:00", "timestamp(0) with time zone"),
    ("2024-01-01T10:00:00Z", "2024-01-01 10:00:00", "varchar"),
]


def test_the_last_value_of_a_file_counts_for_its_type(tmp_path: Path) -> None:
    usual, last, _ = (",".join(each) + "\n" for each in zip(*LAST_VALUES, strict=True))
    header = ",".join(f"c{i}" for i in range(len(LAST_VALUES)))
    path = write(tmp_path / "t.csv", f"n,{header}\n" + f"0,{usual}" * 5000 + f"1,{last}")
    checks = [f"typeof(c{i}), c{i} = CAST('{v}' AS {t})" for i, (_, v, t) in enumerate(LAST_VALUES)]
    output = output_of(
        "--output-format", "TSV", "-e", f"SELECT {', '.join(checks)} FROM '{path}' WHERE n = 1"
    )
    assert output.rstrip().split("\t") == [word for *_, type_ in LAST_VALUES for word in (type_, "true")]


def test_the_files_of_a_table_agree_on_its_types(tmp_path: Path) -> None:
    (tmp_path / "t").mkdir()
    write(tmp_path / "t/1.csv", "code,size,note\n12,1,\n")
    write(tmp_path / "t/2.csv", "code,size,note\n007,2.5,7\n")
    assert rows_of(f"SELECT * FROM '{tmp_path}/t/*.csv' ORDER BY size") == [
        {"code": "12", "size": 1.0, "note": None},
        {"code": "007", "size": 2.5, "note": 7},
    ]


def test_json_has_nested_types_and_keeps_mixed_values_as_text(tmp_path: Path) -> None:
    lines = [
        '{"a": [{"x": 1}, null], "mixed": 1.50, "code": "007", "A": 1, "e": {}}',
        '{"mixed": {"k": ["\\u00e9"]}, "a": [{"y": "\\u00e9\\n", "x": 2.5}], "late": [[]], "a\\u0062": true}',
    ]
    path = write(tmp_path / "t.json", "\n".join(lines))
    sql = f"SELECT typeof(a) t, a[1].x, a[1].y, mixed, code, a_2, e, cardinality(late) n, ab FROM '{path}'"
    kind = "array(row(x double, y varchar))"
    assert [list(row.values()) for row in rows_of(sql)] == [
        [kind, 1.0, None, "1.50", "007", 1, "{}", None, None],
        [kind, 2.5, "é\n", '{"k": ["\\u00e9"]}', None, None, None, 1, True],
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_quotes_and_line_breaks_may_lie_across_blocks(name: str, tmp_path: Path) -> None:
    chance = random.Random(5)
    pieces = ['"', '""', ",", "\n", "\r\n", "é", "abc", "x" * 400]
    rows = [(n, "a" + "".join(chance.choices(pieces, k=chance.randrange(12)))) for n in range(20_000)]
    rows[777] = (777, "long\n" * 100_000)
    text = io.StringIO()
    csv.writer(text).writerows([("n", "s"), *rows])
    content = text.getvalue().encode()
    path = write(tmp_path / name, gzip.compress(content, 1) if name.endswith(".gz") else content)
    sql = f"SELECT count(*) a, sum(n * length(s)) b FROM '{path}'"
    assert rows_of(sql) == [{"a": len(rows), "b": sum(n * len(s) for n, s in rows)}]
    wanted = [{"n": n, "s": s} for n, s in rows if n % 6001 == 777]
    assert rows_of(f"SELECT * FROM '{path}' WHERE n % 6001 = 777 ORDER BY n") == wanted


def test_a_server_reads_a_file_anew_for_other_options_or_contents(tmp_path: Path) -> None:
    write(tmp_path / "t.csv", "a,b\nNA,1\n")
    with serve("--data", tmp_path) as server:
        assert server.rows("SELECT * FROM t") == [["NA", 1]]
        cursor = server.cursor(session_properties={"csv_null_string": "NA", "csv_infer_types": "false"})
        assert cursor.execute("SELECT * FROM t").fetchall() == [[None, "1"]]
        write(tmp_path / "t.csv", "a\n1\n2\n")
        assert server.rows("SELECT sum(a) FROM t") == [[3]]
