"""`POST /v1/analyze` and `rubato analyze`. Every reply is checked against the OpenAPI file."""

import http.client
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import openapi
import pytest
from harness import PATIENCE, Json, Server, output_of, rubato, serve, write_etc, write_table

DAYS = ["2024-01-01", "2024-01-02", "2024-01-04"]
NEW_YEAR = 1_704_067_200
FUNCTIONS = """
# In-house.
geo_hash(double, double) -> varchar
volatile next_id() -> bigint
aggregate hll_union(any) -> varbinary
joined(varchar...) -> varchar
"""
SETUP = [
    "CREATE TABLE memory.default.t (id bigint, s varchar, a array(bigint), b array(bigint))",
    "CREATE TABLE memory.default.u (id bigint, j bigint, s varchar)",
    "CREATE TABLE memory.default.log_1 (x bigint)",
    "CREATE TABLE memory.default.log_2 (x bigint)",
    "CREATE VIEW memory.default.v1 AS SELECT id, s FROM memory.default.t",
    "CREATE VIEW memory.default.v2 AS SELECT id + 1 AS n FROM memory.default.v1",
]


@dataclass
class Service:
    server: Server
    data: Path

    def send(self, sql: str, query: str = "", headers: Mapping[str, str] = {}) -> tuple[int, bytes]:
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=PATIENCE)) as link:
            link.request("POST", f"/v1/analyze?{query}", sql.encode(), headers)
            response = link.getresponse()
            return response.status, response.read()

    def reply(self, sql: str, query: str = "", headers: Mapping[str, str] = {}) -> Json:
        status, body = self.send(sql, query, headers)
        assert status == 200, body
        reply: Json = json.loads(body)
        openapi.check(reply)
        return reply

    def __call__(self, sql: str) -> Json:
        """For a statement that is valid and fully known."""
        reply = self.reply(sql)
        assert (reply["errors"], reply["partial"]) == ([], [])
        return reply

    def guess(self, sql: str) -> Json:
        reply = self.reply(sql, "noCatalog=true")
        assert reply["errors"] == []
        assert reply["partial"]
        return reply


@pytest.fixture(scope="module")
def analyze(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    data = tmp_path_factory.mktemp("data")
    for table in "trips", "fares":
        for number, day in enumerate(DAYS):
            path = write_table(data / table / f"day={day}" / "0.parquet", id=[1, 2], km=[3, 4])
            os.utime(path, (NEW_YEAR + number, NEW_YEAR + number))
    write_table(data / "cities.parquet", id=range(5000), name=[f"{n**7}" for n in range(5000)])
    write_table(data / "coded" / "d=20240131" / "r=a" / "0.parquet", x=[1])
    functions = tmp_path_factory.mktemp("etc") / "functions"
    functions.write_text(FUNCTIONS)
    with serve(
        "--data", data, "--catalog", "memory", "--schema", "default", "--functions", functions
    ) as server:
        for statement in SETUP:
            server.rows(statement)
        yield Service(server, data)


def short(name: str) -> str:
    return name.rpartition(".")[2]


def columns(reply: Json) -> dict[str, list[str]]:
    return {short(entry["table"]): entry["columns"] for entry in reply["inputs"]}


def table(reply: Json, name: str) -> Json:
    found: Json = next(entry for entry in reply["inputs"] if short(entry["table"]) == name)
    return found


def values(reply: Json, name: str) -> dict[str, list[Any]]:
    """For each column its values, and then its ranges as pairs."""
    return {
        entry["column"]: entry["values"] + [(range_["low"], range_["high"]) for range_ in entry["ranges"]]
        for entry in table(reply, name)["predicates"]
    }


def lineage(reply: Json) -> dict[str, str]:
    return {
        entry["column"]: " ".join(
            f"{short(source['table'])}.{source['column']}" for source in entry["sources"]
        )
        for entry in reply["lineage"]
    }


def outputs(reply: Json) -> list[str]:
    return [
        " ".join([out["operation"], out["kind"], out["name"], *out["columns"]]) for out in reply["outputs"]
    ]


@pytest.mark.parametrize(
    ("sql", "name", "place"),
    [
        ("SELECT 1\nFROM WHERE", "SYNTAX_ERROR", (2, 6)),
        ("SELECT nope FROM t", "COLUMN_NOT_FOUND", (1, 8)),
        ("SELECT * FROM nope", "TABLE_NOT_FOUND", (1, 15)),
        ("SELECT nope(id) FROM t", "FUNCTION_NOT_FOUND", (1, 8)),
        ("SELECT geo_hash(s, s) FROM t", "FUNCTION_NOT_FOUND", (1, 8)),
        ("SELECT ?", "INVALID_PARAMETER_USAGE", (1, 1)),
        ("UPDATE t SET nope = 1", "COLUMN_NOT_FOUND", (1, 14)),
        ("UPDATE t SET id = 'x'", "TYPE_MISMATCH", (1, 19)),
        ("UPDATE t SET id = max(id)", "EXPRESSION_NOT_SCALAR", (1, 19)),
        ("DELETE FROM v1", "NOT_SUPPORTED", (1, 1)),
        ("CREATE TABLE t AS SELECT 1 x", "TABLE_ALREADY_EXISTS", (1, 1)),
        ("ALTER TABLE t DROP COLUMN nope", "COLUMN_NOT_FOUND", (1, 1)),
        ("DROP TABLE nope", "TABLE_NOT_FOUND", (1, 1)),
    ],
)
def test_errors(analyze: Service, sql: str, name: str, place: tuple[int, int]) -> None:
    reply = analyze.reply(sql)
    [error] = reply["errors"]
    assert (error["name"], (error["line"], error["column"])) == (name, place)
    assert (reply["valid"], reply["cacheable"], reply["fingerprint"]) == (False, False, None)


@pytest.mark.parametrize(
    ("sql", "kind", "written"),
    [
        ("EXPLAIN INSERT INTO log_1 VALUES 1", "EXPLAIN", None),
        ("EXPLAIN ANALYZE INSERT INTO log_1 VALUES 1", "INSERT", "insert table memory.default.log_1 x"),
        ("EXECUTE IMMEDIATE 'DELETE FROM t WHERE id = ?' USING 1", "DELETE", "delete table memory.default.t"),
        ("CREATE TABLE n AS SELECT id FROM t", "INSERT", "create table memory.default.n id"),
        ("CREATE TABLE n (k date, LIKE log_1)", "DATA_DEFINITION", "create table memory.default.n k x"),
        (
            "CREATE MATERIALIZED VIEW m AS TABLE log_1",
            "DATA_DEFINITION",
            "create materialized view memory.default.m x",
        ),
        ("REFRESH MATERIALIZED VIEW m", "INSERT", "refresh materialized view memory.default.m"),
        ("CREATE SCHEMA s", "DATA_DEFINITION", "create schema memory.s"),
        ("DROP VIEW v1", "DATA_DEFINITION", "drop view memory.default.v1"),
        ("TRUNCATE TABLE t", "DATA_DEFINITION", "truncate table memory.default.t"),
        ("ALTER TABLE t ADD COLUMN z date", "DATA_DEFINITION", "alter table memory.default.t z"),
        (
            "ALTER TABLE t EXECUTE optimize WHERE id = 1",
            "ALTER_TABLE_EXECUTE",
            "execute table memory.default.t",
        ),
        ("COMMENT ON COLUMN v1.s IS 'x'", "DATA_DEFINITION", "alter view memory.default.v1 s"),
        ("GRANT SELECT ON t TO ann", "DATA_DEFINITION", "grant table memory.default.t"),
        ("ANALYZE t", "ANALYZE", "analyze table memory.default.t"),
        ("DESCRIBE t", "DESCRIBE", None),
        ("SHOW STATS FOR t", "DESCRIBE", None),
        ("CALL system.sync(1)", "DATA_DEFINITION", None),
        ("START TRANSACTION", "DATA_DEFINITION", None),
    ],
)
def test_types_and_outputs(analyze: Service, sql: str, kind: str, written: str | None) -> None:
    reply = analyze(sql)
    assert (reply["statementType"], outputs(reply)) == (kind, [written] if written else [])
    assert analyze.reply(sql, "analyses=syntax")["statementType"] == kind
    assert len(analyze.server.rows("SHOW TABLES")) == len(SETUP)


def test_every_statement_that_parses_gets_a_reply() -> None:
    lines = (Path(__file__).parents[1] / "data/statements.sql").read_text().splitlines()
    script = "\n;\n".join(line for line in lines if line and not line.startswith("--"))
    for options in [], ["--no-catalog"]:
        replies = [json.loads(line) for line in rubato("analyze", *options, stdin=script).stdout.splitlines()]
        assert len(replies) > 100
        for reply in replies:
            openapi.check(reply)
            assert reply["statementType"]
            assert all(error["type"] != "INTERNAL_ERROR" for error in reply["errors"]), reply
            assert not any("failed" in note for note in reply["partial"]), reply


def test_a_with_query_neither_hides_a_table_nor_is_one(analyze: Service) -> None:
    reply = analyze("WITH t AS (SELECT id FROM t), u AS (SELECT id FROM t) SELECT * FROM u")
    assert [(entry["table"], entry["columns"]) for entry in reply["inputs"]] == [("memory.default.t", ["id"])]


def test_views_are_expanded(analyze: Service) -> None:
    reply = analyze("SELECT * FROM v2")
    found = [(short(entry["table"]), entry["kind"], entry["direct"]) for entry in reply["inputs"]]
    assert found == [("v2", "view", True), ("v1", "view", False), ("t", "table", False)]
    assert lineage(reply) == {"n": "t.id"}


def test_inputs_count_what_the_optimizer_removes(analyze: Service) -> None:
    reply = analyze("SELECT id FROM (SELECT id, s FROM t) WHERE true OR EXISTS (SELECT j FROM u)")
    assert columns(reply) == {"t": ["id", "s"], "u": ["j"]}
    assert [scan["columns"] for entry in reply["inputs"] for scan in entry["scans"]] == [["id"]]


def test_predicates(analyze: Service) -> None:
    reply = analyze("SELECT 1 FROM t JOIN u ON t.id = u.j WHERE t.id > 5 AND t.id <= 9 AND u.s IN ('a', 'b')")
    assert values(reply, "u") == {"j": [(5, 9)], "s": ["a", "b"]}
    [range_] = table(reply, "t")["predicates"][0]["ranges"]
    assert (range_["lowInclusive"], range_["highInclusive"]) == (False, True)
    subquery = "SELECT 1 FROM t WHERE id {} (SELECT j FROM u WHERE j = 3)"
    assert [values(analyze(subquery.format(test)), "t") for test in ("IN", "NOT IN")] == [{"id": [3]}, {}]
    # The rows of the kept side matter whatever the condition says.
    assert values(analyze("SELECT u.s FROM t LEFT JOIN u ON t.id = 1 AND u.j = 2"), "t") == {}
    twice = analyze("SELECT 1 FROM t x, t y WHERE x.id = 1 AND y.id = 2 AND x.s = 'a'")
    assert values(twice, "t") == {"id": [1, 2]}
    assert len(table(twice, "t")["scans"]) == 2


@pytest.mark.parametrize(
    ("where", "read", "missing"),
    [
        ("true", DAYS, []),
        ("day BETWEEN DATE '2024-01-02' AND DATE '2024-01-05'", DAYS[1:], ["2024-01-03", "2024-01-05"]),
        ("day IN (DATE '2024-01-01', DATE '2025-01-01')", DAYS[:1], ["2025-01-01"]),
        ("day > DATE '2024-01-02' AND day < DATE '2024-01-04'", [], ["2024-01-03"]),
        ("day_of_month(day) = 4", DAYS[2:], []),
    ],
)
def test_partitions(analyze: Service, where: str, read: list[str], missing: list[str]) -> None:
    reply = analyze(
        f"SELECT t.km FROM hive.default.trips JOIN hive.default.fares t USING (day) WHERE {where}"
    )
    expected = {"total": 3, "read": [f"day={d}" for d in read], "missing": [f"day={d}" for d in missing]}
    assert [entry["partitions"] for entry in reply["inputs"]] == [expected, expected]


def test_a_metastore_says_which_partitions_are_there_and_when_they_changed(tmp_path: Path) -> None:
    catalog = f"connector.name=hive\nhive.metastore=file\nhive.metastore.catalog.dir=file://{tmp_path}/lake"
    (tmp_path / "lake").mkdir()
    etc = write_etc(tmp_path / "etc", {"catalog/hive.properties": catalog})
    create = "CREATE TABLE hive.s.t WITH (partitioned_by = ARRAY['ds']) AS SELECT 1 x, '2024-02-28' ds"
    output_of("--etc", etc, "-e", f"CREATE SCHEMA hive.s; {create}")
    # Files have arrived, but the partition has not been added.
    write_table(tmp_path / "lake/s/t/ds=2024-02-29/0.orc", x=[2])
    record = tmp_path / "lake/s/t/ds=2024-02-28/.trinoSchema"
    stored = json.loads(record.read_text())
    stored["parameters"]["transient_lastDdlTime"] = "4102444800"
    record.write_text(json.dumps(stored))
    sql = "SELECT x FROM hive.s.t WHERE ds BETWEEN '2024-02-28' AND '2024-03-01'"
    reply = json.loads(output_of("analyze", "--etc", etc, "-e", sql))
    partitions = table(reply, "t")["partitions"]
    assert partitions["read"] == ["ds=2024-02-28"]
    assert partitions["missing"] == ["ds=2024-02-29", "ds=2024-03-01"]
    assert reply["lastUpdate"] == "2100-01-01T00:00:00.000Z"


def test_days_written_as_numbers_count_as_days(analyze: Service) -> None:
    reply = analyze("SELECT x FROM hive.default.coded WHERE d BETWEEN 20240131 AND 20240201")
    assert table(reply, "coded")["partitions"] == {
        "total": 1,
        "read": ["d=20240131/r=a"],
        "missing": ["d=20240201"],
    }


def test_last_update_is_that_of_the_partitions_read(analyze: Service) -> None:
    early, whole = (
        "SELECT km FROM hive.default.fares WHERE day < DATE '2024-01-03'",
        "TABLE hive.default.fares",
    )
    before = analyze(early), analyze(whole)
    assert [reply["lastUpdate"] for reply in before] == [
        "2024-01-01T00:00:01.000Z",
        "2024-01-01T00:00:02.000Z",
    ]
    path = write_table(analyze.data / "fares" / f"day={DAYS[2]}" / "1.parquet", id=[1], km=[1])
    assert analyze(early) == before[0] | {"estimate": analyze(early)["estimate"]}
    assert analyze(whole)["lastUpdate"] > before[1]["lastUpdate"]
    assert analyze(whole)["dataVersion"] != before[1]["dataVersion"]
    path.unlink()
    assert analyze(whole)["dataVersion"] == before[1]["dataVersion"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT y FROM t, UNNEST(a) p(x), UNNEST(b) q(y)", {"y": "t.b"}),
        ("SELECT x, y FROM t, UNNEST(a, b) p(x, y)", {"x": "t.a", "y": "t.b"}),
        ("SELECT k FROM (SELECT id k FROM t UNION ALL SELECT j FROM u)", {"k": "t.id u.j"}),
        (
            "SELECT s, sum(j) x, count(*) n FROM u WHERE id > 1 GROUP BY ROLLUP (s)",
            {"s": "u.s", "x": "u.j", "n": ""},
        ),
        (
            "SELECT (SELECT max(j) FROM u WHERE u.id = t.id) m, transform(a, e -> e + id) f FROM t",
            {"m": "u.j", "f": "t.a t.id"},
        ),
        ("SELECT rank() OVER (PARTITION BY s ORDER BY j) r FROM u", {"r": "u.j u.s"}),
        (
            "WITH RECURSIVE r(x, y) AS (SELECT id, j FROM u UNION ALL SELECT y, y FROM r) TABLE r",
            {"x": "u.id u.j", "y": "u.j"},
        ),
        ("INSERT INTO u (s, j) SELECT s, id FROM t", {"j": "t.id", "s": "t.s"}),
        ("CREATE TABLE n (z) AS SELECT id FROM v1", {"z": "t.id"}),
        ("UPDATE u SET j = id + (SELECT max(x) FROM log_1) WHERE s = 'a'", {"j": "log_1.x u.id"}),
        (
            "MERGE INTO u o USING t ON o.id = t.id WHEN MATCHED AND t.s = 'x' THEN DELETE "
            "WHEN MATCHED THEN UPDATE SET j = o.j + 1 WHEN NOT MATCHED THEN INSERT VALUES (t.id, a[1], NULL)",
            {"j": "t.a u.j", "id": "t.id", "s": ""},
        ),
    ],
)
def test_lineage(analyze: Service, sql: str, expected: dict[str, str]) -> None:
    assert lineage(analyze(sql)) == expected


@pytest.mark.parametrize(
    ("first", "second", "exact", "shape"),
    [
        (
            "SELECT x.s FROM t x WHERE id = 1 AND s > 'a'",
            "select  S /* c */ from T y where 'a' < s and 1 = y.id",
            True,
            True,
        ),
        ("SELECT t.s FROM t JOIN u ON t.id = u.j", "SELECT t.s FROM u, t WHERE u.j = t.id", True, True),
        ("SELECT id FROM t WHERE s = 'Ab'", "SELECT id FROM t WHERE s = 'ab'", False, True),
        ("SELECT id FROM t WHERE s IN ('p')", "SELECT id FROM t WHERE s IN ('p', 'q')", False, True),
        (
            "SELECT s FROM t WHERE id IN (1, 2)",
            "SELECT s FROM t WHERE id IN (1, 2, 3, 5000000000)",
            False,
            True,
        ),
        ("SELECT id FROM t WHERE s NOT IN ('p')", "SELECT id FROM t WHERE s NOT IN ('p', 'q')", False, True),
        ("SELECT x FROM log_1", "SELECT x FROM log_2", False, False),
        ("SELECT id, s FROM t ORDER BY 1", "SELECT id, s FROM t ORDER BY 2", False, False),
        (
            "SELECT s FROM t WHERE id = 1",
            "EXECUTE IMMEDIATE 'SELECT s FROM t WHERE id = ?' USING 1",
            True,
            True,
        ),
        ("INSERT INTO log_1 VALUES 1", "INSERT INTO log_2 VALUES 1", False, False),
        ("INSERT INTO log_1 VALUES 1", "INSERT INTO log_1 VALUES 2, 3", False, True),
        ("DELETE FROM u WHERE j = 1", "delete from u where 2 = j", False, True),
        ("UPDATE u SET j = 1", "UPDATE u SET id = 1", False, False),
        ("DROP TABLE log_1", "drop  table LOG_1 -- old", True, True),
        ("COMMENT ON TABLE t IS 'a'", "COMMENT ON TABLE t IS 'A'", False, True),
    ],
)
def test_fingerprints(analyze: Service, first: str, second: str, exact: bool, shape: bool) -> None:
    a, b = analyze(first)["fingerprint"], analyze(second)["fingerprint"]
    assert (a["exact"] == b["exact"], a["shape"] == b["shape"]) == (exact, shape)


def test_fingerprints_depend_on_neither_the_process_nor_the_history(analyze: Service) -> None:
    sql = "SELECT count(*) FROM tpch.tiny.orders JOIN tpch.tiny.customer USING (custkey) WHERE acctbal > 0"
    analyze.server.rows(sql)
    assert analyze(sql)["fingerprint"] == json.loads(rubato("analyze", "-e", sql).stdout)["fingerprint"]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT id FROM t WHERE current_date > DATE '2020-01-01'", None),
        ("SELECT geo_hash(id, 1), joined(s, s, 'x') FROM t", None),
        ("SELECT id FROM t WHERE rand() < 0.5", "it calls the volatile function random"),
        ("SELECT transform(a, x -> uuid()) FROM t", "it calls the volatile function uuid"),
        ("SELECT next_id()", "it calls the volatile function next_id"),
        ("SELECT now()", "it uses the current time"),
        ("SELECT hour(localtimestamp)", "it uses the current time"),
        ("TABLE information_schema.tables", "table memory.information_schema.tables has no reliable version"),
        ("DELETE FROM t", "it is not a query"),
    ],
)
def test_cacheable(analyze: Service, sql: str, reason: str | None) -> None:
    reply = analyze(sql)
    assert (reply["cacheable"], reply["notCacheableReason"]) == (reason is None, reason)


@pytest.mark.parametrize(
    ("sql", "candidate"),
    [
        ("SELECT day, count(DISTINCT id), sum(km) FROM trips GROUP BY 1 ORDER BY 2 LIMIT 1", True),
        ("SELECT day, name, avg(km) FROM trips JOIN cities USING (id) GROUP BY 1, 2", True),
        ("SELECT f.day, sum(t.km) FROM trips t JOIN fares f ON t.day = f.day GROUP BY 1", True),
        ("SELECT day, max(n) FROM (SELECT day, id, count(*) n FROM trips GROUP BY 1, 2) GROUP BY 1", True),
        ("SELECT day, sum(km) FROM (TABLE trips UNION ALL TABLE fares) GROUP BY 1", True),
        ("SELECT day, km FROM trips", False),
        ("SELECT id, sum(km) FROM trips GROUP BY 1", False),
        ("SELECT day, sum(km) FROM trips GROUP BY ROLLUP (day)", False),
        ("SELECT max(n) FROM (SELECT day, count(*) n FROM trips GROUP BY 1)", False),
        ("SELECT f.day, sum(t.km) FROM trips t JOIN fares f ON t.id = f.id GROUP BY 1", False),
        ("SELECT day, count(*) FROM cities LEFT JOIN trips USING (id) GROUP BY 1", False),
        ("SELECT day, sum(km) FROM (TABLE trips LIMIT 3) GROUP BY 1", False),
        ("SELECT day, sum(km) FROM trips WHERE km > (SELECT avg(km) FROM fares) GROUP BY 1", False),
    ],
)
def test_materialized_view(analyze: Service, sql: str, candidate: bool) -> None:
    reply = analyze.reply(sql, headers={"X-Trino-Catalog": "hive", "X-Trino-Schema": "default"})
    view = reply["materializedView"]
    assert (reply["valid"], view["candidate"], view["column"]) == (
        True,
        candidate,
        "day" if candidate else None,
    )


def test_estimates_follow_the_columns_and_partitions_read(analyze: Service) -> None:
    size = (analyze.data / "cities.parquet").stat().st_size
    whole, part = (analyze(f"SELECT {what} FROM hive.default.cities")["estimate"] for what in ("*", "id"))
    assert (whole["rows"], whole["peakMemoryBytes"]) == (5000, 0)
    assert 0 < part["bytesToRead"] < size / 2 < whole["bytesToRead"] <= size
    assert (
        analyze("SELECT name FROM hive.default.cities ORDER BY id")["estimate"]["peakMemoryBytes"] > 5000 * 8
    )
    one, three = (
        analyze(f"SELECT km FROM hive.default.trips WHERE day {test} DATE '2024-01-01'")["estimate"][
            "bytesToRead"
        ]
        for test in ("=", ">=")
    )
    assert three == pytest.approx(3 * one, abs=2)


def test_subplans_are_found_in_other_queries(analyze: Service) -> None:
    def hashes(sql: str) -> set[str]:
        return {subplan["hash"] for subplan in analyze.reply(sql, "analyses=subplans")["subplans"]}

    first = hashes("SELECT max(t.s) FROM t JOIN u ON t.id = u.j")
    second = hashes("SELECT u.s, count(*) FROM u, t WHERE u.j = t.id GROUP BY 1")
    assert (len(first), len(first & second)) == (2, 1)


def test_a_call_gets_only_what_it_asks_for(analyze: Service) -> None:
    always = {"valid", "errors", "partial", "statementType", "statement"}
    assert analyze.reply("SELECT nope", "analyses=syntax").keys() == always
    assert analyze.reply("SELECT nope", "analyses=syntax")["valid"]
    assert not analyze.reply("SELECT nope", "analyses=valid")["valid"]
    assert analyze.reply("TABLE t", "analyses=lineage,fingerprint").keys() == always | {
        "lineage",
        "fingerprint",
    }
    assert "predicates" not in analyze.reply("TABLE t", "analyses=tables")["inputs"][0]
    documented = openapi.OPERATION["parameters"][0]["schema"]["items"]["enum"]
    status, message = analyze.send("TABLE t", "analyses=nope")
    assert (status, message.decode().strip().partition("choose among ")[2].split(", ")) == (400, documented)


@pytest.mark.parametrize("prefix", ["X-Trino-", "X-Presto-"])
def test_session_headers(analyze: Service, prefix: str) -> None:
    session = {
        "Catalog": "tpch",
        "Schema": "tiny",
        "User": "ann",
        "Session": "only_on_the_cluster=1",
        "Prepared-Statement": "q="
        + quote("SELECT 1 FROM nation WHERE name IN (?, current_user) AND 'a&b=c' <> ''"),
    }
    headers = {prefix + name: value for name, value in session.items()}
    reply = analyze.reply(
        "EXECUTE q USING 'PERU'", headers=headers | {"Content-Type": "application/x-www-form-urlencoded"}
    )
    assert (reply["statementType"], reply["inputs"][0]["table"]) == ("SELECT", "tpch.tiny.nation")
    assert values(reply, "nation") == {"name": ["PERU", "ann"]}


def test_wrong_requests(analyze: Service) -> None:
    assert analyze.send("")[0] == 400
    assert analyze.send("TABLE t", "noCatalog=maybe")[0] == 400
    assert analyze.send("TABLE t", headers={"X-Trino-Time-Zone": "Mars/Base"})[0] == 400
    assert analyze.server.request("GET", "/v1/analyze").status == 405
    assert analyze.reply("SELECT " + "(" * 100_000)["valid"] is False


def test_declared_functions_have_their_types(analyze: Service) -> None:
    reply = analyze("SELECT geo_hash(j, 2) g, hll_union(s) h, hll_union(j) OVER () w FROM u GROUP BY j")
    assert [entry["type"] for entry in reply["lineage"]] == ["varchar", "varbinary", "varbinary"]
    assert lineage(reply) == {"g": "u.j", "h": "u.s", "w": "u.j"}


def test_unknown_tables_are_guessed(analyze: Service) -> None:
    reply = analyze.guess(
        "SELECT o.city, my_sum(o.price.net * 2) total FROM far.away.orders o JOIN users x ON o.uid = x.id "
        "JOIN t ON t.s = x.name WHERE x.id IN (1, 2) AND o.ds >= '2024' AND o.ds < '2025-01' GROUP BY 1"
    )
    assert columns(reply) == {"orders": ["city", "ds", "price", "uid"], "users": ["id", "name"], "t": ["s"]}
    assert [entry["kind"] for entry in reply["inputs"]] == ["unknown", "unknown", "table"]
    assert values(reply, "orders") == {"ds": [("2024", "2025-01")], "uid": [1, 2]}
    assert lineage(reply) == {"city": "orders.city", "total": "orders.price"}
    assert (len(reply["partial"]), reply["cacheable"], reply["estimate"]) == (3, False, None)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT k, v FROM p, UNNEST(m) x(k, v)", {"k": "p.m", "v": "p.m"}),
        ("SELECT filter(a, e -> e.f > b)[1] r FROM p", {"r": "p.a p.b"}),
        ("SELECT k FROM p JOIN q USING (k)", {"k": "p.k"}),
        ("SELECT a FROM (SELECT * FROM p) WHERE d - INTERVAL '1' DAY > DATE '2024-01-01'", {"a": "p.a"}),
        ("SELECT a, grouping(a) g FROM p, q GROUP BY ROLLUP (a)", {"a": "p.* q.*", "g": ""}),
        ("INSERT INTO p (x) SELECT y FROM q", {"x": "q.y"}),
        ("SELECT extract(YEAR FROM d AT TIME ZONE 'UTC') y FROM p", {"y": "p.d"}),
        ("UPDATE p SET x = y", {"x": "p.y"}),
    ],
)
def test_lineage_without_a_catalog(analyze: Service, sql: str, expected: dict[str, str]) -> None:
    assert lineage(analyze.guess(sql)) == expected


def test_doubtful_columns_are_reported(analyze: Service) -> None:
    notes = analyze.guess("SELECT a FROM p, q WHERE EXISTS (SELECT r.b FROM r WHERE c = 1)")["partial"]
    assert notes[3:] == [
        "Column 'a' may belong to any of memory.default.p, memory.default.q",
        "Column 'c' is listed under memory.default.r, but may belong to an enclosing query",
    ]


def test_permissions(tmp_path: Path) -> None:
    rules = [
        {"table": "nation", "privileges": ["SELECT"], "columns": [{"name": "comment", "allow": False}]},
        {"table": "orders", "privileges": ["SELECT"], "filter": "custkey = 1"},
    ]
    properties = f"access-control.name=file\nsecurity.config-file={tmp_path}/rules.json"
    write_etc(
        tmp_path, {"access-control.properties": properties, "rules.json": json.dumps({"tables": rules})}
    )
    with serve("--etc", tmp_path, "--catalog", "tpch", "--schema", "tiny") as server:
        analyze = Service(server, tmp_path)

        def errors(sql: str) -> list[str]:
            return [error["name"] for error in analyze.reply(sql)["errors"]]

        assert errors("SELECT name FROM nation") == []
        assert errors("SELECT name FROM (SELECT name, comment FROM nation)") == ["PERMISSION_DENIED"]
        assert errors("SELECT 1 FROM region, part WHERE false") == ["PERMISSION_DENIED"] * 2
        assert errors("DELETE FROM nation") == errors("DROP TABLE nope") == ["PERMISSION_DENIED"]
        filtered = analyze.reply("SELECT count(*) FROM orders")
        assert (filtered["valid"], filtered["estimate"]) == (True, None)


def test_what_cannot_be_bound_still_names_its_tables(analyze: Service) -> None:
    sql = "WITH w AS (TABLE u) SELECT * FROM t MATCH_RECOGNIZE (PATTERN (A) DEFINE A AS true), w"
    assert columns(analyze.guess(sql)).keys() == {"t", "u"}
    strict = analyze.reply(sql)
    assert (strict["errors"][0]["name"], set(columns(strict))) == ("NOT_SUPPORTED", {"t", "u"})
    assert not analyze.reply("SELECT nope FROM t", "noCatalog=true")["valid"]


def test_the_command_carries_the_session_through_a_script() -> None:
    done = rubato("analyze", "-e", "\nSELECT x; USE tpch.tiny; PREPARE q FROM TABLE region; EXECUTE q;")
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, [reply["valid"] for reply in replies]) == (1, [False, True, True, True])
    assert (replies[0]["errors"][0]["line"], replies[3]["inputs"][0]["table"]) == (2, "tpch.tiny.region")
    bare = rubato("analyze", "--no-catalog", "--analyses", "tables", stdin="SELECT 1 FROM a, s.b")
    assert [entry["table"] for entry in json.loads(bare.stdout)["inputs"]] == ["a", "s.b"]


def test_a_log_gets_a_line_for_each_query(tmp_path: Path) -> None:
    event = {
        "metadata": {"queryId": "q1", "query": "TABLE region"},
        "context": {"catalog": "tpch", "schema": "sf1"},
        "statistics": {},
    }
    log = tmp_path / "events.jsonl"
    log.write_text(f'{json.dumps(event)}\n{{"broken\n{json.dumps(event)}\n')
    done = rubato("analyze", "--log", log)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    for reply in replies:
        openapi.check(reply)
    assert (done.returncode, [reply["valid"] for reply in replies]) == (0, [True, False, True])
    assert (replies[2]["source"], replies[2]["queryId"]) == (f"{log}:3", "q1")
    assert replies[2]["inputs"][0]["table"] == "tpch.sf1.region"


def test_wrong_calls(tmp_path: Path) -> None:
    (tmp_path / "functions").write_text("f(bigint) -> bigint\ng(bigint) bigint\n")
    done = rubato("analyze", "-e", "SELECT 1", "--functions", tmp_path / "functions")
    assert (done.returncode, "functions: line 2:11" in done.stderr) == (2, True)
    assert rubato("analyze", "-e", "SELECT 1", "--analyses", "nope").returncode == 2
    assert rubato("analyze", "--log", tmp_path / "nope").returncode == 2
