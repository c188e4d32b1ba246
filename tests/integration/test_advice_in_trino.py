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
