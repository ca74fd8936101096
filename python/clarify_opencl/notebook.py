"""Shows each report under the cell that caused it. A notebook does not see what the driver writes to stderr, or not in
time."""
import atexit
import contextlib
import functools
import linecache
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.core.error import UsageError

from . import driver

# A launch that takes longer has its reports under a later cell.
PATIENCE_SECONDS = 2


def save_cell(name: str, code: str) -> None:
    """Jupyter names a temporary file for each cell. Once that exists, the driver finds the cell's kernels in it."""
    file = Path(name)
    if not file.is_absolute():
        return
    # Without the file, a report only counts lines in the program's text.
    with contextlib.suppress(OSError):
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with file.open("x", encoding="utf-8") as stream:
            atexit.register(file.unlink, missing_ok=True)
            stream.write(code)


@functools.cache
def attach() -> None:
    """The driver in PyOpenCL's folder calls this when it is loaded."""
    shell = get_ipython()
    if shell is None:
        return
    inbox = driver.Inbox()
    atexit.register(inbox.close)
    cell_numbers = getattr(shell.compile, "_filename_map", {})
    for name in cell_numbers:
        save_cell(name, "".join(linecache.getlines(name)))

    def save_next_cell(info: Any) -> None:
        save_cell(shell.compile.get_code_name(info.raw_cell, info.raw_cell, shell.execution_count), info.raw_cell)

    def name_cell(place: re.Match[str]) -> str:
        """As IPython's tracebacks do."""
        number = cell_numbers.get(place[1])
        return place[0] if number is None else f"Cell In[{number}], line {place[2]}"

    def show_reports(_result: object) -> None:
        inbox.await_commands(PATIENCE_SECONDS)
        text = "".join(report.text for report in inbox.take())
        sys.stderr.write(re.sub(r"(\S+\.py):(\d+)", name_cell, text))

    shell.events.register("pre_run_cell", save_next_cell)
    shell.events.register("post_run_cell", show_reports)


def clarify(line: str) -> None:
    """`%clarify check [OPTIONS]` or `%clarify run [OPTIONS]` does for this notebook what the command does for a
    program. It must come before the first use of OpenCL."""
    try:
        verb, *options = shlex.split(line) or [""]
        if verb not in ("check", "run"):
            raise UsageError("write %clarify check [OPTIONS], or %clarify run [OPTIONS]")
        if driver.loaded_driver():
            raise UsageError("%clarify works once, before the first use of OpenCL; restart the kernel and run it first")
        driver.select(verb, options)
    except (driver.ClarifyError, ValueError) as error:
        raise UsageError(str(error)) from None
    attach()
