"""`--checks`, `--kernel` and `--launch` choose what `clarify check` checks."""
import re

import pytest
from conftest import rules_in

# Each launch reads one element past its sub-buffer, which is harmless unchecked. Its line of the script names it.
LAUNCHES = """
source = "".join("kernel void %s(global int* a, global int* b) { *b = a[32]; }\\n" % name for name in "fgh")
program = cl.Program(context, source).build()
whole = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1024, np.int32))
def launch(name, number):
    on = cl.CommandQueue(context, context.devices[number % len(context.devices)])
    arguments = whole.get_sub_region(0, 128), cl.Buffer(context, 0, 4)
    call = compile("getattr(program, name)(on, (1,), None, *arguments)", f"launch_{name}{number}", "exec")
    exec(call, globals(), locals())
    on.finish()
for number in 1, 2, 3:
    for name in "fgh":
        launch(name, number)
"""


@pytest.mark.parametrize("options, expected", [
    ("", "f1 g1 h1"),
    ("--kernel g", "g1"),
    ("--kernel f,h --launch 2", "f2 h2"),
    ("--kernel f --kernel h --launch 3", "f3 h3"),
    ("--launch 1", "f1 g1 h1"),
    ("--launch 3 --kernel g --as nvidia-h100,mali-g610", "g3"),
    ("--launch 4", ""),
])
def test_only_chosen_launches_are_checked(clarify, options, expected):
    done = clarify.python(LAUNCHES, "check", *options.split())
    assert re.findall(r"launched by .* launch_(\w\d)", done.stderr) == expected.split(), done.stderr
    assert done.returncode == bool(expected)
    assert ("choice-never-launched" in rules_in(done)) == (not expected)


def test_what_an_unchecked_launch_wrote_counts_as_written(clarify):
    done = clarify.python("""
        program = cl.Program(context, '''kernel void fill(global int* a) { a[get_global_id(0)] = 1; }
            kernel void use(global int* a) { if (a[get_global_id(0)]) a[get_global_id(0)] = 2; }''').build()
        cells, result = cl.Buffer(context, 0, 256), np.empty(64, np.int32)
        program.fill(queue, (64,), None, cells)
        program.use(queue, (64,), None, cells)
        cl.enqueue_copy(queue, result, cells)
        assert (result == 2).all()
        """, "check", "--kernel", "use")
    assert (done.returncode, done.stderr) == (0, "")


def test_checks_reach_the_driver_in_either_spelling(clarify):
    done = clarify.python("import os; print(os.environ['CLARIFY_CHECKS'])", "check", "--checks", "races,uninitialized")
    assert (done.stdout, rules_in(done)) == ("races,uninitialized\n", [])


@pytest.mark.parametrize("options, text", [
    ("--checks bounds,race", "did you mean 'races'?"),
    ("--checks everything", "there are bounds, races, uninitialised, numbers, host"),
    ("--launch 0", "--launch"),
])
def test_bad_choice_is_a_usage_error(clarify, options, text):
    done = clarify("check", *options.split(), "--", "true")
    assert done.returncode == 2 and text in done.stderr
