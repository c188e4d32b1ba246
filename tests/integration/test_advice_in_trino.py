"""Real Trino runs the SQL that `rubato advise --target trino` writes."""

import json
from pathlib import Path

from catalogs import write_catalogs
from harness import output_of
from trino_server import Trino

ROWS = """SELECT CAST(i * j % 3 AS varchar) "group", i * j "a""b", MAP(ARRAY[i], ARRAY[j]) m, j % 2 day
    FROM UNNEST(sequence(1, 800)) a(i), UNNEST(sequence(1, 400)) b(j)"""
DIGEST = 'SELECT count(*), checksum(ROW("group", "a""b", m, day)) FROM hive.advised."order"'


def test_trino_accepts_each_kind_of_layout(trino_server: Trino, tmp_path: Path) -> None:
    etc = write_catalogs(tmp_path / "etc", {"hive": trino_server.hive_properties})
    run = trino_server.rows
    run("CREATE SCHEMA hive.advised")
    try:
        run(f"""CREATE TABLE hive.advised."order" WITH (partitioned_by = ARRAY['day']) AS {ROWS}""")
        rows = run(DIGEST)
        (tmp_path / "log.sql").write_text(
            """SELECT max("a""b") FROM hive.advised."order" WHERE "group" = '1'"""
        )
        arguments = ["advise", "--target=trino", "--output-format=json", f"--log={tmp_path / 'log.sql'}"]
        table = json.loads(output_of(*arguments, "--etc", etc))["tables"][0]
        options = [table["advice"], *table["alternatives"]]
        assert {option["kind"] for option in options} == {"sort", "partition", "bucket"}
        for option in options:
            for statement in option["sql"]:
                run(statement)
            assert run(DIGEST) == rows
            run('DROP TABLE hive.advised."order"')
            run('ALTER TABLE hive.advised.order_old RENAME TO hive.advised."order"')
    finally:
        run("DROP SCHEMA hive.advised CASCADE")


def test_more_partitions_than_trino_writes_at_once(trino_server: Trino, tmp_path: Path) -> None:
    etc = write_catalogs(tmp_path / "etc", {"hive": trino_server.hive_properties})
    output_of(
        "--etc",
        etc,
        "-e",
        """CREATE SCHEMA hive.advised; CREATE TABLE hive.advised.t WITH (partitioned_by = ARRAY['day'])
        AS SELECT i, DATE '2024-01-01' + nullif(i % 105, 0) * INTERVAL '1' DAY day
        FROM UNNEST(sequence(1, 1000)) a(i)""",
    )
    try:
        (tmp_path / "log.sql").write_text("SELECT day FROM hive.advised.t WHERE i < 5")
        arguments = ["advise", "--target=trino", "--output-format=json", f"--log={tmp_path / 'log.sql'}"]
        table = json.loads(output_of(*arguments, "--etc", etc))["tables"][0]
        statements = (table["advice"] or table["alternatives"][0])["sql"]
        assert sum(statement.startswith("INSERT") for statement in statements) == 2
        for statement in statements:
            trino_server.rows(statement)
        assert trino_server.rows("SELECT count(*), count(day) FROM hive.advised.t") == [[1000, 991]]
    finally:
        trino_server.rows("DROP SCHEMA hive.advised CASCADE")
