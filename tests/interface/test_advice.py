"""`rubato advise`: what it reads, what it says, and whether its SQL does what it predicts."""

import json
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest
from harness import Json, output_of, rubato, write_etc, write_table

from bench.advice import LOGS, Warehouse, generate, try_advice

NATION = "SELECT name FROM tpch.tiny.nation WHERE nationkey = 1"
ROWS = "UNNEST(sequence(1, 500)) a(i), UNNEST(sequence(1, 400)) b(j)"


def event(sql: str, end: str = "2024-03-01T00:00:00Z", state: str = "FINISHED", **context: str) -> Json:
    return {
        "metadata": {"queryId": "q", "query": sql, "queryState": state, "plan": "x", "tables": [{"a": []}]},
        "statistics": {"wallTime": 1.25, "physicalInputBytes": 100},
        "context": context,
        "endTime": end,
    }


def lines(*events: Json) -> str:
    return "".join(json.dumps(each) + "\n" for each in events)


def advise(folder: Path, log: str, *args: str | Path, name: str = "log") -> Json:
    (folder / name).write_bytes(log.encode())
    report: Json = json.loads(output_of("advise", "--output-format=json", *args, "--log", folder / name))
    return report


def problem_lines(report: Json) -> list[int]:
    return sorted(int(problem["place"].rpartition(":")[2]) for problem in report["log"]["problems"])


@pytest.mark.parametrize(
    "log",
    [
        f"{NATION};{NATION};\n-- a comment; with a semicolon\n{NATION}",
        f"\ufeff{NATION};\r\n\r\n{NATION};\r\n/* a;\r\nb */ {NATION};;\r\n",
        f"{NATION}\n{NATION}\n\n{NATION}\n",
        lines(*[event(NATION)] * 3),
        "\ufeff" + lines(*[event(NATION)] * 3).replace("\n", "\r\n\r\n"),
        lines(*[{"eventPayload": event(NATION), "eventMetadata": {}}] * 3, event(NATION, state="QUEUED")),
        json.dumps([event(NATION)] * 3),
        json.dumps([event(NATION)] * 3, indent=2),
        (json.dumps(event(NATION), indent=2) + "\n") * 3,
    ],
    ids=range(9),
)
def test_forms_of_a_log(tmp_path: Path, log: str) -> None:
    report = advise(tmp_path, log)
    assert (report["log"]["statements"], report["log"]["problems"]) == (3, [])
    assert [(each["runs"], each["example"]) for each in report["duplicates"]] == [(3, NATION)]


def test_an_unclosed_quote_spoils_only_its_statement(tmp_path: Path) -> None:
    good = "SELECT 'a b c;\nb' FROM tpch.tiny.nation;\n"
    report = advise(
        tmp_path, good * 500 + "SELECT 'oops;\n" + good * 500 + "SELECT nam FROM tpch.tiny.nation;"
    )
    assert (report["log"]["statements"], report["log"]["invalid"]) == (1002, 2)
    assert problem_lines(report) == [1001, 2002]


def test_bad_lines_are_reported_and_the_rest_used(tmp_path: Path) -> None:
    good = lines(event(NATION))
    bad = [
        good[:40] + "\n",
        "{}\n",
        lines(event(NATION, state="DONE")),
        lines(event(NATION, end="01/02/2024")),
        "[" * 5000 + "\n",
    ]
    others = lines(event(NATION, timezone="Mars/Olympus"), event("SELECT 1 / 0", state="FAILED"))
    report = advise(tmp_path, good + "".join(bad) + others + good)
    assert [report["log"][key] for key in ("statements", "badLines", "invalid", "failed")] == [4, 5, 1, 1]
    assert problem_lines(report) == [2, 3, 4, 5, 6, 7]
    assert report["duplicates"][0]["loggedBytes"] == 200


def test_a_log_that_cannot_be_used(tmp_path: Path) -> None:
    (tmp_path / "wide.sql").write_text(NATION, encoding="utf-16")
    done = rubato("advise", "--log", tmp_path)
    assert done.returncode == 1 and "wide.sql:1" in done.stdout and "UTF-16" in done.stdout
    done = rubato("advise", "--log", tmp_path / "absent")
    assert done.returncode == 2 and "No such file" in done.stderr


def test_each_event_has_its_own_session(tmp_path: Path) -> None:
    executed = event("EXECUTE q USING 1", "2024-03-15T01:00:00+01:00", catalog="tpch", schema="tiny")
    executed["metadata"]["preparedQuery"] = "SELECT name FROM nation WHERE nationkey = ?"
    other = event("SELECT name FROM nation WHERE nationkey = 1", catalog="tpch", schema="sf1")
    report = advise(tmp_path, lines(event(NATION), executed, other))
    assert {each["table"]: each["scans"] for each in report["tables"]} == {
        "tpch.tiny.nation": 2,
        "tpch.sf1.nation": 1,
    }
    assert (report["log"]["days"], report["log"]["repeatedRuns"]) == (14, 1)


def test_duplicates_subplans_and_unread_columns(tmp_path: Path) -> None:
    joined = "FROM nation n JOIN region r ON n.regionkey = r.regionkey"
    log = f"""USE tpch.tiny; PREPARE p FROM SELECT name FROM nation WHERE ? = nationkey; EXECUTE p USING 1;
        {NATION}; SELECT name FROM nation WHERE name = 'Ab'; SELECT name FROM nation WHERE name = 'ab';
        SELECT DISTINCT n.name {joined}; SELECT r.name {joined}; SELECT count(*) {joined}"""
    report = advise(tmp_path, log)
    assert [each["runs"] for each in report["duplicates"]] == [2]
    assert [(each["operation"], each["queries"]) for each in report["sharedSubplans"]] == [("join", 3)]
    unread = [[column["name"] for column in each["unreadColumns"]] for each in report["tables"]]
    assert unread == [["comment"], ["comment"]]


@pytest.mark.parametrize(("form", "log"), [("PARQUET", "dashboards"), ("ORC", "modes")])
def test_the_advice_saves_what_it_predicts(tmp_path: Path, form: str, log: str) -> None:
    warehouse = Warehouse(tmp_path)
    warehouse.load("sf0.1", form, ["lineitem"])
    outcome = try_advice(warehouse, list(generate(LOGS[log], 1, 30)))
    assert outcome.meets_goals, outcome


def test_every_option_keeps_the_rows_and_the_old_table(tmp_path: Path) -> None:
    catalog = f"connector.name=hive\nhive.metastore=file\nhive.metastore.catalog.dir={tmp_path}/lake"
    (tmp_path / "lake").mkdir()
    etc = ["--etc", str(write_etc(tmp_path / "etc", {"catalog/hive.properties": catalog}))]
    output_of(
        *etc,
        "-e",
        f"""CREATE SCHEMA hive.s; CREATE TABLE hive.s.order_new AS SELECT 1 a;
        CREATE TABLE hive.s."order" COMMENT 'it''s' WITH (format = 'PARQUET', partitioned_by = ARRAY['day'])
        AS SELECT nullif(j % 2, 1) "group", i * j "a""b", if(j % 2 = 0, '', 'x') blank,
        ARRAY[j] list, i % 2 day FROM {ROWS}; COMMENT ON COLUMN hive.s."order".list IS 'kept'""",
    )
    log = """SELECT sum("a""b") FROM hive.s."order" WHERE "group" = 0 AND day = 1;
        SELECT day, max(list) FROM hive.s."order" WHERE blank = 'x' GROUP BY day;"""
    report = advise(tmp_path, log * 2, *etc)
    assert [(each["column"], each["runs"]) for each in report["viewCandidates"]] == [("day", 2)]
    table = report["tables"][0]
    options = {(each["kind"], each["column"]): each for each in [table["advice"], *table["alternatives"]]}
    # An empty string would come back as NULL.
    assert ("partition", "blank") not in options
    digest = 'SELECT count(*), checksum(ROW("group", "a""b", blank, list, day)) FROM hive.s.'
    rows = output_of(*etc, "-e", digest + '"order"')
    for key in ("sort", "blank"), ("partition", "group"), ("bucket", "group"):
        output_of(*etc, "-e", ";".join(options[key]["sql"]))
        assert output_of(*etc, "-e", f'{digest}"order"; {digest}order_old') == rows * 2
        definition = output_of(*etc, "-e", 'SHOW CREATE TABLE hive.s."order"')
        assert f"{key[0]}ed_by" in definition and "'it''s'" in definition and "'kept'" in definition
        undo = 'DROP TABLE hive.s."order"; ALTER TABLE hive.s.order_old RENAME TO hive.s."order"'
        output_of(*etc, "-e", undo)

    # A row that arrives during the copy stops the script before it renames anything.
    first, *rest = table["advice"]["sql"]
    done = rubato(*etc, "-e", ";".join([first, 'INSERT INTO hive.s."order" (day) VALUES 1', *rest]))
    assert done.returncode == 1 and "The copy differs" in done.stderr
    assert "order_old" not in output_of(*etc, "-e", "SHOW TABLES FROM hive.s")


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self.tags.add(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


def test_names_and_sql_stay_text(tmp_path: Path) -> None:
    name = "<img src=x>&amp;"
    values = [i * 7919 % 200_000 for i in range(200_000)]
    write_table(tmp_path / "data/t.parquet", **{name: values, "v": values})
    sql = f"SELECT sum(v), '<script>\x1b[2J' FROM t WHERE \"{name}\" < 100"
    table = advise(tmp_path, f"{sql};{sql}", "--data", tmp_path / "data")["tables"][0]
    # Files that Rubato did not write are only copied.
    assert not any("RENAME" in statement for statement in table["advice"]["sql"])
    command: list[str | Path] = ["advise", "--data", tmp_path / "data", "--log", tmp_path / "log"]
    page = Page(output_of(*command, "--output-format=html"))
    assert {"svg", "rect"} <= page.tags and not {"img", "script", "link"} & page.tags
    assert f"sort by {name}" in page.text and "'<script>" in page.text
    text = output_of(*command)
    assert f"sort by {name}" in text and "\x1b" not in text
