"""Runs each command of the manual. Those of one page run in order, in a project that has the files which they name.

The commands that build, install or measure run only under scripts/test-manual."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import PAGES, commands_of, pattern_of
from conftest import POCL, ROOT, UNDER_QEMU, Clarify

BUILD = Path(Clarify.path).parent.parent
PROJECT = Path(__file__).parent / "project"

# What a reader would put in place of the words in capitals, and of a driver that this machine lacks.
EXAMPLES = {
    r"\[|\]": "", r"run\|check\|explain": "check", r"COMMAND(?<!GDB-COMMAND)": "./my_program",
    r"GDB-COMMAND\.*": "next",
    r"PROFILE(,\.\.\.)?|(?<=profile )NAME": "mali-g610", r"RULE|(?<=rules )NAME": "data-race",
    r"(?<=--kernel )NAME(,\.\.\.)?": "blur", "LIST": "bounds,races", r"\bN\b": "1", r"X,Y,Z": "0,0,0",
    r"\bICD\b|/etc/OpenCL/vendors/vivante.icd": POCL, r"(?<=--trace )FILE": "trace.json", r"DIR(?!=)": "kept",
    r"FILE\.cl\.*|(?<=clarify-opt )FILE": "blur.cl",
    r"(?<=replay )FILE": str(ROOT / "tests/data/launch-format-1.capture"),
    r"/usr/lib/clarify": str(BUILD / "lib/clarify"), r"^clarify check \./program": "clarify check ./my_program",
}
# A command whose output is not shown must succeed. These show a mistake, or an outcome that depends on the machine.
MAY_FAIL = re.compile(r"clarify fit blur.cl$")
NEEDS_GDB = re.compile(r"\b(debug|gdb)\b")
LONG = re.compile(r"(\w+=\S+ )*(scripts/|\.ci/|pip |sudo |tar |cmake |~/|perf |icpx |(clarify run .*)?(tests|bench)/)")


def is_long(command):
    return LONG.match(command.line) is not None


@pytest.fixture
def project(tmp_path, python_package, spy_folder, monkeypatch):
    folder = shutil.copytree(PROJECT, tmp_path / "project")
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "docs").mkdir()
    (folder / "build").symlink_to(BUILD)
    for name in ("my_program", "solver"):
        (folder / name).symlink_to("my_program.py")
    programs = tmp_path / "bin"
    programs.mkdir()
    for name, words in (("python3", ""), ("pytest", "-m pytest -o testpaths=test_project.py")):
        (programs / name).write_text(f'#!/bin/sh\nexec {sys.executable} {words} "$@"\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{BUILD / 'bin'}:{programs}:{os.environ['PATH']}")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(BUILD / "lib/clarify/vendors"))
    monkeypatch.setenv("CLARIFY_INSTALLED", str(spy_folder))
    return folder


def run(line, folder):
    done = subprocess.run(["bash", "-c", line], cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, check=False)
    return done.returncode, done.stdout.replace(f"{folder}/", "")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_quick_commands(page, project):
    for command in commands_of(page):
        if is_long(command) or (UNDER_QEMU and NEEDS_GDB.search(command.line)):
            continue
        line = command.line
        for placeholder, example in EXAMPLES.items():
            line = re.sub(placeholder, example, line) if not command.output else line
        status, output = run(line, project)
        if command.output:
            assert pattern_of(command.output).search(output), f"{line}\n{output}"
        else:
            assert status == 0 or (status == 1 and MAY_FAIL.match(line)), f"{line}\n{output}"


def test_commands_are_found():
    assert sum(len(commands_of(page)) for page in PAGES) > 100


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else []
        assert path.exists() and (not anchor or anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                                                           for heading in headings]), f"{target}#{anchor}"
