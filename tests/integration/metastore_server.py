"""A real Hive Metastore: that of Hive 2.3, from the jars that come with Spark, on a Derby in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from servers import HOST, JAVA_HOME, free_port, installed, listens, workspace

JAVA_OPTIONS = ["-Xmx1G", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@dataclass
class Metastore:
    port: int
    # Where its managed tables go.
    warehouse: Path

    @property
    def uri(self) -> str:
        return f"thrift://{HOST}:{self.port}"

    @property
    def properties(self) -> dict[str, str]:
        """For a catalog of Rubato or of Trino. Its first calls are slow, as they make its tables."""
        return {"connector.name": "hive", "hive.metastore.uri": self.uri, "hive.metastore-timeout": "5m"}


@pytest.fixture(scope="session")
def metastore() -> Iterator[Metastore]:
    jars = next(installed("lib").glob("python3*/site-packages/pyspark/jars"))
    with workspace("metastore") as space:
        server = Metastore(free_port(), space.folder / "warehouse")
        settings = {
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "datanucleus.connectionPoolingType": "DBCP",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.disallow.incompatible.col.type.changes": "false",
            "hive.metastore.warehouse.dir": f"file://{server.warehouse}",
        }
        command = [
            str(JAVA_HOME / "bin/java"),
            *JAVA_OPTIONS,
            *(f"-D{name}={value}" for name, value in settings.items()),
            *("-cp", f"{jars}/*", str(Path(__file__).with_name("Metastore.java")), str(server.port)),
        ]
        with space.serve(command, lambda: listens(server.port)):
            yield server
