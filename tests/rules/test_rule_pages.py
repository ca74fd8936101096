"""Every rule has a page, and its examples do what the page says."""
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from conftest import POCL, ROOT, UNDER_QEMU, rules_in

PAGES = {name: page for path in (ROOT / "src/cli/rule_pages").glob("*.toml")
         for name, page in tomllib.loads(path.read_text()).items()}
CATALOGUE = "".join(path.read_text() for path in sorted((ROOT / "src/report").glob("*rules.inc")))
SEVERITIES = dict(re.findall(r'^CLARIFY_RULE\(\w+, "([^"]+)", (\w+),', CATALOGUE, re.M))
RUNNABLE = [name for name in SEVERITIES if PAGES.get(name, {}).get("runs", True)]

# Under `explain`, these are open to a vendor's extension or rest on the driver's own say, and PoCL accepts them.
# The others describe Clarify itself.
NOT_ON_POCL = {"unknown-flags", "unknown-constant", "program-lacks-source", "not-svm-pointer",
               "unsupported-image-format", "bad-image-descriptor", "no-gpu", "invalid-binary",
               "out-of-memory", "compiler-failed", "system-failure", "bad-profile", "driver-unavailable",
               "compiler-limit", "used-after-fork", "never-reached",
               "invalid-spirv", "specialisation-constant"}
# PoCL has no USM, and an earlier revision of command buffers. tests/cli/test_extensions.py explains those.
NOT_ON_POCL |= tomllib.loads((ROOT / "src/cli/rule_pages/extensions.toml").read_text()).keys()


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """A program that runs the example which its two arguments name. It exits with 1 if `error` is set."""
    lines = [f'#include "{Path(__file__).parent}/prelude.h"', "int main(int argc, char** argv) {"]
    for name in RUNNABLE:
        for side in ("wrong", "right"):
            code = PAGES[name][side]
            start = "" if "setUp()" in code or "findPlatform()" in code else "setUp();"
            lines.append(f'if (!strcmp(argv[1], "{name}") && !strcmp(argv[2], "{side}")) {{ {start}\n{code}\n}}')
    program = tmp_path_factory.mktemp("examples") / "examples"
    subprocess.run(["cc", "-w", "-xc", "-", "-o", program, "-lOpenCL"], check=True, text=True,
                   input="\n".join([*lines, "return end(); }"]))
    return program


def check(clarify, examples, name, words):
    wrong, right = (clarify(*words, "--", examples, name, side, OCL_ICD_VENDORS=POCL) for side in ("wrong", "right"))
    assert (right.returncode, right.stderr) == (0, "")
    if SEVERITIES[name] == "Probe":
        assert (wrong.returncode, wrong.stderr) == (1, "")
    else:
        assert set(rules_in(wrong)) == {name}, wrong.stderr


@pytest.mark.parametrize("name", RUNNABLE)
def test_wrong_example_is_reported_and_right_one_is_not(clarify, examples, name):
    if UNDER_QEMU and "setrlimit" in PAGES[name]["wrong"]:
        pytest.skip("qemu ignores limits on memory")
    check(clarify, examples, name, PAGES[name].get("under", "run").split())


@pytest.mark.parametrize("name", [name for name in RUNNABLE if "under" not in PAGES[name] and name not in NOT_ON_POCL])
def test_explain_says_the_same_on_another_driver(clarify, examples, name):
    check(clarify, examples, name, ["explain"])


def test_every_rule_has_a_page_and_a_test():
    assert PAGES.keys() == SEVERITIES.keys()
    other_tests = "".join(path.read_text() for kind in ("py", "cpp") for path in ROOT.glob(f"tests/*/*.{kind}"))
    assert [name for name in SEVERITIES if name not in RUNNABLE and f"[{name}" not in other_tests] == []


def test_command_shows_the_page(clarify):
    text = clarify("rules", "copy-overlap").stdout
    assert all(PAGES["copy-overlap"][part].splitlines()[0] in text for part in ("explanation", "wrong", "right"))


def test_reference_is_current(clarify):
    assert clarify("rules", "--markdown").stdout == (ROOT / "docs/rules.md").read_text(), \
        "run: build/bin/clarify rules --markdown > docs/rules.md"
