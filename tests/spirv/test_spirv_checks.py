"""The checker and the debugger show a SPIR-V kernel in the terms of its source."""
import re

import pytest
from conftest import rules_in
from modules import assembled, compiled, script

OVERRUN = """
    kernel void k(global uint* cells) {
      uint i = get_global_id(0);
      cells[i + 1] = i;
    }"""


def check(clarify, module, code="run(built(program), items=8)", *words):
    return clarify.python(script(module, code), "check", *words)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_report_quotes_the_line_of_the_source(clarify, tmp_path, level):
    done = check(clarify, compiled(tmp_path, OVERRUN, level, "-g"))
    assert rules_in(done) == ["out-of-bounds"]
    assert f"at: {tmp_path}/kernel.cl:3:" in done.stderr and "cells[i + 1] = i;" in done.stderr
    assert "argument 'cells'" in done.stderr


def test_module_without_lines_is_checked_and_says_how_to_get_them(clarify, tmp_path):
    done = check(clarify, compiled(tmp_path, OVERRUN))
    assert rules_in(done) == ["out-of-bounds"]
    assert "at: <SPIR-V>: this write is dropped" in done.stderr and "compile it with -g" in done.stderr


def test_op_line_alone_gives_the_place(clarify, tmp_path):
    (tmp_path / "b.jl").write_text("first\nsecond\n")
    module = assembled(tmp_path, names=f'%a = OpString "a.jl"\n%b = OpString "{tmp_path}/b.jl"',
                       body="OpLine %a 9 1\n%beyond = OpPtrAccessChain %pointer %out %one\n"
                            "OpLine %b 2 3\n%value = OpLoad %uint %beyond")
    report = check(clarify, module, "run(built(program))").stderr
    assert re.search(rf"at: {tmp_path}/b.jl:2:3: .*\n +2 \| second", report)


def test_source_that_is_no_file_is_not_read(clarify, tmp_path):
    module = assembled(tmp_path, names='%a = OpString "/dev/zero"',
                       body="OpLine %a 2 1\n%beyond = OpPtrAccessChain %pointer %out %one\n"
                            "%value = OpLoad %uint %beyond")
    assert "at: /dev/zero:2:1" in check(clarify, module, "run(built(program))").stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_access_in_a_library_header_is_shown_at_its_call(clarify, tmp_path, level):
    (tmp_path / "include/sycl").mkdir(parents=True)
    (tmp_path / "include/sycl/bump.h").write_text("static void bump(global uint* cell) { atomic_inc(cell); }")
    module = compiled(tmp_path, """
        #include "include/sycl/bump.h"
        kernel void k(global uint* cells) {
          bump(cells + 8);
        }""", level, "-g")
    assert f"at: {tmp_path}/kernel.cl:3:" in check(clarify, module).stderr


def test_cxx_kernel_goes_by_its_readable_name(clarify, tmp_path):
    module = compiled(tmp_path, OVERRUN.replace(" k(", " _ZTSN3app5ShiftIfEE("), "-g")
    code = "run(built(program), '_ZTSN3app5ShiftIfEE', 8)"
    done = check(clarify, module, code, "--kernel", "app::Shift<float>")
    assert rules_in(done) == ["out-of-bounds"] and "kernel 'app::Shift<float>' writes" in done.stderr
    (tmp_path / "quiet.toml").write_text('format = 1\n[[suppress]]\nkernel = "app::Shift*"')
    assert check(clarify, module, code, "--suppress", tmp_path / "quiet.toml").returncode == 0


def test_races_are_found_and_atomics_of_opencl_1_are_none(clarify, tmp_path):
    for statement, rules in ("atomic_inc(cells)", []), ("++cells[0]", ["data-race"]):
        module = compiled(tmp_path, f"kernel void k(global uint* cells) {{ {statement}; }}", "-cl-std=CL1.2")
        assert rules_in(check(clarify, module, "run(built(program), items=8, local=2)")) == rules


@pytest.mark.parametrize("mode", ["run", "check"])
def test_failed_assertion_is_reported_and_a_true_one_is_not(clarify, tmp_path, mode):
    module = compiled(tmp_path, """
        void __assert_fail(constant char*, constant char*, uint, constant char*);
        kernel void k(global uint* cells) {
          if (!(get_global_id(0) < 6)) __assert_fail("i < 6", "sum.cpp", 12, "k");
        }""")
    assert clarify.python(script(module, "run(built(program), items=6)"), mode).stderr == ""
    done = clarify.python(script(module, "run(built(program), items=7)"), mode)
    assert done.returncode == 1 and done.stdout == ""
    assert "error[assertion-failed]: kernel 'k' fails the assertion `i < 6`" in done.stderr
    assert "at sum.cpp:12, in work-item (6, 0, 0)" in done.stderr


def test_debugger_steps_and_prints(clarify, tmp_path):
    module = compiled(tmp_path, OVERRUN, "-O0", "-g")
    commands = [word for command in ("next", "print i", "continue") for word in ("--ex", command)]
    program = script(module, "print(run(built(program), items=4, cells=5))")
    done = clarify.python(program, "debug", "--item", 2, *commands)
    assert "cells[i + 1] = i;" in done.stdout and "$1 = 2" in done.stdout and "[0, 0, 1, 2, 3]" in done.stdout


# Unoptimised C++ keeps pointers in objects, and reaches all variables through generic pointers.
THROUGH_OBJECTS = """
    struct Holder {{ uint* cells; }};
    struct Outer {{ Holder* inner; }};
    void put(Outer& outer, uint i) {{ outer.inner[i / 99].cells[i] = 1; }}
    kernel void k(global uint* out) {{
      local uint shared[8];
      uint own[8], i = get_global_id(0);
      Holder holder{{{}}};
      Outer outer{{&holder}};
      put(outer, i);
      out[i] = holder.cells[i];
    }}"""


@pytest.mark.parametrize("pointer, rules", [
    ("out", []), ("own", []), ("shared", []), ("(uint*)0x123456789000", ["invalid-pointer"]),
])
def test_generic_pointer_from_memory_is_checked(clarify, tmp_path, pointer, rules):
    done = check(clarify, compiled(tmp_path, THROUGH_OBJECTS.format(pointer), "-O0", "-cl-std=CLC++2021"),
                 "run(built(program), items=8, cells=8)")
    assert sorted(set(rules_in(done))) == rules and done.returncode == len(rules), done.stderr


def test_uninitialised_value_is_followed_through_a_generic_pointer(clarify, tmp_path):
    source = "uint get(uint& v) { return v + 1; } kernel void k(global uint* out) { uint v; *out = get(v); }"
    done = check(clarify, compiled(tmp_path, source, "-O0", "-g", "-cl-std=CLC++2021"), "run(built(program))")
    assert rules_in(done) == ["uninitialised-value"], done.stderr


def test_fit_takes_a_module(clarify, tmp_path):
    module = compiled(tmp_path, "kernel void k(global int* a) { local int t[30000]; t[*a] = 1; *a = t[a[1]]; }")
    assert "refused[local-memory-exceeded]" in clarify("fit", module, "--as", "intel-uhd").stdout
    assert "fits" in clarify("fit", compiled(tmp_path, OVERRUN), "--as", "intel-uhd").stdout
