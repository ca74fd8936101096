"""The installed tree, after it has been moved."""
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, Clarify


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", Path(Clarify.path).parent.parent, "--prefix", folder / "first"], check=True)
    yield (folder / "first").rename(folder / "moved here")
    shutil.rmtree(folder)


def test_moved_tree_runs_the_demo_with_its_own_files(clarify, moved):
    clarify.path = moved / "bin/clarify"
    done = clarify("run", "--", sys.executable, moved / "share/doc/clarify/examples/dot_product.py", CLARIFY_CACHE=0)
    assert done.returncode == 0 and "they agree" in done.stdout
    maps = clarify.python("print(open('/proc/self/maps').read())").stdout
    assert set(re.findall(r"/.*libclarify.so", maps)) == {f"{moved}/lib/clarify/libclarify.so"}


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
