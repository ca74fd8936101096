"""Programs from SPIR-V give the right results, and are linked, stored and specialised like others."""
import struct

import pytest
from conftest import rules_in
from modules import assembled, compiled, script

RUN = "print(run(built(program)))"


def output(clarify, module, code=RUN, *words):
    done = clarify.python(script(module, code), *words)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.mark.parametrize("version", ["1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"])
def test_each_listed_version_runs(clarify, tmp_path, version):
    listed, result = output(clarify, assembled(tmp_path, version), "print(queue.device.il_version)\n" + RUN)
    assert (f"SPIR-V_{version}" in listed.split(), result) == (True, "[1]")


def test_other_byte_order_runs_and_is_given_back(clarify, tmp_path):
    module = assembled(tmp_path)
    words = struct.unpack(f"<{module.stat().st_size // 4}I", module.read_bytes())
    module.write_bytes(struct.pack(f">{len(words)}I", *words))
    assert output(clarify, module) == ["[1]"]


def test_specialisation_constants_apply_to_the_next_build(clarify, tmp_path):
    module = assembled(
        tmp_path, names="OpDecorate %n SpecId 7\nOpDecorate %on SpecId 8\nOpDecorate %wide SpecId 9",
        constants="%n = OpSpecConstant %uint 3\n%on = OpSpecConstantFalse %bool\n%wide = OpSpecConstant %ulong 0\n"
                  "%shift = OpConstant %ulong 32\n%twice = OpSpecConstantOp %uint IAdd %n %n",
        body="%high = OpShiftRightLogical %ulong %wide %shift\n%low = OpUConvert %uint %high\n"
             "%value = OpSelect %uint %on %low %twice")
    assert output(clarify, module, """
        import gc
        def show():
            print(run(built(program)))
            gc.collect()
        show()
        for id, value in (7, np.uint32(5)), (8, np.uint8(2)), (9, np.uint64(11 << 32)), (8, np.uint8(0)):
            program.set_specialization_constant(id, value)
            show()
        """) == ["[6]", "[10]", "[0]", "[11]", "[10]"]


@pytest.mark.parametrize("mode", ["run", "check"])
def test_binary_keeps_the_module_and_its_constants(clarify, tmp_path, mode):
    module = assembled(tmp_path, names="OpDecorate %value SpecId 1", constants="%value = OpSpecConstant %uint 3",
                       body="")
    # Another compiler's identity in the header makes the driver build it again.
    assert output(clarify, module, """
        program.set_specialization_constant(1, np.uint32(42))
        binary, = built(program).get_info(cl.program_info.BINARIES)
        for stored in binary, binary[:56] + b"0" * 32 + binary[88:]:
            print(run(built(cl._cl._Program(context, context.devices, [stored]))))
        """, mode) == ["[42]", "[42]"]


def test_links_with_source_in_both_directions(clarify, tmp_path):
    module = compiled(tmp_path, """
        uint from_source(uint);
        uint from_spirv(uint x) { return x + 1; }
        kernel void k(global uint* out) { *out = from_source(4); }""")
    assert output(clarify, module, """
        text = "uint from_spirv(uint); uint from_source(uint x) { return 10 * from_spirv(x); }"
        source = cl._cl._Program(context, text)
        for part in program, source:
            part.compile(b"")
        print(run(cl._cl._Program.link(context, [program, source], b"")))
        """) == ["[50]"]


KERNELS = {
    "barrier": ("local uint t[8]; t[i] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[7 - i];",
                [7, 6, 5, 4, 3, 2, 1, 0]),
    "copy": ("local uint t[8]; t[i] = 2 * i; barrier(CLK_LOCAL_MEM_FENCE);"
             "event_t e = async_work_group_copy(out, t, 8, 0); wait_group_events(1, &e);", list(range(0, 16, 2))),
    "remainder": ("out[i] = fmod((float2)(i, 0), 2.5f).x * 2;", [0, 2, 4, 1, 3, 0, 2, 4]),
    "variable": ("static global uint counts[2] = {5, 6}; out[i] = counts[i % 2];", [5, 6] * 4),
    "scan": ("out[i] = work_group_scan_inclusive_add(i);", [0, 1, 3, 6, 10, 15, 21, 28]),
    "shuffle": ("out[i] = sub_group_shuffle_xor(i, 1);", [1, 0, 3, 2, 5, 4, 7, 6]),
    "generic": ("local uint t; uint* p = i % 2 ? (uint*)&t : (uint*)out; out[i] = to_local(p) != 0;", [0, 1] * 4),
    "unsigned": ("out[i] = max(i - 4, 2u) >> 30 | convert_uchar_sat((int)i * 100 - 300);",
                 [3, 3, 3, 3, 100, 200, 255, 255]),
}


@pytest.mark.parametrize("mode", ["run", "check"])
@pytest.mark.parametrize("options", [["-O0"], ["-O2", "-g"]], ids=" ".join)
def test_kernels_compute_what_their_source_says(clarify, tmp_path, mode, options):
    module = compiled(tmp_path, "".join(
        f"kernel void {name}_(global uint* out) {{ uint i = get_local_id(0); {body} }}\n"
        for name, (body, _) in KERNELS.items()), *options)
    code = f"built(program)\nfor name in {list(KERNELS)}: print(run(program, name + '_', 8, 8))"
    assert output(clarify, module, code, mode) == [str(expected) for _, expected in KERNELS.values()]


@pytest.mark.parametrize("instruction, expected", [
    ("OpGroupIMulKHR %uint %group InclusiveScan %three", [3, 9, 27]),
    ("OpGroupBitwiseXorKHR %uint %group ExclusiveScan %three", [0, 3, 0]),
    ("OpGroupBitwiseOrKHR %uint %three Reduce %three", [3, 3, 3])])
def test_group_operations_that_opencl_c_lacks(clarify, tmp_path, instruction, expected):
    module = assembled(
        tmp_path, capabilities='OpCapability Groups\nOpCapability GroupUniformArithmeticKHR\n'
                               'OpExtension "SPV_KHR_uniform_group_instructions"',
        constants="%group = OpConstant %uint 2\n%three = OpConstant %uint 3",
        body=f"%result = {instruction}\n%index = OpGroupIAdd %uint %group ExclusiveScan %one\n"
             "%cell = OpPtrAccessChain %pointer %out %index\nOpStore %cell %result\nOpReturn\n"
             "%unreached = OpLabel\n%value = OpCopyObject %uint %one")
    assert output(clarify, module, "print(run(built(program), items=3, local=3))") == [str(expected)]


def test_integer_dot_products(clarify, tmp_path):
    for instruction, expected in ("OpUDot %uint %a %b", 255 * 2 + 3 * 254), ("OpSDot %uint %a %b", 2**32 - 8), \
            ("OpSUDot %uint %a %b", 3 * 254 - 2), ("OpUDotAccSat %uint %a %b %most", 2**32 - 1):
        module = assembled(tmp_path, "1.6", f"%value = {instruction} PackedVectorFormat4x8Bit",
                           capabilities="OpCapability DotProduct\nOpCapability DotProductInput4x8BitPacked",
                           constants="%a = OpConstant %uint 0x03ff\n%b = OpConstant %uint 0xfe02\n"
                                     "%most = OpConstant %uint 0xfffffff0")
        assert output(clarify, module) == [f"[{expected}]"]


@pytest.mark.parametrize("mode", ["run", "check"])
def test_images_samplers_and_printf(clarify, tmp_path, mode):
    module = compiled(tmp_path, """
        constant sampler_t repeating = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
        kernel void k(global uint* out, read_only image2d_t from, write_only image2d_t to, sampler_t clamping) {
          out[0] = read_imageui(from, repeating, (float2)(1.1f, 0)).y + read_imageui(from, clamping, (int2)(9, 0)).y;
          write_imageui(to, (int2)(1, 0), read_imageui(from, (int2)(0, 0)) + get_image_width(from));
          printf("%s %v2hlf\\n", "pixels", (float2)(1, 2));
        }""")
    assert output(clarify, module, """
        pixels = np.arange(8, dtype=np.uint8).reshape(1, 2, 4)
        form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
        source, target = (cl.Image(context, cl.mem_flags.COPY_HOST_PTR, form, (2, 1), hostbuf=pixels) for _ in "st")
        sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
        result = run(built(program), more=(source, target, sampler))
        cl.enqueue_copy(queue, pixels, target, origin=(0, 0), region=(2, 1))
        print(result, pixels.ravel().tolist())
        """, mode) == ["pixels 1.000000,2.000000", "[6] [0, 1, 2, 3, 2, 3, 4, 5]"]


def test_imitated_device_takes_only_what_the_real_one_does(clarify, tmp_path):
    module = assembled(tmp_path, "1.0")
    assert output(clarify, module, RUN, "run", "--as", "mali-g610") == ["[1]"]
    assert rules_in(clarify.python(script(module, RUN), "run", "--as", "nvidia-h100")) == ["feature-not-supported"]
    module = assembled(tmp_path, "1.0", capabilities="OpCapability Float64")
    done = clarify.python(script(module, RUN), "run", "--as", "mali-g610")
    assert "declares Float64, which needs cl_khr_fp64" in done.stderr
    done = clarify.python(script(assembled(tmp_path, "1.4"), RUN), "run", "--as", "mali-g610")
    assert "it has version 1.4, and CL_DEVICE_IL_VERSION ends at 1.0" in done.stderr
