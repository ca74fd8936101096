"""A module that cannot run is refused with its cause, and never harms the application."""
import struct
import subprocess
import sys

import pytest
from conftest import ROOT, rules_in
from modules import assembled, compiled, script


def refusal(clarify, module, code="built(program)"):
    done = clarify.python(script(module, code))
    assert done.returncode == 1
    return rules_in(done), done.stderr


def with_word(module, index, word):
    return module[:4 * index] + struct.pack("<I", word) + module[4 * index + 4:]


@pytest.mark.parametrize("damage, cause", [
    (lambda module: b"kernel void k() {}", "it is text"),
    (lambda module: b"\xef\xbb\xbf; SPIR-V\r\nOpCapability Kernel\r\n", "assemble it with spirv-as"),
    (lambda module: b"BC\xc0\xde" + module, "it is LLVM bitcode"),
    (lambda module: module[1:], "it starts with the bytes 02 23 07 00"),
    (lambda module: module[:12], "within its header"),
    (lambda module: module + b"\n", "not a whole number of words"),
    (lambda module: module[:-12], "OpStore (instruction 18, at byte 0xec) has 3 words, but the module ends after 2"),
    (lambda module: module[:-4], "OpFunction (instruction 14, at byte 0xb4) has no OpFunctionEnd"),
    (lambda module: module[:0xb4], "OpEntryPoint (instruction 5, at byte 0x38) names a function that the module lacks"),
    (lambda module: with_word(module, 1, 0x20000), "it has version 2.0"),
    (lambda module: with_word(module, 3, 1 << 31), "announces 2147483648 ids"),
    (lambda module: with_word(module, 5, 17), "OpCapability (instruction 1, at byte 0x14) has a word count of 0"),
    (lambda module: with_word(module, 12, 1), "asks for addresses of 32 bits"),
    (lambda module: with_word(module, 12, 0), "shader for Vulkan"),
])
def test_damaged_module_is_refused_when_it_is_loaded(clarify, tmp_path, damage, cause):
    module = assembled(tmp_path)
    module.write_bytes(damage(module.read_bytes()))
    rules, text = refusal(clarify, module)
    assert rules == ["invalid-spirv"] and cause in text and "CL_INVALID_VALUE" in text


@pytest.mark.parametrize("parts, cause", [
    ({"body": "%value = OpIAdd %uint %one %nowhere"}, "OpIAdd (instruction 17, at byte 0xdc)"),
    ({"body": "%value = OpFAdd %uint %one %one"}, "OpFAdd (instruction 17, at byte 0xdc)"),
    ({"body": "%value = OpLoad %uint %one"}, "OpLoad (instruction 17, at byte 0xdc)"),
    ({"body": "%value = OpConvertUToF %float %one\n%also = OpIAdd %uint %value %one"}, "OpIAdd (instruction 18"),
    ({"body": "!0x0001fff0\n%value = OpCopyObject %uint %one"}, "opcode 65520 (instruction 17, at byte 0xdc)"),
    ({"capabilities": 'OpExtension "SPV_ACME_rockets"'},
     "declares SPV_ACME_rockets, an extension that the device lacks"),
    ({"body": "%value = OpLoad %uint %out Aligned 12"}, "OpLoad (instruction 17, at byte 0xdc) has the alignment 12"),
    ({"constants": "%wide = OpTypeInt 176 0"}, "OpTypeInt (instruction 14"),
    ({"constants": "%many = OpConstant %ulong 137438953473\n%array = OpTypeArray %uint %many\n"
                   "%table = OpConstantComposite %array %one"}, "OpConstantComposite (instruction 16"),
    ({"constants": "%f = OpFunction %void None %one\nOpFunctionEnd"}, "OpFunction (instruction 14"),
    ({"capabilities": "OpCapability Pipes"}, "declares Pipes"),
    ({"capabilities": 'OpCapability ShaderClockKHR\nOpExtension "SPV_KHR_shader_clock"',
      "body": "%time = OpReadClockKHR %ulong %one\n%value = OpUConvert %uint %time"}, "clock"),
])
def test_wrong_instruction_fails_the_build(clarify, tmp_path, parts, cause):
    rules, text = refusal(clarify, assembled(tmp_path, **parts))
    assert rules == ["build-failed"] and cause in text


@pytest.mark.parametrize("call, cause", [
    ("program.set_specialization_constant(2, np.uint32(1))", "no specialisation constant with the id 2"),
    ("program.set_specialization_constant(7, np.uint64(1))", "7 ('size') has 4 bytes, but spec_size is 8"),
    ("cl._cl._Program(context, 'int i;').set_specialization_constant(7, np.uint32(1))", "clCreateProgramWithSource"),
])
def test_wrong_specialisation_is_explained(clarify, tmp_path, call, cause):
    module = assembled(tmp_path, names='OpName %value "size"\nOpDecorate %value SpecId 7',
                       constants="%value = OpSpecConstant %uint 3", body="")
    rules, text = refusal(clarify, module, call)
    assert rules == ["specialisation-constant"] and cause in text


def test_hints_that_the_validator_rejects_are_taken_and_hide_no_fault(clarify, tmp_path):
    parts = {"capabilities": 'OpCapability MemoryAccessAliasingINTEL\nOpExtension "SPV_INTEL_memory_access_aliasing"',
             "names": "%domain = OpAliasDomainDeclINTEL\n%scope = OpAliasScopeDeclINTEL %domain\n"
                      "%scopes = OpAliasScopeListDeclINTEL %scope"}
    load = "%old = OpLoad %uint %out Aligned|AliasScopeINTELMask 4 %scopes\n"
    module = assembled(tmp_path, body=load + "%value = OpIAdd %uint %old %one", **parts)
    assert subprocess.run(["spirv-val", module], capture_output=True, check=False).returncode != 0
    assert clarify.python(script(module, "print(run(built(program)))")).stdout == "[1]\n"
    _, text = refusal(clarify, assembled(tmp_path, body=load + "%value = OpFAdd %uint %old %one", **parts))
    assert "OpFAdd (instruction 23" in text


def test_unknown_sets_that_may_be_ignored_are_ignored(clarify, tmp_path):
    module = assembled(tmp_path, body="%note = OpExtInst %void %set 1 %one\n%value = OpCopyObject %uint %one",
                       capabilities='OpExtension "SPV_KHR_non_semantic_info"\n'
                                    '%set = OpExtInstImport "NonSemantic.Acme"')
    assert clarify.python(script(module, "print(run(built(program)))")).stdout == "[1]\n"


def test_mutated_modules_never_end_the_application(clarify, tmp_path):
    modules = [compiled(tmp_path, (ROOT / f"bench/kernels/{name}.cl").read_text(), *options, name=name)
               for name, options in (("histogram", ["-g"]), ("image_rotate", []), ("nbody", ["-O0"]))]
    done = clarify("run", "--", sys.executable, ROOT / "tests/spirv/mutate.py", "--count", 150, *modules)
    assert done.returncode == 0, done.stdout
    assert all(outcome in done.stdout for outcome in ("built", "refused when loaded", "refused when built"))
