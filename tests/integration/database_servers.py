"""Real PostgreSQL and MySQL, each with a password and a TLS certificate."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from servers import HOST, PATIENCE, Workspace, free_port, installed, listens, workspace

USER = "reader"
PASSWORD = "pw-of-the-tests"


@dataclass
class Database:
    """Both servers have a schema `shop`."""

    port: int
    process: subprocess.Popen[bytes]
    certificate: Path

    connector = ""
    path = ""

    @property
    def url(self) -> str:
        return f"jdbc:{self.connector}://{HOST}:{self.port}{self.path}"

    @property
    def properties(self) -> dict[str, str]:
        """For a catalog of Rubato or of Trino."""
        return {
            "connector.name": self.connector,
            "connection-url": self.url,
            "connection-user": USER,
            "connection-password": PASSWORD,
        }

    def run(self, sql: str) -> list[str]:
        """Runs statements in `shop`, and returns the first column of their rows."""
        raise NotImplementedError

    def busy_sessions(self, text: str) -> list[str]:
        """The ids of the other sessions that are running a statement with this text in it."""
        raise NotImplementedError

    def kill_session(self, session: str) -> None:
        raise NotImplementedError


class Postgres(Database):
    connector = "postgresql"
    path = "/postgres"

    def psql(self) -> list[str | Path]:
        target = f"host={HOST} port={self.port} user={USER} password={PASSWORD} dbname=postgres"
        options = "sslmode=disable gssencmode=disable client_encoding=UTF8 options=-csearch_path=shop,public"
        return [installed("bin/psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", f"{target} {options}"]

    def run(self, sql: str) -> list[str]:
        done = subprocess.run(
            self.psql(), input=sql, capture_output=True, encoding="utf-8", env={}, timeout=PATIENCE
        )
        assert done.returncode == 0, done.stderr
        return [line.partition("|")[0] for line in done.stdout.splitlines()]

    def stop(self) -> None:
        """At once, with no word to the clients."""
        self.process.send_signal(signal.SIGQUIT)

    def busy_sessions(self, text: str) -> list[str]:
        others = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
        return self.run(f"{others} AND state = 'active' AND query LIKE '%{text}%'")

    def kill_session(self, session: str) -> None:
        self.run(f"SELECT pg_terminate_backend({session})")


class MySql(Database):
    connector = "mysql"

    def run(self, sql: str) -> list[str]:
        # The server's package has no client program, so this calls the C library.
        library = ctypes.CDLL(f"{sys.prefix}/lib/mariadb/libmariadb.so")
        library.mysql_init.restype = library.mysql_store_result.restype = ctypes.c_void_p
        library.mysql_fetch_row.restype = ctypes.POINTER(ctypes.c_char_p)
        library.mysql_error.restype = ctypes.c_char_p
        client = ctypes.c_void_p(library.mysql_init(None))
        many_statements = ctypes.c_ulong(1 << 16)
        socket = bytes(self.certificate.with_name("socket"))
        status = not library.mysql_real_connect(
            client, None, b"root", b"", b"shop", 0, socket, many_statements
        )
        status = status or library.mysql_query(client, f"SET NAMES utf8mb4; {sql.strip()}".encode())
        values = []
        while status == 0:
            if result := ctypes.c_void_p(library.mysql_store_result(client)):
                while row := library.mysql_fetch_row(result):
                    values.append((row[0] or b"").decode())
                library.mysql_free_result(result)
            status = library.mysql_next_result(client)
        error = library.mysql_error(client).decode()
        library.mysql_close(client)
        assert not error, error
        return values

    def busy_sessions(self, text: str) -> list[str]:
        others = "SELECT id FROM performance_schema.processlist WHERE id <> connection_id()"
        return self.run(f"{others} AND info LIKE '%{text}%'")

    def kill_session(self, session: str) -> None:
        self.run(f"KILL {session}")


def make_certificate(space: Workspace, name: str = "server") -> Path:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", f"{name}.key"]
    subject = ["-subj", f"/CN={HOST}", "-addext", f"subjectAltName=IP:{HOST}"]
    space.run([installed("bin/openssl"), "req", "-x509", *key, *subject, "-out", f"{name}.crt"])
    return space.folder / f"{name}.crt"


@contextmanager
def running_postgres() -> Iterator[Postgres]:
    """Its default collation is en-US, which does not sort as Trino does."""
    port = free_port()
    with workspace("postgresql", unprivileged=True) as space:
        certificate = make_certificate(space)
        (space.folder / "password").write_text(PASSWORD)
        login = [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"]
        locale = ["--encoding=UTF8", "--locale-provider=icu", "--icu-locale=en-US"]
        space.run([installed("bin/initdb"), "--no-sync", *login, *locale, "data"])
        settings = {
            "listen_addresses": HOST,
            "port": port,
            "unix_socket_directories": "",
            "fsync": "off",
            "ssl": "on",
            "ssl_cert_file": certificate,
            "ssl_key_file": certificate.with_suffix(".key"),
            "timezone": "Asia/Tokyo",
        }
        command = [str(installed("bin/postgres")), "-D", "data", *(f"--{k}={v}" for k, v in settings.items())]

        def ready() -> bool:
            probe = [str(installed("bin/pg_isready")), "-q", "-h", HOST, "-p", str(port), "-U", USER]
            return subprocess.run(probe, env={}).returncode == 0

        with space.serve(command, ready, stop=signal.SIGQUIT) as process:
            server = Postgres(port, process, certificate)
            server.run("CREATE SCHEMA shop")
            yield server


@contextmanager
def running_mysql() -> Iterator[MySql]:
    port = free_port()
    with workspace("mysql", unprivileged=True) as space:
        certificate = make_certificate(space)
        (space.folder / "setup.sql").write_text(
            "CREATE DATABASE shop;\n"
            f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT SELECT ON *.* TO {USER};\n"
        )
        mysqld: list[str | Path] = [
            installed("bin/mysqld"),
            "--no-defaults",
            f"--datadir={space.folder}/data",
            f"--ssl-cert={certificate}",
            f"--ssl-key={certificate.with_suffix('.key')}",
            "--innodb-flush-method=nosync",
            "--innodb-doublewrite=OFF",
            "--innodb-redo-log-capacity=16M",
            "--skip-log-bin",
        ]
        space.run([*mysqld, "--initialize-insecure", f"--init-file={space.folder}/setup.sql"])
        network = [f"--bind-address={HOST}", f"--port={port}", f"--socket={space.folder}/socket"]
        command = [*mysqld, *network, "--mysqlx=OFF", "--default-time-zone=+09:00", "--skip-name-resolve"]
        with space.serve(command, lambda: listens(port) and (space.folder / "socket").exists()) as process:
            yield MySql(port, process, certificate)


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mysql() -> Iterator[MySql]:
    with running_mysql() as server:
        yield server


@pytest.fixture(params=["postgres", "mysql"])
def database(request: pytest.FixtureRequest) -> Database:
    """Each of the two in turn."""
    server: Database = request.getfixturevalue(request.param)
    return server
