"""EXPLAIN in each of its types and formats."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet
import pytest
from harness import Server, serve
from plans import analyzed_nodes, explained, nodes_of
from trino.exceptions import TrinoUserError

JOIN = """SELECT r.name, count(*) total FROM tpch.tiny.nation n JOIN tpch.tiny.region r USING (regionkey)
          WHERE r.name > 'B' GROUP BY 1"""


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    data = tmp_path_factory.mktemp("data")
    (data / "t").mkdir()
    for part in range(3):
        numbers = range(part * 1000, (part + 1) * 1000)
        table = pa.table({"n": numbers, "word": [f"w{n % 7}" for n in numbers]})
        pyarrow.parquet.write_table(table, data / f"t/{part}.parquet", row_group_size=250)
    with serve("--data", data) as running:
        yield running


def text_of(server: Server, sql: str) -> str:
    cursor = server.cursor()
    [[text]] = cursor.execute(sql).fetchall()
    assert cursor.description[0].name == "Query Plan"
    return str(text)


def test_the_default_is_fragments_as_text(server: Server) -> None:
    text = text_of(server, f"EXPLAIN {JOIN}")
    assert text == text_of(server, f"EXPLAIN (TYPE DISTRIBUTED, FORMAT TEXT) {JOIN}")
    assert re.findall(r"^Fragment .*", text, re.MULTILINE) == ["Fragment 0 [SINGLE]", "Fragment 1 [SOURCE]"]
    assert "    Output[columnNames = [name, total]]\n    │   Layout: [name:varchar(25), " in text
    steps = r"Aggregate\[type = FINAL.*LocalExchange\[partitioning = HASH.*Aggregate\[type = PARTIAL"
    assert re.search(steps + r".*RemoteSource\[sourceFragmentIds = \[1\]\]", text, re.DOTALL)
    assert re.search(r"Estimates: \{rows: \d+ \(\d+B\), cpu: ", text)


def test_a_logical_plan_is_one_tree(server: Server) -> None:
    assert text_of(server, f"EXPLAIN (TYPE LOGICAL) {JOIN}").startswith(
        "Output[columnNames = [name, total]]\n"
    )
    nodes = list(nodes_of(explained(server, "(TYPE LOGICAL, FORMAT JSON)", JOIN)))
    assert {node["descriptor"].get("table") for node in nodes} == {
        None,
        "tpch:tiny:nation",
        "tpch:tiny:region",
    }
    assert len({node["id"] for node in nodes}) == len(nodes)
    assert list(nodes[0]) == ["id", "name", "descriptor", "outputs", "details", "estimates", "children"]


def test_every_fragment_is_read_by_another(server: Server) -> None:
    fragments = explained(server, "(FORMAT JSON)", JOIN)
    nodes = [node for root in fragments.values() for node in nodes_of(root)]
    read = {node["descriptor"]["sourceFragmentIds"] for node in nodes if node["name"] == "RemoteSource"}
    assert read == {f"[{number}]" for number in fragments if number != "0"} == {"[1]"}


def test_a_scan_shows_its_domains(server: Server) -> None:
    text = text_of(
        server, "EXPLAIN SELECT word FROM t WHERE n < 10 AND (word IN ('w1', 'w5') OR word IS NULL)"
    )
    assert "ScanFilter[table = hive:default:t, filterPredicate = " in text
    assert re.search(r"n := n:bigint:REGULAR\n +:: \[\(<min>, 10\)\]", text)
    assert ":: [NULL, [w1], [w5]]" in text


def test_io_lists_tables_and_constraints(server: Server) -> None:
    sql = "CREATE TABLE memory.default.copy AS SELECT word FROM t WHERE n < 10"
    plan = explained(server, "(TYPE IO, FORMAT JSON)", sql)
    [table] = plan["inputTableColumnInfos"]
    assert table["table"] == {"catalog": "hive", "schemaTable": {"schema": "default", "table": "t"}}
    below_ten = {"low": {"bound": "ABOVE"}, "high": {"value": "10", "bound": "BELOW"}}
    column = {"columnName": "n", "type": "bigint", "domain": {"nullsAllowed": False, "ranges": [below_ten]}}
    assert table["constraint"] == {"none": False, "columnConstraints": [column]}
    assert plan["outputTable"] == {"catalog": "memory", "schemaTable": {"schema": "default", "table": "copy"}}
    assert 1 <= table["estimate"]["outputRowCount"] == plan["estimate"]["outputRowCount"] < 100
    with pytest.raises(TrinoUserError, match="TABLE_NOT_FOUND"):
        server.rows("SELECT * FROM memory.default.copy")


def test_graphviz_keeps_a_literal_inside_its_label(server: Server) -> None:
    text = text_of(server, """EXPLAIN (FORMAT GRAPHVIZ) SELECT n FROM t WHERE word = '"];{a|<b>}\\\n'""")
    assert text.startswith("digraph distributed_plan {\nsubgraph cluster_0 {\n")
    assert r"""'\"];\{a\|\<b\>\}\\\n'""" in text
    defined = re.findall(r"^(plannode_\d+)\[label", text, re.MULTILINE)
    assert len(re.findall(r"^plannode_\d+ -> plannode_\d+;$", text, re.MULTILINE)) == len(defined) - 1


def test_analyze_says_what_the_reader_skipped(server: Server) -> None:
    sql = "SELECT word FROM t WHERE n BETWEEN 1100 AND 1299"
    [scan] = [
        n for n in analyzed_nodes(explained(server, "ANALYZE (FORMAT JSON)", sql)) if "Scan" in n["name"]
    ]
    counts = {"outputRowCount": 200, "files": 3, "skippedFiles": 2, "rowGroups": 12, "skippedRowGroups": 10}
    assert counts.items() <= scan["actual"].items()
    assert scan["actual"]["physicalInputBytes"] > 0
    text = text_of(server, f"EXPLAIN ANALYZE {sql}")
    assert "Output: 200 rows" in text
    assert "Skipped: 2 of 3 files, 10 of 12 row groups" in text


def test_analyze_charges_memory_to_the_operator_that_holds_it(server: Server) -> None:
    sql = "SELECT comment, count(*) FROM tpch.tiny.orders GROUP BY 1"
    nodes = {n["name"]: n for n in analyzed_nodes(explained(server, "ANALYZE (FORMAT JSON)", sql))}
    assert nodes["TableScan"]["actual"]["outputRowCount"] == 15_000
    assert nodes["Aggregate"]["actual"]["peakMemoryBytes"] > 15_000 * 24


def test_analyze_runs_a_write(server: Server) -> None:
    text = text_of(server, "EXPLAIN ANALYZE CREATE TABLE memory.default.made AS SELECT n FROM t")
    assert "TableWriter[table = memory:default:made]" in text
    assert server.rows("SELECT count(*) FROM memory.default.made") == [[3000]]


def test_a_prepared_statement_is_explained_with_its_parameters(server: Server) -> None:
    text = text_of(server, "EXPLAIN EXECUTE IMMEDIATE 'SELECT word FROM t WHERE n = ?' USING 42")
    assert ":: [[42]]" in text
