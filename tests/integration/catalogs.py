"""Runs Rubato with given catalog files."""

import subprocess
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from harness import Server, output_of, rubato, serve, write_etc

type Properties = Mapping[str, str]


def properties_text(properties: Properties) -> str:
    return "".join(f"{name}={value.replace('\\', '\\\\')}\n" for name, value in properties.items())


def write_catalogs(etc: Path, catalogs: Mapping[str, Properties]) -> Path:
    etc.mkdir(parents=True, exist_ok=True)
    files = {f"catalog/{name}.properties": properties_text(each) for name, each in catalogs.items()}
    return write_etc(etc, files)


@dataclass
class Rubato:
    etc: Path

    def run(self, sql: str, *args: str | Path) -> subprocess.CompletedProcess[str]:
        return rubato("--etc", self.etc, *args, "-e", sql)

    def lines(self, sql: str, *args: str | Path) -> list[str]:
        """The rows of statements that have to succeed, with tabs between the values."""
        return output_of("--etc", self.etc, "--output-format", "TSV", *args, "-e", sql).splitlines()

    def error(self, sql: str, *args: str | Path) -> str:
        """The message of a statement that has to fail."""
        done = self.run(sql, *args)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stderr

    def serve(self, *args: str | Path) -> AbstractContextManager[Server]:
        return serve("--etc", self.etc, *args)
