"""Real Trino, the reference. It is slow to start, so all tests share one and add catalogs to it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
import requests
import trino.dbapi
import trino.exceptions
from catalogs import Properties, properties_text
from harness import write_etc
from servers import HOST, JAVA_HOME, PATIENCE, free_port, installed, listens, workspace

PLUGINS = ["hive", "mysql", "password-authenticators", "postgresql", "tpch"]
# The quick compiler alone halves the start.
JAVA_OPTIONS = ["-Xmx2G", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djdk.attach.allowAttachSelf=true"]


@dataclass
class Trino:
    port: int
    # The file metastore and the tables of its catalog `hive`.
    lake: Path

    @property
    def hive_properties(self) -> dict[str, str]:
        """They give Rubato the same catalog."""
        return {
            "connector.name": "hive",
            "hive.metastore": "file",
            "hive.metastore.catalog.dir": f"file://{self.lake}",
        }

    def rows(self, sql: str, user: str = "test", **options: Any) -> list[list[Any]]:
        direct = requests.Session()
        direct.trust_env = False  # Loopback never goes through a proxy.
        connection = trino.dbapi.connect(
            host=HOST, port=self.port, user=user, http_session=direct, request_timeout=PATIENCE, **options
        )
        return list(connection.cursor().execute(sql).fetchall())

    def add_catalog(self, name: str, properties: Properties) -> None:
        """Does nothing if there is one of that name."""
        rest = dict(properties)
        connector = rest.pop("connector.name")
        pairs = ", ".join(f""""{key}" = '{value.replace("'", "''")}'""" for key, value in rest.items())
        self.rows(f"CREATE CATALOG IF NOT EXISTS {name} USING {connector}" + (pairs and f" WITH ({pairs})"))

    def is_ready(self) -> bool:
        """It listens some seconds before it can schedule work."""
        if not listens(self.port):
            return False
        try:
            self.add_catalog("tpch", {"connector.name": "tpch"})
            return bool(self.rows("SELECT name FROM tpch.tiny.region"))
        except (trino.exceptions.Error, trino.exceptions.HttpError):
            return False


def _configure(folder: Path, home: Path, port: int) -> None:
    for name in "etc", "lake", "plugin":
        (folder / name).mkdir()
    for plugin in PLUGINS:
        (folder / "plugin" / plugin).symlink_to(home / "plugin" / plugin)
    config = {
        "coordinator": "true",
        "catalog.management": "dynamic",
        "catalog.store": "memory",
        "discovery.uri": f"http://{HOST}:{port}",
        "http-server.http.port": str(port),
        "http-server.log.enabled": "false",
        "node.bind-ip": HOST,
        "node.environment": "test",
        "node.internal-address": HOST,
        "plugin.dir": str(folder / "plugin"),
    }
    (folder / "etc/config.properties").write_text(properties_text(config))


@contextmanager
def running_trino(java_options: list[str], etc: Mapping[str, str] = {}) -> Iterator[Trino]:
    """With the catalogs `tpch` and `hive`, and these further files in its etc folder."""
    home = installed("opt/trino-server")
    with workspace("trino") as space:
        server = Trino(free_port(), space.folder / "lake")
        _configure(space.folder, home, server.port)
        write_etc(space.folder / "etc", etc)
        java = [
            JAVA_HOME / "bin/java",
            *java_options,
            "-Duser.timezone=UTC",
            "-Dconfig=etc/config.properties",
        ]
        command = [*map(str, java), "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
        with space.serve(command, server.is_ready, {"AWS_EC2_METADATA_DISABLED": "true"}):
            writable = {"hive.security": "allow-all", "hive.non-managed-table-writes-enabled": "true"}
            server.add_catalog("hive", server.hive_properties | writable)
            yield server


@pytest.fixture(scope="session")
def trino_server() -> Iterator[Trino]:
    with running_trino(JAVA_OPTIONS) as server:
        yield server
