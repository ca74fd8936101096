"""Places in a kernel are given in the file that its text came from."""
import re
import subprocess
from pathlib import Path

import pytest

KERNEL = "kernel void fill(global int* cells) {\n  int i = get_global_id(0);\n\n  cells[i] = 7;\n}\n"
HELPER = "int seven(void) {\n  return 7;\n}\n"
LAUNCH = "\ncl.Program(context, source).build().fill(queue, (5,), None, cl.Buffer(context, 0, 16)).wait()"
READ = "source = open('kernels/fill.cl', encoding='utf-8-sig').read()"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kernels").mkdir()


def place_in(done):
    return re.search(r"^  at: (\S+): ", done.stderr, re.M)[1].removeprefix(f"{Path.cwd()}/")


@pytest.mark.parametrize("files, code, expected", [
    ({"kernels/fill.cl": KERNEL}, READ, "kernels/fill.cl:4:12"),
    ({"kernels/fill.cl": "\ufeff" + KERNEL.replace("\n", "\r\n")}, READ, "kernels/fill.cl:4:12"),
    ({"kernels/fill.cl": "/*\n * Fills.\n */\n" + KERNEL, "kernels/more.cl": HELPER},
     READ + "\nsource = '#define N 4\\n' + open('kernels/more.cl').read() + source", "kernels/fill.cl:7:12"),
    ({"kernels/fill.cl": HELPER + KERNEL, "a_newer.cl": HELPER + KERNEL.replace("7", "8"),
      "an_older.cl": KERNEL + HELPER},
     READ, "kernels/fill.cl:7:12"),
    ({"kernels/fill.cl": KERNEL, "fill.cl": KERNEL, "a_backup.cl": KERNEL}, READ, "kernels/fill.cl:4:12"),
    ({}, f"source = '''\n{KERNEL}'''", "script.py:8:12"),
    ({}, f"source = {KERNEL!r}", "script.py:4:92"),
    ({}, "import textwrap\nsource = textwrap.dedent('''\n" + re.sub("(?m)^", "    ", KERNEL) + "''')",
     "script.py:9:16"),
    ({}, "source = '''" + KERNEL.replace("7", "%d") + "''' % 7", "script.py:7:12"),
    ({}, "source = f'''" + KERNEL.replace("{", "{{").replace("}", "}}").replace("7", "{7}") + "'''",
     "script.py:7:12"),
    ({}, f"other = '''{KERNEL.replace('7', '8')}'''\nsource = '''{KERNEL}'''", "script.py:13:12"),
    ({"texts.py": f"source = '''{KERNEL}'''"}, "from texts import source", "texts.py:4:12"),
    ({"kernels/like.cl": KERNEL.replace("7", "8")}, f"source = bytes.fromhex('{KERNEL.encode().hex()}').decode()",
     "<source>:4:12"),
])
def test_finding_is_placed(clarify, files, code, expected):
    for name, text in files.items():
        Path(name).write_bytes(text.encode())
    done = clarify.python(code + LAUNCH, "check")
    assert place_in(done) == expected, done.stderr


@pytest.mark.parametrize("code, expected", [
    (READ, []),
    (READ + "\nsource = '#define N 4\\n' + source", ["<source>:5:12"]),
    (f"source = '''{KERNEL}'''", ["<source>:4:12"]),
    (f"source = '''{KERNEL.replace('7', 'x')}'''\ncl._cl._Program(context, source)._build(b'')", ["<source>:4:14"]),
])
def test_line_in_the_text_is_given_where_it_differs(clarify, code, expected):
    Path("kernels/fill.cl").write_text(KERNEL)
    done = clarify.python(code + LAUNCH, "check")
    assert "error[" in done.stderr
    assert re.findall(r"note: counted in the program's text, the place is (.*)", done.stderr) == expected, done.stderr


def test_c_strings_are_followed_line_by_line(clarify):
    literals = "\n".join(f'  "{line}\\n"' for line in KERNEL.splitlines())
    Path("main.c").write_text(f'#include "{Path(__file__).parent.parent}/rules/prelude.h"\nconst char* text =\n'
                              f"{literals};\nint main(void) {{ setUp(); cl_program p = source(text);"
                              ' clBuildProgram(p, 0, 0, "", 0, 0); cl_kernel k = clCreateKernel(p, "fill", 0);'
                              " clSetKernelArg(k, 0, sizeof buffer, &buffer); launch(k, 101, 1); clFinish(queue); }")
    subprocess.run(["cc", "-g", "-w", "main.c", "-lOpenCL"], check=True)
    assert place_in(clarify("check", "./a.out")) == "main.c:6:15"


@pytest.mark.parametrize("mistake, expected",
                         [(("= 7", "= x"), "fill.cl:4:14: error"), (("}", ""), "fill.cl:1:37: note")])
def test_build_errors_are_placed(clarify, mistake, expected):
    Path("kernels/fill.cl").write_text(KERNEL.replace(*mistake))
    done = clarify.python(READ + "\ntry: cl._cl._Program(context, '\\n' + source)._build(b'')\n"
                          "except cl.Error: pass")
    assert expected in done.stderr and re.search(r" 4 \|   cells| 1 \| kernel", done.stderr), done.stderr


@pytest.mark.parametrize("entry", ["line = 5", 'file = "<source>"\nline = 5', 'file = "script.py"\nline = 8'])
def test_suppression_may_count_lines_either_way(clarify, entry):
    Path("known.toml").write_text(f"[[suppress]]\n{entry}\n")
    done = clarify.python(f"source = '''\n{KERNEL}'''" + LAUNCH, "check", "--suppress", "known.toml")
    assert (done.returncode, done.stderr) == (0, "")


def test_code_for_a_profiler_has_the_files_lines(clarify, tmp_path):
    Path("kernels/fill.cl").write_text(KERNEL)
    clarify.python(READ + LAUNCH.replace("(5,)", "(64,)").replace("16", "256"), CLARIFY_SOURCE_LINES=1,
                   CLARIFY_DUMP_DIR=tmp_path)
    lines = subprocess.run(["objdump", "-dl", "fill.so"], capture_output=True, text=True, check=True).stdout
    assert "kernels/fill.cl:4" in lines
