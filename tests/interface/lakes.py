"""A catalog that Rubato can write, and rows of every type to put into it."""

import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import NO_RESULT_CACHE, RUBATO, Json, output_of, rubato, write_etc

# Each is an expression of the bigint n, with NULLs at every depth.
COLUMNS = {
    "bo": "n % 3 = 0",
    "ti": "CAST(n % 256 - 128 AS tinyint)",
    "sm": "CAST(n * 7 % 65536 - 32768 AS smallint)",
    "i": "CAST(n * 104729 - 2147483648 AS integer)",
    "bi": "IF(n = 1, -9223372036854775807 - 1, 9223372036854775807 - n * n)",
    "r": "CAST(CASE n WHEN 2 THEN nan() WHEN 3 THEN -infinity() ELSE n / 8e0 END AS real)",
    "d": "CASE n WHEN 4 THEN nan() WHEN 6 THEN infinity() ELSE n / -3e0 END",
    "d5": "CAST((n % 2000 - 1000) * 0.37 AS decimal(5,2))",
    "d18": "CAST(n * -123456789.123 AS decimal(18,3))",
    "d21": "CAST(n * 1234567890123.45 AS decimal(21,2))",
    "d38": "CAST(DECIMAL '-9999999999999999999999999999.999999999' + n AS decimal(38,9))",
    "c": "CAST('é' || CAST(n % 10 AS varchar) AS char(4))",
    "v": "CAST(substr('naïve 🦆 text', 1, n % 13) AS varchar(12))",
    "s": "'a string too long to be inline ' || CAST(n AS varchar)",
    "b": "to_big_endian_64(-n)",
    "dt": "date_add('day', n * 11, DATE '1901-01-01')",
    "ts": "TIMESTAMP '1950-01-01 00:00:00.001' + n * INTERVAL '11 10:20:54.321' DAY TO SECOND",
    "a": "IF(n % 4 = 0, ARRAY[], ARRAY[n, NULL, n % 5])",
    "aa": "ARRAY[ARRAY['x', NULL], NULL, ARRAY[], repeat(CAST(n AS varchar), CAST(n % 3 AS integer))]",
    "m": "IF(n % 5 = 0, MAP(), MAP(ARRAY['k', 'l'], ARRAY[ARRAY[n * 1e0], NULL]))",
    "ro": "CAST(ROW(n, IF(n % 2 = 0, ROW(nullif(n % 3, 0), ARRAY[DATE '2020-02-29']))) "
    "AS ROW(x bigint, y ROW(z integer, days array(date))))",
    "ar": "CAST(ARRAY[ROW(n % 2 = 0, 1.5), NULL] AS array(ROW(yes boolean, amount decimal(30,1))))",
}
NESTED = ["a", "aa", "m", "ro", "ar"]


def every_type(rows: int) -> str:
    """A query with the column n and one of each type."""
    columns = [
        f"IF((n + {i}) % 11 > 0, {value}) AS {name}" for i, (name, value) in enumerate(COLUMNS.items())
    ]
    return f"SELECT n, {', '.join(columns)} FROM UNNEST(sequence(0, {rows - 1})) t(n)"


def count_differences(table: str, query: str) -> str:
    """A query of how many rows the table has, and how many of them are not those of `query`."""
    differs = " OR ".join(f"x.{name} IS DISTINCT FROM y.{name}" for name in ["n", *COLUMNS])
    # Trino 434 fails to join on or compare nested values that come straight from an ORC file, even its own.
    flat = ", ".join(
        f"json_format(CAST({name} AS json)) AS {name}" if name in NESTED else name for name in COLUMNS
    )
    sides = f"(SELECT n, {flat} FROM {table}) x FULL JOIN (SELECT n, {flat} FROM ({query})) y"
    return f"SELECT count(*), count_if({differs}) FROM {sides} ON x.n = y.n"


@dataclass
class Lake:
    # Where the current schema's tables lie.
    folder: Path
    arguments: list[str | Path]

    def command(self, sql: str) -> list[str | Path]:
        return [RUBATO, *self.arguments, "-e", sql]

    def lines(self, sql: str) -> list[str]:
        return output_of(*self.arguments, "--output-format", "TSV", "-e", sql).splitlines()

    def records(self, sql: str) -> list[Json]:
        lines = output_of(*self.arguments, "--output-format", "JSON", "-e", sql).splitlines()
        return [json.loads(line) for line in lines]

    def run(self, sql: str) -> subprocess.CompletedProcess[str]:
        return rubato(*self.arguments, "-e", sql)

    def error(self, sql: str) -> str:
        done = self.run(sql)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stderr

    def tree(self) -> set[str]:
        """Every file and folder, hidden ones too."""
        found = (
            (root.relative_to(self.folder), folders + files) for root, folders, files in self.folder.walk()
        )
        return {str(root / name) for root, names in found for name in names}

    def data_files(self, table: str) -> list[Path]:
        """Those that another engine would read."""
        folder = self.folder / table
        paths = (path for path in folder.rglob("*") if path.is_file())
        return sorted(path for path in paths if not any(p[0] == "." for p in path.relative_to(folder).parts))


def catalog_lake(home: Path, folder: Path, schema: str, properties: Mapping[str, str]) -> Lake:
    text = "".join(f"{name}={value}\n" for name, value in {"connector.name": "hive", **properties}.items())
    etc = write_etc(home / "etc", {"catalog/hive.properties": text})
    return Lake(
        folder,
        ["--etc", etc, "--state", home / "state", *NO_RESULT_CACHE, "--catalog", "hive", "--schema", schema],
    )


def metastore_lake(home: Path, properties: Mapping[str, str] = {}) -> Lake:
    """The schema `s` of a file metastore."""
    store = {"hive.metastore": "file", "hive.metastore.catalog.dir": f"file://{home}/lake"}
    lake = catalog_lake(home, home / "lake/s", "s", store | dict(properties))
    lake.lines("CREATE SCHEMA IF NOT EXISTS s")
    return lake


def data_lake(home: Path) -> Lake:
    (home / "data").mkdir()
    return Lake(home / "data", ["--data", home / "data", "--state", home / "state", *NO_RESULT_CACHE])
