"""The ways to type a command."""
import re
import tomllib

import pytest
from conftest import ROOT

SMALL = "kernel void small(global int* a) { *a = 1; }"
TILED = "kernel void tiled(global int* a) { local int tile[16][16]; tile[0][*a] = 1; barrier(1); *a = **tile; }"


@pytest.mark.parametrize("words", ["run", "check --as amd-tahiti --quiet", "run --timeout=9 --quiet", "explain --"])
def test_command_starts_at_the_first_other_word(clarify, words):
    done = clarify(*words.split(), "printf", "%s|", "--quiet", "--", "-x", "[a,b]")
    assert (done.returncode, done.stdout) == (0, "--quiet|--|-x|[a,b]|")


def test_bare_command_prints_help(clarify):
    done = clarify()
    assert done.returncode == 0 and "check" in done.stdout and "explain" in done.stdout


@pytest.mark.parametrize("words, said", [
    ("chek true", "did you mean 'check'?"),
    ("rules data-rase", "did you mean 'data-race'?"),
    ("rules CL_INVALID_WORKGROUP_SIZE", "did you mean 'CL_INVALID_WORK_GROUP_SIZE'?"),
    ("rules -999", "no error code '-999'"),
    ("profile mali-g61", "did you mean 'mali-g610'?"),
    ("run --as mali-g61 true", "did you mean 'mali-g610'?"),
    ("run --quite true", "--quite"),
    ("run --timeout soon true", "--timeout"),
    ("run --quiet", "name the program"),
    ("debug --item 1x2x3x4 true", "one to three numbers"),
    ("fit --local 16y16 k.cl", "such as 16x16"),
])
def test_mistake_is_refused(clarify, words, said):
    done = clarify(*words.split())
    assert done.returncode == 2 and said in done.stderr, done.stderr


@pytest.mark.parametrize("code", ["-54", "54", "CL_INVALID_WORK_GROUP_SIZE"])
def test_rules_of_a_code(clarify, code):
    listed = [line.split()[0] for line in clarify("rules", code).stdout.splitlines()[1:]]
    assert {"group-exceeds-kernel-limit", "range-not-multiple-of-group"} <= set(listed) and "copy-overlap" not in listed


def test_pages_list_every_code_that_the_tests_provoke():
    pages = {name: page for path in (ROOT / "src/cli/rule_pages").glob("*.toml")
             for name, page in tomllib.loads(path.read_text()).items()}
    tests = "".join(path.read_text() for path in (ROOT / "tests/api").glob("*.cpp"))
    provoked = set(re.findall(r'REFUSED\(\s*(?!NO_CODE|SUCCESS)(\w+),\s*"([\w-]+)"', tests))
    assert provoked and [pair for pair in provoked if f"CL_{pair[0]}" not in pages[pair[1]].get("codes", [])] == []


def test_shipped_profile_is_shown(clarify):
    assert clarify("profile", "mali-g610").stdout == (ROOT / "profiles/mali-g610.toml").read_text()


def test_fit_takes_several_files_and_sizes_as_printed(clarify, tmp_path):
    for name, text in {"a.cl": SMALL, "helpers.cl": "int one(void) { return 1; }", "b.cl": TILED}.items():
        (tmp_path / name).write_text(text)
    done = clarify("fit", "--as", "amd-tahiti", "--local", "32x32", *sorted(tmp_path.glob("*.cl")))
    assert done.returncode == 1
    rows = re.findall(r"/(\w\.cl) +amd-tahiti +(\w+) .*groups of 32x32", done.stdout)
    assert rows == [("a.cl", "small"), ("b.cl", "tiled")]


@pytest.mark.parametrize("source, advice, is_offered", [
    (SMALL, "use local 32x8", True),
    (TILED, "the local array 'tile'", False),
    ("kernel void sums(global int* a) { a[get_group_id(0)] = 1; }", "its group", False),
])
def test_smaller_group_is_offered_only_if_the_kernel_cannot_tell(clarify, source, advice, is_offered):
    said = clarify.python(f"cl.Program(context, {source!r}).build().all_kernels()[0]"
                          "(queue, (32, 32), (32, 32), cl.Buffer(context, 0, 4))", "run", "--as", "amd-tahiti").stderr
    assert advice in said and ("use local" in said) == is_offered and ("--repair" in said) != is_offered, said
