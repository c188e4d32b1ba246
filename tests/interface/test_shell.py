"""The interactive shell, on a pseudo-terminal."""

import os
import pty
import select
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ENDLESS_WORK, PATIENCE, RUBATO

CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.unread = b""

    def read_until(self, text: str) -> str:
        while text.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], PATIENCE)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.descriptor, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def type(self, keys: str, until: str = "rubato> ") -> str:
        os.write(self.descriptor, keys.encode())
        return self.read_until(until)


@contextmanager
def shell(home: Path, *args: str, leave: str = "quit\n") -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    # Only a controlling terminal turns Ctrl-C into a signal.
    command = ["setsid", "--ctty", RUBATO, *args]
    environment = {"HOME": str(home), "TERM": "xterm"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        try:
            os.close(theirs)
            terminal = Terminal(ours)
            terminal.read_until("rubato> ")
            yield terminal
            terminal.type(leave, until="\n")
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
            os.close(ours)


def test_a_statement_spans_lines_until_its_semicolon(tmp_path: Path) -> None:
    with shell(tmp_path) as terminal:
        terminal.type("SELECT upper('é;\n", until="     -> ")
        assert " É;" in terminal.type("b') AS x;\n")
        assert "Ctrl-R" in terminal.type("help\n")


def test_the_prompt_shows_the_schema_and_errors_do_not_end_the_shell(tmp_path: Path) -> None:
    with shell(tmp_path, leave=CTRL_D) as terminal:
        assert "SYNTAX_ERROR" in terminal.type("SELEKT 1;\n")
        assert "(8 rows)" in terminal.type("USE tpch.tiny; SHOW TABLES;\n", until="rubato:tiny> ")


def test_ctrl_c_cancels_the_statement_and_not_the_shell(tmp_path: Path) -> None:
    with shell(tmp_path) as terminal:
        terminal.type(f"{ENDLESS_WORK};\n", until="Running: ")
        assert "Query was canceled" in terminal.type(CTRL_C)
        assert " 42 " in terminal.type("SELECT 6 * 7;\n")


def test_ctrl_c_discards_what_was_typed(tmp_path: Path) -> None:
    with shell(tmp_path) as terminal:
        terminal.type("SELECT 'unfinished\n", until="-> ")
        terminal.type("still", until="still")
        terminal.type(CTRL_C)
        assert " 42 " in terminal.type("SELECT 6 * 7;\n")


def test_history_is_private_and_outlives_the_shell(tmp_path: Path) -> None:
    with shell(tmp_path) as terminal:
        terminal.type("SELECT 6 -- a comment\n", until="-> ")
        terminal.type("* 7;\n")
    history = tmp_path / ".local/state/rubato/history"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (history, history.parent)] == [0o600, 0o700]
    with shell(tmp_path / "elsewhere", "--state", str(history.parent)) as terminal:
        terminal.type(f"{UP}\n", until=" 42 ")
        terminal.read_until("rubato> ")


def test_auto_format_turns_vertical_when_the_terminal_is_too_narrow(tmp_path: Path) -> None:
    with shell(tmp_path, "--output-format", "AUTO") as terminal:
        assert "(1 row)" in terminal.type("SELECT 1;\n")
        assert "RECORD 1" in terminal.type("SELECT * FROM tpch.tiny.lineitem LIMIT 1;\n")
