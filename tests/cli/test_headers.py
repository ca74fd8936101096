"""Headers that are given to clCompileProgram, and findings in headers."""
import pytest
from conftest import THREE_DEVICES, needs_oclgrind, rules_in

SET_UP = """
import os
os.chdir({folder!r})
def compiled(source, headers={{}}, options=""):
    unit = cl._cl._Program(context, source)
    unit.compile(options.encode(), None, [(name, cl._cl._Program(context, text)) for name, text in headers.items()])
    return unit
def linked(*units): return cl._cl._Program.link(context, list(units), b"", None)
def results(program):
    for device in context.devices:
        value, own = np.zeros(1, np.int32), cl.CommandQueue(context, device)
        out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=value)
        cl.Kernel(program, "k")(own, (1,), None, out)
        cl.enqueue_copy(own, value, out)
        yield int(value[0])
"""
RIGHT, WRONG = "#pragma once\nconstant int who = 1;\n", "constant int who = 2;\n"


def cases_in(folder):
    """Each is the include directives of a source, and its embedded headers."""
    for name in ("who.h", "sub/who.h", "inc/who.h", "work/who.h", "work/sub/who.h"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(WRONG)
    (folder / "inc/outer.h").write_text('#include "who.h"\n')
    return [
        ('"who.h"', {"who.h": RIGHT}),
        ("<who.h>", {"who.h": RIGHT}),
        ('"./who.h"', {"who.h": RIGHT}),
        ('"who.h"', {"./who.h": RIGHT}),
        ('"sub/who.h"', {"sub/who.h": RIGHT}),
        ('"sub/../who.h"', {"who.h": RIGHT}),
        ('"../who.h"', {"../who.h": RIGHT}),
        (f'"{folder}/who.h"', {f"{folder}/who.h": RIGHT}),
        ("</nowhere/who.h>", {"/nowhere/who.h": RIGHT}),
        ('"outer.h"', {"who.h": RIGHT}),
        ('"sub/a.h"', {"sub/a.h": '#include "who.h"', "who.h": RIGHT}),
        ('"sub/a.h"', {"sub/a.h": '#include "who.h"', "sub/who.h": RIGHT, "who.h": WRONG}),
        ('"who.h"\n#include <who.h>\n#include "outer.h"', {"who.h": RIGHT}),
    ]


@pytest.mark.parametrize("words", [["run"], pytest.param(THREE_DEVICES, marks=needs_oclgrind)],
                         ids=["alone", "with other drivers"])
def test_embedded_headers_come_first(clarify, tmp_path, words):
    done = clarify.python(SET_UP.format(folder=str(tmp_path / "work")) + f"""
for includes, headers in {cases_in(tmp_path)!r}:
    source = "#include " + includes + "\\nkernel void k(global int* out) {{ *out = who; }}"
    program = linked(compiled(source, headers, "-I{tmp_path}/inc"))
    # Another compiler's identity makes Clarify build the binary again.
    binaries = [binary[:56] + b"?" + binary[57:] for binary in program.get_info(cl.program_info.BINARIES)]
    rebuilt = cl._cl._Program(context, context.devices, binaries)
    rebuilt._build(b"")
    seen = [*results(program), *results(rebuilt)]
    if set(seen) != {{1}}:
        print(includes, headers, seen)
""", *words)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


KERNEL = "void left(global int*), rite(global int*); kernel void k(global int* a) { left(a); rite(a); }"


def helper(name, index):
    return f"void {name}(global int* a) {{ int own[2]; own[{index} + *a] = 1; }}"


def reports_of(clarify, tmp_path, code):
    done = clarify.python(SET_UP.format(folder=str(tmp_path)) + code, "check")
    assert set(rules_in(done)) == {"out-of-bounds"}, done.stderr
    return done.stderr.split("error[")[1:]


def test_findings_at_the_same_place_of_two_headers_stay_apart(clarify, tmp_path):
    (tmp_path / "a.h").write_text(helper("left", 9))
    (tmp_path / "data.h").write_text(helper("rite", 8))
    source = f'#include "a.h"\n#include "{tmp_path}/data.h"\n{KERNEL}'
    first, second = reports_of(clarify, tmp_path, f"list(results(linked(compiled({source!r}))))")
    assert "a.h:1:" in first and helper("left", 9) in first
    assert "data.h:1:" in second and helper("rite", 8) in second


def test_linked_units_may_each_have_a_header_of_one_name(clarify, tmp_path):
    first, second = reports_of(clarify, tmp_path, f"""
list(results(linked(compiled('#include "own.h"', {{"own.h": {helper("left", 9)!r}}}),
                    compiled('#include "own.h"\\n' + {KERNEL!r}, {{"own.h": {helper("rite", 8)!r}}}))))""")
    assert helper("left", 9) in first and helper("rite", 8) in second


def test_equal_lines_of_linked_units_stay_apart(clarify, tmp_path):
    first, second = reports_of(clarify, tmp_path, f"""
units = [compiled("void %s(global int* a) {{\\n int own[2]; own[9 + *a] = 1;\\n}}" % name) for name in ("left", "rite")]
list(results(linked(*units, compiled({KERNEL!r}))))""")
    assert "(in 'left')" in first and "(in 'rite')" in second


def test_findings_at_the_same_place_of_two_programs_stay_apart(clarify, tmp_path):
    first, second = reports_of(clarify, tmp_path, """
for index in (9, 8):
    list(results(linked(compiled("kernel void k(global int* a) { a[%d] = 1; }" % index))))""")
    assert "a[9]" in first and "a[8]" in second
