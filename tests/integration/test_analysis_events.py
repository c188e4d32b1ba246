"""The tables, columns and class of a statement are those that Trino records for it."""

import json
import re
from pathlib import Path

import pytest
import requests
import trino.dbapi
from harness import Json, output_of
from servers import HOST
from trino_server import Trino

CASES = Path(__file__).parents[1] / "conformance/cases"
SAMPLE_SIZE = 30


def sample_of_queries() -> list[str]:
    cases = [
        json.loads(line) for path in sorted(CASES.glob("*.jsonl")) for line in path.read_text().splitlines()
    ]
    queries = [
        case["sql"]
        for case in cases
        if "rows" in case
        and "setup" not in case
        and re.match(r"(SELECT|WITH).* FROM (nation|orders)\b", case["sql"])
    ]
    return queries[:: len(queries) // SAMPLE_SIZE]


def recorded(server: Trino, sql: str) -> Json:
    """What a query's completed event is made from."""
    direct = requests.Session()
    direct.trust_env = False  # Loopback never goes through a proxy.
    cursor = trino.dbapi.connect(
        host=HOST, port=server.port, user="test", catalog="tpch", schema="tiny", http_session=direct
    ).cursor()
    cursor.execute(sql).fetchall()
    url = f"http://{HOST}:{server.port}/v1/query/{cursor.query_id}"
    info: Json = direct.get(url, headers={"X-Trino-User": "test"}).json()
    return info


def analyzed(sql: str) -> Json:
    reply: Json = json.loads(output_of("analyze", "--catalog", "tpch", "--schema", "tiny", "-e", sql))
    return reply


def test_tables_and_columns(trino_server: Trino) -> None:
    for query in sample_of_queries():
        # Trino names everything, and runs nothing.
        sql = f"SELECT 1 FROM ({query}\n) LIMIT 0"
        theirs: dict[str, set[str]] = {}
        for table in recorded(trino_server, sql)["referencedTables"]:
            name = "{catalog}.{schema}.{table}".format(**table)
            theirs.setdefault(name, set()).update(column["column"] for column in table["columns"])
        assert {entry["table"]: set(entry["columns"]) for entry in analyzed(sql)["inputs"]} == theirs, sql


@pytest.mark.parametrize(
    "sql",
    [
        "EXPLAIN SELECT 1",
        "EXPLAIN ANALYZE SELECT 1",
        "DESCRIBE region",
        "USE sf1",
        "EXECUTE IMMEDIATE 'SHOW SCHEMAS'",
    ],
)
def test_classes(trino_server: Trino, sql: str) -> None:
    assert analyzed(sql)["statementType"] == recorded(trino_server, sql)["queryType"]
