"""The files in etc/catalog."""

from pathlib import Path

import pytest
from harness import output_of, rubato, write_etc

HIVE = "connector.name=hive\nhive.metastore=file\nhive.metastore.catalog.dir=s3://lake/\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff! A comment \\\r\n  connector.name : memory  \r\n",
        "connector.name memory",
        "connector\\.name=\\u006de\\\n    mory\rconnector.name=mem\\\r\n\tory",
        "connector.name=memory\nmemory.splits-per-node=4\nmemory.max-data-per-node=1GB",
    ],
)
def test_java_syntax_is_read_and_tuning_is_ignored(text: str, tmp_path: Path) -> None:
    etc = write_etc(tmp_path, {"catalog/Scratch.properties": text})
    assert '"scratch"' in output_of("--etc", etc, "-e", "SHOW CATALOGS")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("connector.name=tpch\ntpch.column-naming=STANDARD", "tpch.column-naming is not supported"),
        ("connector.name=memory\npassword=hush", "password is not supported"),
        ("connector.name=memory\npassword=hush\\u12", "four hexadecimal digits"),
        (HIVE + "s3.aws-secret-key=hush", "aws-access-key has to be set"),
        (HIVE + "s3.aws-access-key=a\ns3.aws-secret-key=hush${ENV:UNSET}", "variable that is not set"),
        (HIVE + "s3.region=a\nhive.s3.region=b", "hive.s3.region contradicts s3.region"),
        (HIVE + "s3.path-style-access=yes", "should be true or false"),
        (HIVE + "s3.iam-role=hush", "s3.iam-role is not supported"),
    ],
)
def test_a_wrong_property_is_named_and_no_secret_shown(text: str, message: str, tmp_path: Path) -> None:
    done = rubato("--etc", write_etc(tmp_path, {"catalog/c.properties": text}), "-e", "SELECT 1")
    assert done.returncode == 2
    assert "c.properties" in done.stderr
    assert message in done.stderr
    assert "hush" not in done.stderr


@pytest.mark.parametrize(("path", "message"), [("s3://a/b", "No credentials"), ("gs://a/b", "not supported")])
def test_a_path_that_cannot_be_reached_says_why(path: str, message: str) -> None:
    assert message in rubato("-e", f"SELECT * FROM '{path}'").stderr
