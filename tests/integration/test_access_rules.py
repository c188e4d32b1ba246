"""Access rules against real servers: Trino as the reference, and a database as the source."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import trino.exceptions
from catalogs import Rubato, write_catalogs
from database_servers import Postgres
from harness import serve, write_etc
from trino_server import JAVA_OPTIONS, Trino, running_trino

EVERYTHING = ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP", "GRANT_SELECT"]
RULES = {
    "catalogs": [
        {"user": "test", "allow": "owner"},
        {"role": "admin", "allow": "all"},
        {"user": "outsider", "catalog": "hive", "allow": "none"},
        {"user": "visitor", "allow": "read-only"},
        {"catalog": "hive|tpch", "allow": True},
    ],
    "schemas": [{"user": "test", "owner": True}, {"user": "builder", "schema": "b_.*", "owner": True}],
    "tables": [
        {"user": "test", "privileges": EVERYTHING},
        {"user": "builder|visitor", "catalog": "hive", "table": "b_.*", "privileges": EVERYTHING},
        {"user": "builder", "table": "staff", "privileges": ["SELECT"]},
        {"table": "(b_)?v_.*", "catalog": "hive", "schema": "s", "privileges": ["SELECT"]},
        {
            "group": "clerks",
            "table": "staff",
            "privileges": ["SELECT"],
            "columns": [{"name": "pay", "allow": False}, {"name": "name", "mask": "substr(name, 1, 1)"}],
        },
        {
            "user": "ann",
            "table": "staff",
            "privileges": ["SELECT", "INSERT"],
            "filter": "name = current_user",
        },
        {
            "user": "masked",
            "table": "staff",
            "privileges": ["SELECT", "INSERT"],
            "filter": "pay > 10",
            "columns": [{"name": "pay", "mask": "id"}, {"name": "id", "mask": "-pay"}],
        },
        {
            "user": "lent",
            "table": "staff",
            "privileges": ["SELECT"],
            "filter": "id IN (SELECT id FROM chosen)",
            "filter_environment": {"user": "test"},
        },
        {
            "user": "unlent",
            "table": "staff",
            "privileges": ["SELECT"],
            "filter": "id IN (SELECT id FROM chosen)",
        },
        {
            "user": "looped",
            "table": "staff",
            "privileges": ["SELECT"],
            "filter": "id IN (SELECT id FROM staff)",
        },
        {
            "user": "mistyped",
            "table": "staff",
            "privileges": ["SELECT"],
            "columns": [{"name": "id", "mask": "'x'"}],
        },
        {
            "user": "blind",
            "table": "staff",
            "privileges": ["SELECT"],
            "filter": "pay > 10",
            "columns": [{"name": "pay", "allow": False}],
        },
    ],
    "functions": [],
    "queries": [{"user": "idle", "allow": ["view"]}, {"allow": ["execute"]}],
    "system_session_properties": [{"property": "enable_.*", "allow": True}],
    "catalog_session_properties": [],
    "impersonation": [{"original_user": "test", "new_user": ".*"}],
    "system_information": [{"user": "test", "allow": ["read", "write"]}],
}
ETC = {
    "access-control.properties": "access-control.name=file\nsecurity.config-file=etc/rules.json",
    "rules.json": json.dumps(RULES),
    "group-provider.properties": "group-provider.name=file\nfile.group-file=etc/groups",
    "groups": "clerks:clerk, other\n",
}
STEPS = """
test: CREATE SCHEMA s
test: CREATE TABLE staff (id integer, name varchar, pay integer)
test: INSERT INTO staff VALUES (1, 'ann', 10), (2, 'bob', 20)
test: CREATE TABLE chosen AS SELECT 2 id
test: CREATE VIEW v_definer AS SELECT name, current_user who FROM staff
test: CREATE VIEW v_invoker SECURITY INVOKER AS SELECT name FROM staff
builder: CREATE VIEW b_v_ungranted AS SELECT name FROM staff
builder: SELECT * FROM b_v_ungranted
clerk: SELECT * FROM b_v_ungranted
nobody: SELECT * FROM v_definer
nobody: SELECT * FROM v_invoker
ann: SELECT * FROM v_definer
ann: SELECT * FROM v_invoker
nobody: SELECT count(*) FROM staff
nobody: WITH unused AS (SELECT 1 FROM staff) SELECT 1
nobody: WITH staff AS (SELECT 1) SELECT abs(-1) FROM staff
nobody: EXPLAIN SELECT 1 FROM staff
nobody: SHOW STATS FOR staff
nobody: DESCRIBE staff
nobody: SHOW TABLES
nobody: SHOW SCHEMAS
nobody: SHOW TABLES FROM tpch.tiny
nobody: SHOW SCHEMAS FROM tpch
nobody: USE tpch.tiny
nobody: SELECT schema_name FROM information_schema.schemata
nobody: SELECT table_schema, table_name FROM information_schema.tables
outsider: SELECT 1 FROM staff
outsider: SHOW SCHEMAS
outsider: SHOW TABLES
outsider: USE hive.s
outsider: DROP TABLE staff
outsider: SELECT * FROM information_schema.tables
idle: SELECT 1
clerk: SELECT id, name FROM staff WHERE name <> 'b'
clerk: SELECT * FROM staff
clerk: SELECT count(*) FROM staff GROUP BY pay
clerk: SELECT id FROM (SELECT id, pay FROM staff)
clerk: SELECT 1 FROM staff JOIN (VALUES 10) t (pay) USING (pay)
clerk: SELECT id AS pay FROM staff ORDER BY pay
clerk: DESCRIBE staff
clerk: SELECT column_name, ordinal_position FROM information_schema.columns WHERE table_name = 'staff'
clerk: SHOW CREATE TABLE staff
clerk: SHOW CREATE VIEW v_definer
clerk: SHOW CREATE SCHEMA s
clerk: ANALYZE staff
clerk: INSERT INTO staff (id) VALUES 3
clerk: DELETE FROM staff
clerk: TRUNCATE TABLE staff
clerk: DROP TABLE staff
clerk: DROP VIEW v_definer
clerk: CREATE TABLE mine (a integer)
clerk: CREATE TABLE mine AS SELECT 1 a
clerk: CREATE VIEW mine AS SELECT 1 a
clerk: ALTER TABLE staff RENAME TO mine
clerk: ALTER VIEW v_definer RENAME TO mine
clerk: ALTER TABLE staff ADD COLUMN a integer
clerk: ALTER TABLE staff DROP COLUMN pay
clerk: ALTER TABLE staff RENAME COLUMN pay TO a
clerk: COMMENT ON TABLE staff IS 'a'
clerk: COMMENT ON VIEW v_definer IS 'a'
clerk: COMMENT ON COLUMN staff.id IS 'a'
clerk: CREATE SCHEMA b_1
builder: CREATE SCHEMA b_1
builder: ALTER SCHEMA b_1 RENAME TO c_1
clerk: DROP SCHEMA b_1
builder: CREATE TABLE b_t (LIKE chosen)
builder: CREATE TABLE b_t (LIKE staff INCLUDING PROPERTIES)
builder: CREATE TABLE b_t (LIKE staff)
builder: ALTER TABLE b_t RENAME TO c_t
visitor: SELECT * FROM b_t
visitor: INSERT INTO b_t (id) VALUES 1
visitor: DROP TABLE b_t
ann: SELECT * FROM staff
ann: INSERT INTO staff VALUES (3, 'bob', 30)
ann: INSERT INTO staff VALUES (3, 'ann', 30)
masked: SELECT * FROM staff
masked: INSERT INTO staff (name) VALUES 'x'
lent: SELECT * FROM staff
unlent: SELECT * FROM staff
looped: SELECT * FROM staff
mistyped: SELECT name FROM staff
blind: SELECT id FROM staff
clerk: SET SESSION enable_dynamic_filtering = false
clerk: SET SESSION query_max_run_time = '1m'
clerk: SET SESSION hive.compression_codec = 'NONE'
"""


def outcome(rows: Callable[..., list[list[Any]]], user: str, sql: str) -> object:
    try:
        return sorted(rows(sql, user, catalog="hive", schema="s"), key=repr)
    except trino.exceptions.TrinoQueryError as error:
        return error.message if error.error_name == "PERMISSION_DENIED" else error.error_name


def test_rules_mean_what_they_mean_in_trino(tmp_path: Path) -> None:
    with running_trino(JAVA_OPTIONS, ETC) as reference:
        steps = [line.split(": ", 1) for line in STEPS.strip().splitlines()]
        expected = [outcome(reference.rows, user, sql) for user, sql in steps]
    (tmp_path / "lake").mkdir()
    hive = Trino(0, tmp_path / "lake").hive_properties | {"hive.security": "allow-all"}
    etc = write_etc(write_catalogs(tmp_path / "etc", {"hive": hive}), ETC)
    with serve("--etc", etc) as server:
        ours = Trino(server.port, tmp_path / "lake")
        actual = [outcome(ours.rows, user, sql) for user, sql in steps]
    differences = [
        f"{step}: {a} != {b}" for step, a, b in zip(steps, actual, expected, strict=True) if a != b
    ]
    assert not differences, "\n".join(differences)


def test_a_database_is_sent_the_filter_and_nothing_of_the_users(postgres: Postgres, tmp_path: Path) -> None:
    postgres.run("CREATE VIEW echo AS SELECT id, current_query() AS sent FROM generate_series(1, 9000) id")
    try:
        rules = {"tables": [{"privileges": ["SELECT"], "filter": "id > 777"}]}
        etc = write_catalogs(tmp_path, {"pg": postgres.properties})
        rubato = Rubato(write_etc(etc, ETC | {"rules.json": json.dumps(rules)}))
        for rest in "WHERE id = 4242", "JOIN (VALUES 4242, 5) t (id) USING (id)":
            [sent] = rubato.lines(f"SELECT max(sent) FROM pg.shop.echo {rest}")
            assert "777" in sent
            assert "4242" not in sent
    finally:
        postgres.run("DROP VIEW echo")
