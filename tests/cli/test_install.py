"""The installed tree, after it has been moved."""
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, rules_in


def test_moved_tree_runs_the_demo_with_its_own_files(clarify, moved):
    clarify.path = moved / "bin/clarify"
    done = clarify("run", "--", sys.executable, moved / "share/doc/clarify/examples/dot_product.py", CLARIFY_CACHE=0)
    assert done.returncode == 0 and "they agree" in done.stdout
    maps = clarify.python("print(open('/proc/self/maps').read())").stdout
    assert set(re.findall(r"/.*libclarify.so", maps)) == {f"{moved}/lib/clarify/libclarify.so"}


def test_command_works_through_a_link(clarify, moved, tmp_path):
    clarify.path = tmp_path / "link"
    clarify.path.symlink_to(moved / "bin/clarify")
    assert "0: Clarify CPU" in clarify("devices").stdout


@pytest.mark.parametrize("line, expected", [
    ("ch", "check"), ("run --rep", "--repair --report"), ("run --as viv", "vivante-gc7000l"),
    ("rules data-", "data-race")])
def test_completion(moved, line, expected):
    script = '''source "$0/share/bash-completion/completions/clarify"; COMP_WORDS=(clarify "$@"); COMP_CWORD=$#
                _clarify "$0/bin/clarify"; echo "${COMPREPLY[@]}"'''
    assert subprocess.check_output(["bash", "-c", script, moved, *line.split()], text=True) == expected + "\n"


def test_man_page_has_every_subcommand(clarify):
    page = (ROOT / "packaging/clarify.1").read_text()
    names = re.findall(r"^  ([a-z]+) ", clarify("--help").stdout, re.M)
    assert len(names) > 5 and [name for name in names if not re.search(rf"^\.TP\n\.B[IR]? {name}\b", page, re.M)] == []


UPGRADES = """
import os, pathlib
compiler = pathlib.Path(os.environ["COMPILER"])
upgrade = compiler.with_suffix(".new")
upgrade.write_bytes(compiler.read_bytes().replace(b"clarify-protocol-", os.environb[b"REVISION"]))
upgrade.chmod(0o755)
upgrade.replace(compiler)
cl.Program(context, "kernel void k() {}").build()
"""


@pytest.mark.parametrize("revision, rules", [("clarify-protocol-", []), ("another-protocol-", ["compiler-failed"])])
def test_driver_that_meets_a_newer_compiler_works_or_says_so(clarify, moved, tmp_path, revision, rules):
    tree = shutil.copytree(moved, tmp_path / "tree", symlinks=True, copy_function=os.link)
    clarify.path = tree / "bin/clarify"
    done = clarify.python(UPGRADES, COMPILER=tree / "lib/clarify/clarify-compiler", REVISION=revision, CLARIFY_CACHE=0)
    shutil.rmtree(tree)
    assert rules_in(done)[:1] == rules and ("start the program again" in done.stderr) == bool(rules), done.stderr
