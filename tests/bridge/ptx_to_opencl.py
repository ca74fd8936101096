"""Translates the PTX in a file to OpenCL C in place, so that PoCL can stand in for an NVIDIA GPU.

It knows the instructions that the tests' kernels need. Registers hold bits, and all memory is one address space.
"""
import re
import sys
from pathlib import Path

TYPES = {"pred": "uint", "f32": "float", "f64": "double"}
for width, name in {8: "char", 16: "short", 32: "int", 64: "long"}.items():
    TYPES |= {f"s{width}": name, f"u{width}": "u" + name, f"b{width}": "u" + name}
SPECIAL = {"tid": "get_local_id", "ntid": "get_local_size", "ctaid": "get_group_id", "nctaid": "get_num_groups"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPERATIONS = {
    "mov": "{0}", "cvta": "{0}", "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "mad": "{0} * {1} + {2}",
    "div": "{0} / {1}", "rem": "{0} % {1}", "neg": "-{0}", "and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}",
    "not": "~{0}", "shl": "{0} << {1}", "shr": "{0} >> {1}", "min": "min({0}, {1})", "max": "max({0}, {1})",
    "abs": "{0} < 0 ? -{0} : {0}", "fma": "fma({0}, {1}, {2})", "selp": "{2} ? {0} : {1}", "sqrt": "sqrt({0})",
    "rcp": "1 / {0}", "bfe": "{0} << (8 * sizeof({0}) - {1} - {2}) >> (8 * sizeof({0}) - {2})",
}


def bits_of(kind):
    return TYPES["b" + kind[1:]] if kind != "pred" else "uint"


def read(operand, kind):
    if special := re.fullmatch(r"%(\w+)\.([xyz])", operand):
        operand = f"{SPECIAL[special[1]]}({'xyz'.index(special[2])})"
    elif re.match("0[fd]", operand):
        operand = "0x" + operand[2:]
    elif re.match(r"[a-zA-Z_]", operand):
        operand = f"(ulong)&{operand}"
    elif kind == "pred" and operand[0] != "%":
        operand = operand.lstrip("-")
    return f"as_{TYPES[kind]}(({bits_of(kind)})({operand.replace('%', 'v_')}))"


def write(register, kind, value):
    value = f"({TYPES[kind]})({value})"
    if kind[0] == "f":
        value = f"as_{bits_of(kind)}({value})"
    return f"{register.replace('%', 'v_')} = {value}{' & 1' if kind == 'pred' else ''};"


def pointer(operand, kind):
    base, _, offset = operand.strip("[]").partition("+")
    return f"((volatile global {TYPES[kind]}*)({read(base, 'u64')} + {offset or 0}))"


def instruction(words, operands):
    name, kind = words[0], words[-1]
    if name in ("bra", "ret", "bar", "membar"):
        return {"bra": f"goto {operands[0][1:]};", "ret": "return;", "bar": "barrier(3);", "membar": ";"}[name]
    if name == "ld":
        return "".join(write(register, kind, f"{pointer(operands[-1], kind)}[{index}]")
                       for index, register in enumerate(operands[:-1]))
    if name == "st":
        return "".join(f"{pointer(operands[0], kind)}[{index}] = {read(value, kind)};"
                       for index, value in enumerate(operands[1:]))
    if name == "atom":
        function = {"cas": "cmpxchg", "exch": "xchg"}.get(words[-2], words[-2])
        values = ", ".join(read(value, kind) for value in operands[2:])
        return write(operands[0], kind, f"atom_{function}({pointer(operands[1], kind)}, {values})")
    values = [read(operand, kind) for operand in operands[1:]]
    if name == "cvt":
        return write(operands[0], words[-2], values[0])
    if name == "setp":
        test = f"{values[0]} {COMPARISONS[words[1][:2]]} {values[1]}"
        return write(operands[0], "pred", test + " || isunordered({}, {})".format(*values) * words[1].endswith("u"))
    if "wide" in words:
        kind = kind[0] + str(2 * int(kind[1:]))
        values = [f"({TYPES[kind]}){value}" for value in values]
    if name in ("add", "sub", "mul", "mad") and kind[0] == "s" and "hi" not in words:
        values = [f"({bits_of(kind)}){value}" for value in values]  # A signed overflow is undefined in C.
    return write(operands[0], kind, ("mul_hi({0}, {1})" if "hi" in words else OPERATIONS[name]).format(*values))


def variable(text):
    space, alignment, name, size, values = re.match(
        r"\.(\w+)\s+\.align (\d+) \.b8\s+(\w+)\[(\d+)\](.*)", text).groups()
    qualifier = {"local": "", "shared": "local"}.get(space, "constant")
    return f"{qualifier} uchar {name}[{size}] __attribute__((aligned({alignment}))){values};"


def statement(text):
    if guarded := re.match(r"@(!?)(\S+)\s+(.*)", text):
        return f"if ({guarded[1]}{read(guarded[2], 'pred')}) {{ {statement(guarded[3])} }}"
    if registers := re.match(r"\.reg \.(\w+)\s+%(\w+)(?:<(\d+)>)?", text):
        numbers = range(int(registers[3])) if registers[3] else [""]
        return f"{bits_of(registers[1])} {', '.join(f'v_{registers[2]}{number}' for number in numbers)};"
    if text.startswith(".param"):
        return f"ulong {text.split()[-1]};"
    if text.startswith(".pragma"):
        return ""
    if text.startswith("."):
        return variable(text)
    if text.startswith("call"):
        return re.sub(r"call\S*\s+(\w+),", r"\1", text) + ";"
    opcode, *operands = re.split(r"[\s,{}]+", text + " ")
    return instruction(opcode.split("."), [operand for operand in operands if operand] or [""])


def parameter(text):
    if value := re.search(r"\.align (\d+) \.b8 (\w+)\[(\d+)\]", text):
        structure = f"typedef struct {{ uchar bytes[{value[3]}]; }} __attribute__((aligned({value[1]}))) {value[2]}_t;"
        return structure, f"{value[2]}_t {value[2]}"
    kind = "local uchar*" if ".shared" in text else "global uchar*" if ".global" in text else "ulong"
    return "", f"{kind} {text.split()[-1]}"


def translate(ptx):
    ptx = re.sub(r"//.*|^\.(version|target|address_size|reqntid).*", "", ptx, flags=re.M)
    lines = [variable(text) for text in re.findall(r"^(\.(?:global|const) .*);", ptx, re.M)]
    functions = re.findall(r"\.(entry|func) (\w+)\s*\(([^)]*)\)\s*\n\{(.*?)\n\}\n\s*(?=\.|\Z)", ptx, re.S)
    for kind, name, parameters, body in reversed(functions):
        types, declarations = zip(*map(parameter, parameters.split(",")))
        lines += [*types, f"{'kernel' if kind == 'entry' else 'static'} void {name}({', '.join(declarations)}) {{"]
        for mark, text in re.findall(r"\s*(?:([{}]|\$\w+:)|([^;]+);)", body):
            lines.append(mark.replace("$", "").replace(":", ":;") or statement(" ".join(text.split())))
        lines.append("}")
    return "\n".join(lines)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(translate(path.read_text()))
