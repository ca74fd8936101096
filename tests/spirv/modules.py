"""Makes SPIR-V modules for the tests, from OpenCL C or from assembly."""
import subprocess
import textwrap

from conftest import ROOT

# One kernel, `k`, which stores %value through its only argument. The tests fill in the parts in braces.
SKELETON = """OpCapability Addresses
OpCapability Kernel
OpCapability Int64
{capabilities}
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
{names}
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%ulong = OpTypeInt 64 0
%float = OpTypeFloat 32
%pointer = OpTypePointer CrossWorkgroup %uint
%signature = OpTypeFunction %void %pointer
%one = OpConstant %uint 1
{constants}
%k = OpFunction %void None %signature
%out = OpFunctionParameter %pointer
%entry = OpLabel
{body}
OpStore %out %value
OpReturn
OpFunctionEnd
"""


def compiled(folder, source, *options, name="kernel"):
    path = folder / f"{name}.cl"
    path.write_text(textwrap.dedent(source).lstrip("\n"))
    subprocess.run([ROOT / "scripts/make-spirv", path, path.with_suffix(".spv"), *options], check=True)
    return path.with_suffix(".spv")


def assembled(folder, version="1.4", body="%value = OpCopyObject %uint %one", **parts):
    text = SKELETON.format(**{"capabilities": "", "names": "", "constants": "", "body": body, **parts})
    path = folder / "assembled.spv"
    subprocess.run(["spirv-as", "--target-env", f"spv{version}", "-o", path, "-"], input=text, text=True, check=True)
    return path


def script(module, code):
    """Python that has the module's `program`, not yet built, and `run`, which gives a kernel's results."""
    return f"""
def load(path):
    return cl._cl._create_program_with_il(context, open(path, "rb").read())
def run(program, name="k", items=1, local=None, cells=None, more=()):
    result = np.zeros(cells or items, np.uint32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)
    cl.Kernel(program, name)(queue, (items,), local and (local,), buffer, *more).wait()
    cl.enqueue_copy(queue, result, buffer)
    return result.tolist()
def built(program, options=b""):
    program._build(options)
    return program
program = load({str(module)!r})
{textwrap.dedent(code)}"""
