"""A real S3 server: MinIO."""

import http.client
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow.fs
import pytest
from servers import HOST, Command, free_port, installed, workspace

ACCESS_KEY = "rubato-test"
SECRET_KEY = "secret-of-the-tests"
REGION = "us-east-1"


def s3_properties(port: int) -> dict[str, str]:
    """For a catalog of Rubato or of Trino."""
    return {
        "hive.s3.endpoint": f"http://{HOST}:{port}",
        "hive.s3.region": REGION,
        "hive.s3.path-style-access": "true",
        "hive.s3.aws-access-key": ACCESS_KEY,
        "hive.s3.aws-secret-key": SECRET_KEY,
    }


@dataclass
class Minio:
    port: int
    process: subprocess.Popen[bytes]
    # Its paths are "bucket/key".
    files: pyarrow.fs.S3FileSystem

    @property
    def properties(self) -> dict[str, str]:
        return s3_properties(self.port)

    def new_bucket(self) -> str:
        name = f"bucket-{secrets.token_hex(4)}"
        self.files.create_dir(name)
        return name

    def put(self, path: str, content: bytes | Path) -> None:
        with self.files.open_output_stream(path, compression=None) as stream:
            stream.write(content if isinstance(content, bytes) else content.read_bytes())


def _is_ready(port: int) -> bool:
    try:
        with closing(http.client.HTTPConnection(HOST, port)) as connection:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
    except OSError:
        return False


@contextmanager
def running_minio() -> Iterator[Minio]:
    port = free_port()
    env = {
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_SITE_REGION": REGION,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_SCANNER_SPEED": "slowest",
    }
    command: Command = [installed("bin/minio"), "server", "--quiet", "--address", f"{HOST}:{port}", "data"]
    with workspace("minio") as space, space.serve(command, lambda: _is_ready(port), env) as process:
        files = pyarrow.fs.S3FileSystem(
            access_key=ACCESS_KEY,
            secret_key=SECRET_KEY,
            region=REGION,
            endpoint_override=f"{HOST}:{port}",
            scheme="http",
            allow_bucket_creation=True,
        )
        yield Minio(port, process, files)


@pytest.fixture(scope="session")
def minio() -> Iterator[Minio]:
    with running_minio() as server:
        yield server
