"""Hive's text formats, oddities included, read as real Trino reads them."""

import gzip
from collections.abc import Callable
from pathlib import Path
from pprint import pformat

import pytest
from catalogs import Rubato
from trino_server import Trino

SCALARS = "b boolean, t tinyint, n bigint, r real, d double, m decimal(5,2), v varchar(3), c char(3)"
OTHERS = "day date, at timestamp(3), bytes varbinary"
NESTED = "a array(integer), m map(varchar, array(integer)), r row(x integer, y array(varchar))"
CASES = {
    "scalars": (
        SCALARS,
        "format = 'TEXTFILE', textfile_field_separator = '|'",
        "TRUE|-128|9223372036854775807|1.5|1e3|123.456|äbcd|a \n"
        "yes|128|9223372036854775808|x|NaN|1234.5||\r\n"
        "\\N|+1|12.75|-0.0|-Infinity|1e2|\\N|abcd|extra\r"
        "\n\nfalse|007\n",
    ),
    "others": (
        OTHERS,
        "format = 'TEXTFILE'",
        "2024-02-29\0012024-02-29 10:00:00.1235\1YWJj\n"
        "2024-02-29 10:00:00\0011969-12-31 23:59:59\1not base64!\nnever\1never\1\n",
    ),
    "nested": (
        NESTED,
        "format = 'TEXTFILE'",
        "1\2\\N\2x\1k\0031\0042\2j\2k\0033\2\\N\0034\0017\2p\3q\2extra\n\1\1\n\\N\1\\N\1\\N\n1\2\n",
    ),
    "escaped": (
        "a varchar, b varchar",
        "format = 'TEXTFILE', textfile_field_separator = ',', textfile_field_separator_escape = '\\', "
        "null_format = 'nil', skip_header_line_count = 1, skip_footer_line_count = 2",
        "a,b\nx\\,y,nil\n\\\\,\\N\nend,of\nthe,file",
    ),
    "opencsv": (
        "a varchar, b varchar, c varchar",
        "format = 'CSV'",
        '\ufeff1,"x,""y""",\n\n"",a\\"b,"c\\\\d"\nab,c"d"e,  "f"\n1,"never closed\none\n1,2,3,4\n',
    ),
    "lines": (
        f"n integer, s varchar, day date, {NESTED}",
        "format = 'JSON'",
        '{"N": 1, "s": "\\u00e9\\n", "day": "2024-02-29", "a": [1, null], "other": {"n": 2}}\n'
        '{"s": 1.50, "m": {"k": [1], "j": null, "k": [2]}, "r": {"Y": ["p"], "z": 1}, "n": 1, "n": 2}\n{}\n',
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_text_table_gives_trinos_rows(
    name: str, trino_server: Trino, rubato_with: Callable[..., Rubato], tmp_path: Path
) -> None:
    columns, properties, text = CASES[name]
    (tmp_path / "plain").write_bytes(text.encode())
    (tmp_path / "packed.gz").write_bytes(gzip.compress(text.encode()))
    trino_server.rows("CREATE SCHEMA IF NOT EXISTS hive.texts")
    table = f"hive.texts.{name}"
    trino_server.rows(
        f"CREATE TABLE {table} ({columns}) WITH ({properties}, external_location = 'file://{tmp_path}')"
    )
    with rubato_with(hive=trino_server.hive_properties).serve() as server:
        ours = server.rows(f"SELECT * FROM {table}")
    assert ours
    # Unlike repr, pformat sorts the keys of maps.
    assert sorted(map(pformat, ours)) == sorted(map(pformat, trino_server.rows(f"SELECT * FROM {table}")))
