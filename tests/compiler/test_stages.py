"""What must hold for the table of stages as a whole."""
import re
import subprocess
from pathlib import Path

import pytest

from conftest import ROOT, Clarify

OPT = Path(Clarify.path).with_name("clarify-opt")
MANUAL = (ROOT / "docs/compiler.md").read_text()
# It has something for each stage to do, and a frame and local memory that a snapshot must remember.
KERNEL = """kernel void k(global float4* data, global const int* index, int n) {
  local float shared[64];
  float own[100];
  int i = get_global_id(0);
  for (int j = 0; j < n; ++j) own[j] = data[j * n + i].x / (i % n);
  shared[get_local_id(0)] = tan(own[index[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < n) data[i] = shared[63 - get_local_id(0)] + own[n];
}"""


def opt(*words, text=None):
    return subprocess.run([OPT, *map(str, words)], input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


STAGES = [line.split()[0] for line in opt("--list-stages").splitlines()]


@pytest.mark.parametrize("stage", STAGES)
def test_stage_has_a_filecheck_test(stage):
    text = "".join(file.read_text() for file in Path(__file__).with_name("stages").glob(stage + ".*"))
    runs = [line for line in re.findall(r"RUN: .*", text) if "| FileCheck %s" in line]
    assert any(re.search(rf"--(stages|stop-after) {stage}\s", line) for line in runs), \
        f"tests/compiler/stages/{stage}.cl or {stage}.ll must run the stage and check its output"


def test_manual_lists_the_stages_in_order():
    table = MANUAL.split("## The stages")[1].split("\n## ")[0]
    assert re.findall(r"^\| `([\w-]+)` \|", table, re.M) == STAGES


def snapshots_of(*words):
    printed = opt(*words, "--print-after-each")
    return dict(re.findall(r"^; \*\*\* After (\S+) \*\*\*\n(.*?)(?=^; \*\*\*|\Z)", printed, re.M | re.S))


def test_manual_shows_real_output(tmp_path):
    example = MANUAL.split("## One kernel")[1].split("\n## ")[0]
    (tmp_path / "shift.cl").write_text(re.search(r"```c\n(.*?)```", example, re.S)[1])
    snapshots = snapshots_of(tmp_path / "shift.cl", *re.search(r"shift.cl (.*) --print-after-each", example)[1].split())
    excerpts = re.findall(r"^After `([\w-]+)`.*?```llvm\n(.*?)```", example, re.M | re.S)
    assert excerpts
    for stage, excerpt in excerpts:
        for line in excerpt.splitlines():
            # The numbers of values and blocks may drift.
            pattern = re.sub(r"(?:(?<=%)|^|(?<=[a-z]))\d+", r"\\d+", ".*".join(map(re.escape, line.split("..."))))
            assert re.search(f"^{pattern}$", snapshots[stage], re.M), f"after {stage}: {line}"


def outline(snapshot):
    """Reading text back reorders LLVM's lists of uses, and so some names, operands and instructions."""
    functions = re.findall(r"^(?:define|declare) .*?(@[\w.]+)", snapshot, re.M)
    return re.findall(r"^;\|.*", snapshot, re.M), sorted(functions)


@pytest.mark.parametrize("variant", [
    ["--lanes", 8, "--streams-output"], ["--kind", "screening"], ["--kind", "exact"], ["--kind", "debuggable"]])
def test_compilation_goes_on_from_a_snapshot_of_any_stage(tmp_path, variant):
    source = tmp_path / "k.cl"
    source.write_text(KERNEL)
    snapshots = list(snapshots_of(source, "--target", "avx2", "--group-size", 64, *variant).values())
    assert len(snapshots) > 5
    for snapshot in snapshots:
        lanes = variant[:2] if "--lanes" in variant and ";| plan:" not in snapshot else []
        assert outline(opt("-", *lanes, text=snapshot)) == outline(snapshots[-1]), snapshot.splitlines()[0]


def test_dump_of_a_real_launch_is_a_snapshot(clarify, tmp_path):
    clarify.python("""
        kernel = cl.Program(context, 'kernel void k(global int* p) { p[get_global_id(0)] = 7; }').build().k
        kernel(queue, (4096,), (64,), cl.Buffer(context, 0, 16384)).wait()""", CLARIFY_DUMP_DIR=tmp_path)
    resumed, final = opt(tmp_path / "k.item.ll"), (tmp_path / "k.final.ll").read_text()
    assert resumed.split("\ndefine")[1] == final.split("\ndefine")[1]
