"""Puts this process on Clarify, as the command does for a program that it starts, and takes the driver's reports."""
from __future__ import annotations

import ctypes
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from . import files

# The command sets these for one run, and removes their files when it ends.
VARIABLES_OF_ONE_RUN = {"CLARIFY_RECORD_DIR", "CLARIFY_VERDICT", "CLARIFY_WITNESS", "CLARIFY_CHOICE_WITNESS",
                        "CLARIFY_OUTER_TEST", "CLARIFY_REPORT", "CLARIFY_INBOX"}
# These take a command that outlives the program.
OPTIONS_OF_THE_COMMAND = {"--timeout", "--times", "--trace", "--report"}
USAGE_ERROR = 2


class ClarifyError(Exception):
    pass


class ClarifyWarning(UserWarning):
    """A report that does not fail its test."""


def ask_command(*words: str) -> str:
    """What `clarify` prints for these words. Raises ClarifyError with its message if it refuses them."""
    environment = {name: value for name, value in os.environ.items() if name not in VARIABLES_OF_ONE_RUN}
    done = subprocess.run([files.COMMAND, *words], env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace", check=False)
    if done.returncode == USAGE_ERROR or not done.stdout:
        raise ClarifyError(done.stderr.strip())
    return done.stdout


def loaded_driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libclarify.so", os.RTLD_NOLOAD)
    except OSError:
        return None


def select(verb: str, options: Sequence[str] = ()) -> None:
    """Puts this process on Clarify, as `clarify VERB OPTIONS` would. It must not have used OpenCL yet."""
    for option in OPTIONS_OF_THE_COMMAND.intersection(word.split("=")[0] for word in options):
        raise ClarifyError(f"{option} works only on the command line, as in: clarify {verb} {option} ... COMMAND")
    if loaded_driver():
        raise ClarifyError("this process has used OpenCL already, so Clarify's settings can no longer change")
    print_environment = [sys.executable, "-ISc", "import json, os; print(json.dumps({**os.environ}))"]
    printed = ask_command(verb, *options, "--", *print_environment)
    try:
        wanted = json.loads(printed)
    except ValueError:
        raise ClarifyError(f"clarify {verb} takes only options here, and they gave:\n{printed}") from None
    for name in os.environ.keys() - wanted.keys() - VARIABLES_OF_ONE_RUN:
        del os.environ[name]
    os.environ.update({name: wanted[name] for name in wanted.keys() - VARIABLES_OF_ONE_RUN})
    # The loader knows the driver only by its name, and a new LD_LIBRARY_PATH does not affect this process.
    ctypes.CDLL(files.DRIVER)


class Report(NamedTuple):
    text: str
    fails: bool
    test: str
    rule: str


class Inbox:
    """While it is open, the reports of this process and of those that it starts come here and not to stderr."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="clarify-")
        self.folder = Path(self._folder.name)
        (self.folder / "inbox").touch()
        self._lines = (self.folder / "inbox").open("rb")
        self._unfinished = b""
        self._driver = loaded_driver()
        os.environ["CLARIFY_INBOX"] = self._lines.name

    def await_commands(self, seconds: float) -> bool:
        """Lets running commands finish for that long, and returns whether they did. After it, a mistake that is made
        again gets a report again."""
        return not self._driver or bool(self._driver.clarifySettle(int(1000 * seconds)))

    def take(self) -> list[Report]:
        *lines, self._unfinished = (self._unfinished + self._lines.read()).split(b"\n")
        return [Report(**json.loads(line)) for line in lines]

    def close(self) -> None:
        os.environ.pop("CLARIFY_INBOX", None)
        self._lines.close()
        self._folder.cleanup()
