"""Runs a test on an imitated device. A process has the same devices for all its life, so each profile gets a helper:
a second pytest with the same arguments, which runs the tests that it is told to and sends their results back."""
from __future__ import annotations

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import warnings
from multiprocessing.connection import Connection
from typing import Any

import pytest

VARIABLE = "CLARIFY_PYTEST_HELPER"
TIMEOUT = pytest.StashKey[float]()
# pytest-timeout cannot interrupt a wait for a kernel, so a helper is killed this long after its test's time is up.
GRACE_SECONDS = 5


def key_of(item: pytest.Item | None) -> str | None:
    """Tells a test apart without its parameters' names, which may have the device's name in them."""
    if not isinstance(item, pytest.Function) or not hasattr(item, "callspec"):
        return item.nodeid if item else None
    return f"{item.parent.nodeid}::{item.originalname}{sorted(item.callspec.indices.items())}"


class Server:
    """The helper's end."""

    def __init__(self, profile: str, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self.profile = profile
        self.connection = Connection(descriptor)
        self.results: list[Any] = []
        self.is_dismissed = False

    @staticmethod
    def of_this_process() -> Server | None:
        order = os.environ.pop(VARIABLE, None)
        return Server(*json.loads(order)) if order else None

    def serve(self, session: pytest.Session) -> None:
        self.config = session.config
        self.config.pluginmanager.register(self)
        items = {name: item for item in session.items for name in (key_of(item), item.nodeid)}
        self.connection.send("ready")
        while order := self.connection.recv():
            item, follower = (items.get(name) or items.get(key) for name, key in order)
            if item is None:
                pytest.exit(f"{order[0][0]} is not among the tests that are collected on this device")
            self.results = []
            self.config.hook.pytest_runtest_protocol(item=item, nextitem=follower)
            self.connection.send(self.results)
        self.is_dismissed = True

    def finish(self, strays: dict[str, bool]) -> None:
        if self.is_dismissed:
            self.connection.send(strays)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.results.append(self.config.hook.pytest_report_to_serializable(config=self.config, report=report))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        category = warning_message.category
        self.results.append((str(warning_message.message), category.__module__, category.__name__,
                             warning_message.filename, warning_message.lineno))


def coverage_variables(config: pytest.Config, name: str) -> dict[str, str]:
    """pytest-cov adds up the files whose names begin like that of its own."""
    coverage = config.getoption("cov_source", None) and sys.modules.get("coverage")
    current = coverage and coverage.Coverage.current()
    return {"COVERAGE_FILE": f"{current.get_option('run:data_file')}.{name}"} if current else {}


class Helper:
    def __init__(self, config: pytest.Config, profile: str) -> None:
        ours, theirs = socket.socketpair()
        self.connection = Connection(ours.detach())
        self.output = tempfile.TemporaryFile("w+", errors="replace")
        # pytest would empty the folder of --basetemp, which the first one is using.
        self.folder = tempfile.TemporaryDirectory(prefix="clarify-")
        own_options = [f"--basetemp={self.folder.name}/tests"] if config.option.basetemp else []
        # Stopping early, printing, and sharing the tests among processes are for the first pytest to do.
        own_options += ["--maxfail=0", "--capture=fd", *(["-n0"] if config.pluginmanager.has_plugin("xdist") else [])]
        arguments = list(map(str, config.invocation_params.args))
        end = arguments.index("--") if "--" in arguments else len(arguments)
        arguments[end:end] = own_options
        variables = {VARIABLE: json.dumps([profile, theirs.fileno()]),
                     **coverage_variables(config, os.path.basename(self.folder.name))}
        self.is_ready = False
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "pytest", *arguments], cwd=config.invocation_params.dir,
                env={**os.environ, **variables}, pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL, stdout=self.output, stderr=subprocess.STDOUT)

    def run(self, item: pytest.Item, follower: pytest.Item | None) -> list[Any]:
        """Raises EOFError or OSError if the helper has ended, and TimeoutError if it is stuck."""
        self.is_ready = self.is_ready or bool(self.connection.recv())
        self.connection.send([(test and test.nodeid, key_of(test)) for test in (item, follower)])
        timeout = item.stash.get(TIMEOUT, None)
        if timeout and not self.connection.poll(timeout + GRACE_SECONDS):
            raise TimeoutError(f"Timeout >{timeout}s")
        results: list[Any] = self.connection.recv()
        return results

    def dismiss(self) -> dict[str, bool]:
        """Returns the reports that no test could be failed for."""
        strays: dict[str, bool] = {}
        with contextlib.suppress(EOFError, OSError):
            self.connection.send(None)
            strays = self.connection.recv()
        self.close()
        return strays

    def close(self, patience: float | None = None) -> str:
        """Kills the helper unless it ends within `patience` seconds, and returns what it has printed."""
        with self.connection, self.output, self.folder:
            try:
                self.process.wait(patience)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
            self.output.seek(0)
            return self.output.read().strip()


class Helpers:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.running: dict[str, Helper] = {}

    def run(self, profile: str, item: pytest.Item, nextitem: pytest.Item | None, follower: pytest.Item | None) -> None:
        """`follower` is `nextitem` if that has the same profile, so that the helper keeps the fixtures they share."""
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        results = self.results_of(profile, item, follower)
        for result in results or []:
            if isinstance(result, tuple):
                self.repeat_warning(item, *result)
            else:
                self.repeat_report(item, result)
        # The test before this one has left the fixtures that the two share, and pytest has no public way to end them.
        teardown = pytest.CallInfo.from_call(lambda: item.session._setupstate.teardown_exact(nextitem), "teardown")
        if teardown.excinfo or results is None:
            item.ihook.pytest_runtest_logreport(report=pytest.TestReport.from_item_and_call(item, teardown))
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def results_of(self, profile: str, item: pytest.Item, follower: pytest.Item | None) -> list[Any] | None:
        """Fails the test and gives nothing if the helper does not answer."""
        helper = self.running.pop(profile, None) or Helper(self.config, profile)
        name = f"the pytest that runs the tests of the profile '{profile}'"
        try:
            results = helper.run(item, follower)
        except TimeoutError as error:
            self.fail(item, f"{error}, so {name} was killed:\n{helper.close(0)}")
        except (EOFError, OSError):
            self.fail(item, f"{name} has ended:\n{helper.close(GRACE_SECONDS)}")
        except BaseException:
            # After Ctrl-C the helper may be waiting for a kernel that never ends.
            helper.close(GRACE_SECONDS)
            raise
        else:
            self.running[profile] = helper
            return results
        return None

    def repeat_report(self, item: pytest.Item, data: Any) -> None:
        report = self.config.hook.pytest_report_from_serializable(config=self.config, data=data)
        if report.nodeid != item.nodeid:
            report.sections.append(("Clarify", f"On the imitated device, this test was collected as {report.nodeid}"))
        report.nodeid, report.location = item.nodeid, item.location
        if self.config.option.capture == "no":
            sys.stdout.writelines(text for title, text in report.sections
                                  if title in (f"Captured stdout {report.when}", f"Captured stderr {report.when}"))
        item.ihook.pytest_runtest_logreport(report=report)

    @staticmethod
    def repeat_warning(item: pytest.Item, text: str, module: str, name: str, file: str, line: int) -> None:
        """The helper has applied the filters. Its class of warning may not be known here."""
        category = getattr(sys.modules.get(module), name, None)
        message = warnings.WarningMessage(text if category else f"{name}: {text}", category or Warning, file, line)
        item.ihook.pytest_warning_recorded.call_historic(
            kwargs={"warning_message": message, "when": "runtest", "nodeid": item.nodeid, "location": None})

    @staticmethod
    def fail(item: pytest.Item, message: str) -> None:
        call = pytest.CallInfo.from_call(lambda: pytest.fail(message, pytrace=False), "call")
        item.ihook.pytest_runtest_logreport(report=pytest.TestReport.from_item_and_call(item, call))

    def close(self) -> dict[str, bool]:
        """Returns the helpers' reports that no test could be failed for."""
        strays: dict[str, bool] = {}
        while self.running:
            strays |= self.running.popitem()[1].dismiss()
        return strays
