"""What pytest loads in every run. Only `--clarify` makes it do more than declare the option and the marker."""
from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("clarify").addoption(
        "--clarify", action="store_true",
        help="run OpenCL on Clarify with its checks, and fail each test that has an error")


def start_checks(config: pytest.Config) -> None:
    from .pytest_checks import Checks
    if not config.pluginmanager.has_plugin("clarify-checks"):
        config.pluginmanager.register(Checks(config), "clarify-checks")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A conftest.py may use OpenCL as soon as it is imported.
    if early_config.known_args_namespace.clarify:
        start_checks(early_config)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "clarify(suppress=RULES, profile=NAME): under --clarify, accept the reports of "
                                       "those rules, or run on an imitation of that device")
    if config.getoption("clarify"):
        start_checks(config)
