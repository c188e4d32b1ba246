"""Real Presto, on one node, with the catalogs `tpch` and `memory`."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import prestodb
import pytest
import requests
from catalogs import properties_text
from harness import ENVIRONMENT, write_etc
from servers import HOST, PATIENCE, Workspace, free_port, installed, listens, workspace
from trino_server import JAVA_OPTIONS

PLUGINS = ["memory", "tpch"]


@dataclass
class Presto:
    port: int
    processes: list[subprocess.Popen[bytes]] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def rows(self, sql: str, user: str = "test", **options: Any) -> list[list[Any]]:
        connection = prestodb.dbapi.connect(HOST, self.port, user=user, request_timeout=PATIENCE, **options)
        connection._http_session.trust_env = False  # Loopback never goes through a proxy.
        cursor = connection.cursor()
        cursor.execute(sql)
        return list(cursor.fetchall())

    def is_ready(self) -> bool:
        try:
            return listens(self.port) and bool(self.rows("SELECT name FROM tpch.tiny.region"))
        except (
            prestodb.exceptions.PrestoQueryError,
            prestodb.exceptions.HttpError,
            requests.ConnectionError,
        ):
            return False


def _loopback_only(space: Workspace) -> dict[str, str]:
    library = space.folder / "loopback_only.so"
    source = Path(__file__).with_name("loopback_only.c")
    space.run([Path(sys.prefix) / "bin/clang", "-shared", "-fPIC", "-o", library, source])
    return {"LD_PRELOAD": str(library)}


@contextmanager
def running_presto() -> Iterator[Presto]:
    home = installed("../presto/opt/presto-server")
    with workspace("presto") as space:
        server = Presto(free_port())
        (space.folder / "plugin").mkdir()
        for plugin in PLUGINS:
            (space.folder / "plugin" / plugin).symlink_to(home / "plugin" / plugin)
        config = {
            "coordinator": "true",
            "discovery-server.enabled": "true",
            "discovery.uri": server.url,
            "http-server.http.port": str(server.port),
            "http-server.log.enabled": "false",
            "node.bind-ip": HOST,
            "node.environment": "test",
            "node.internal-address": HOST,
            "plugin.dir": str(space.folder / "plugin"),
        }
        catalogs = {f"catalog/{name}.properties": f"connector.name={name}" for name in PLUGINS}
        catalogs["catalog/memory.properties"] += "\nmemory.max-data-per-node=512MB"
        write_etc(space.folder / "etc", {"config.properties": properties_text(config), **catalogs})
        options = ["-Djava.net.preferIPv4Stack=true", "-Duser.timezone=UTC", "-Dconfig=etc/config.properties"]
        java = [str(installed("../presto/bin/java")), *JAVA_OPTIONS, *options, "-cp", f"{home}/lib/*"]
        command = [*java, "com.facebook.presto.server.PrestoServer"]
        with space.serve(command, server.is_ready, ENVIRONMENT | _loopback_only(space), pause=0.5) as process:
            server.processes.append(process)
            yield server


@pytest.fixture(scope="session")
def presto_server() -> Iterator[Presto]:
    with running_presto() as server:
        yield server
