"""`pytest --clarify`: each report goes to the test that caused it."""
from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Generator
from typing import Any, NamedTuple

import pytest

from . import driver, pytest_profiles

# How long to wait for the launches that a test has left running.
PATIENCE_SECONDS = 30


class Marks(NamedTuple):
    suppressed: list[str]
    profile: str | None


@functools.cache
def require_rule(name: str) -> None:
    if not driver.ask_command("rules", name).startswith(f"{name}:"):
        raise driver.ClarifyError(f"'{name}' is not the name of a rule; `clarify rules` lists them")


def marks_of(item: pytest.Item) -> Marks:
    """The suppressions of a test, its class and its module add up. The nearest profile counts."""
    suppressed, profiles = [], []
    for marker in item.iter_markers("clarify"):
        rules = marker.kwargs.get("suppress", [])
        profile = marker.kwargs.get("profile", "")
        rules = list(rules) if isinstance(rules, (list, tuple, set)) else [rules]
        if (marker.args or not marker.kwargs or marker.kwargs.keys() - {"suppress", "profile"}
                or not all(isinstance(rule, str) for rule in rules) or not isinstance(profile, (str, os.PathLike))):
            raise driver.ClarifyError('the marker takes suppress="RULE" or a list of rules, and profile="NAME"')
        suppressed += rules
        profiles += [os.fspath(profile)] if profile else []
    for rule in suppressed:
        require_rule(rule)
    if not profiles:
        return Marks(suppressed, None)
    files = [folder / profiles[0] for folder in (item.path.parent, item.config.rootpath)]
    return Marks(suppressed, next((str(file) for file in files if file.is_file()), profiles[0]))


def keep_variables(patch: pytest.MonkeyPatch) -> None:
    """A test that clears `os.environ` must stay checked. Clarify's variables then leave that dictionary, but not the
    process, where the loader, the driver and child processes read them."""
    prefixes = ("CLARIFY_", "OCL_ICD_", "OPENCL_", "OPENCV_OPENCL_", "LD_LIBRARY_PATH")
    kept = {name for name in os.environ if name.startswith(prefixes)}
    unset = os.unsetenv
    patch.setattr(os, "unsetenv", lambda name: None if os.fsdecode(name) in kept else unset(name))


MARKS = pytest.StashKey["Marks | driver.ClarifyError"]()


class Checks:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.server = pytest_profiles.Server.of_this_process()
        self.helpers = pytest_profiles.Helpers(config)
        try:
            driver.select("check", [f"--as={self.server.profile}"] if self.server else [])
        except driver.ClarifyError as error:
            raise pytest.UsageError(str(error)) from None
        self.inbox = driver.Inbox()
        config.add_cleanup(self.inbox.close)
        self.witness = self.inbox.folder / "reached"
        self.witness.touch()
        os.environ["CLARIFY_WITNESS"] = f"{os.environ.get('CLARIFY_WITNESS', '')}:{self.witness}".lstrip(":")
        self.always_suppressed = os.environ.setdefault("CLARIFY_SUPPRESS_RULES", "")
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        keep_variables(patch)
        self.patience = PATIENCE_SECONDS
        self.finished_tests: set[str] = set()
        self.strays: dict[str, bool] = {}  # The reports that no test could be failed for, and whether each is an error.

    def take_reports(self, test: str | None) -> list[driver.Report]:
        # A launch that never ends must not hold up every later test.
        self.patience = PATIENCE_SECONDS if self.inbox.await_commands(self.patience) else 0
        own = []
        for report in self.inbox.take():
            if report.test in self.finished_tests and report.test != test:
                self.strays[f"After the end of {report.test}:\n{report.text}"] = report.fails
            elif test is None:
                self.strays[report.text] = report.fails
            else:
                own.append(report)
        return own

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        self.take_reports(None)
        if not self.server:
            return None
        # The tests of other devices are imported here too, and what they do meanwhile is for the first pytest to judge.
        self.strays.clear()
        self.server.serve(session)
        return True

    @pytest.hookimpl(hookwrapper=True, trylast=True, specname="pytest_runtestloop")
    def pytest_runtestloop_with_helpers(self) -> Generator[None, None, None]:
        """The helpers end before pytest-cov gathers their data."""
        yield
        self.strays.update(self.helpers.close())

    def marks_of(self, item: pytest.Item) -> Marks:
        """A mistaken marker counts as none here, and fails the test's set-up."""
        if MARKS not in item.stash:
            try:
                item.stash[MARKS] = marks_of(item)
            except driver.ClarifyError as error:
                item.stash[MARKS] = error
        marks = item.stash[MARKS]
        return marks if isinstance(marks, Marks) else Marks([], None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        profile = self.marks_of(item).profile
        if self.server or not profile:
            return None
        follower = nextitem if nextitem and self.marks_of(nextitem).profile == profile else None
        self.helpers.run(profile, item, nextitem, follower)
        return True

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item, settings: Any) -> bool | None:
        """A helper times its own tests, so that its start does not count."""
        if self.server or not self.marks_of(item).profile:
            return None
        item.stash[pytest_profiles.TIMEOUT] = settings.timeout
        return True

    @pytest.hookimpl(hookwrapper=True, specname="pytest_runtest_protocol")
    def pytest_runtest_protocol_suppressing(self, item: pytest.Item) -> Generator[None, None, None]:
        rules = [self.always_suppressed, *self.marks_of(item).suppressed]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CLARIFY_SUPPRESS_RULES", ",".join(filter(None, rules)))
            yield
        self.finished_tests.add(item.nodeid)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if isinstance(error := item.stash.get(MARKS, None), driver.ClarifyError):
            pytest.fail(f"pytest.mark.clarify: {error}", pytrace=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        reports = self.take_reports(item.nodeid)
        text = "".join(report.text for report in reports).rstrip()
        fails = any(report.fails for report in reports)
        if fails:
            rules = list(dict.fromkeys(report.rule for report in reports if report.fails))
            text += f"\nIf the test must accept this, mark it with @pytest.mark.clarify(suppress={rules})"

        def judge() -> None:
            if fails:
                pytest.fail(text, pytrace=False)
            warnings.warn_explicit(text, driver.ClarifyWarning, str(item.path), (item.location[1] or 0) + 1)

        verdict = pytest.CallInfo.from_call(judge, call.when).excinfo if reports else None
        call.excinfo = call.excinfo or verdict
        result = (yield).get_result()
        if call.excinfo is verdict or not reports:
            return
        # The test has ended with an exception of its own, which the report may well explain.
        if result.failed and hasattr(result.longrepr, "addsection"):
            result.longrepr.addsection("Clarify", text)
            if fails and result.longrepr.reprcrash:
                result.longrepr.reprcrash.message = text
        elif fails:
            self.strays[f"In {item.nodeid}, which did not count as failed:\n{text}\n"] = False

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.strays.update(getattr(node, "workeroutput", {}).get("clarify", {}))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.take_reports(None)
        if self.server:
            self.server.finish(self.strays)
            return
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["clarify"] = self.strays
            return
        if session.testscollected and not self.config.getoption("collectonly") and not self.witness.stat().st_size:
            text = "warning[never-reached]: no test has used Clarify, so nothing was checked\n"
            self.strays[text] = os.environ.get("CLARIFY_STRICT") == "1"
        if any(self.strays.values()) and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.strays:
            terminalreporter.section("Clarify's other reports", red=any(self.strays.values()))
            terminalreporter.write("".join(self.strays))
