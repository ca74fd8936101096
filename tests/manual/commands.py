"""Finds the commands in the manual, with the output that it shows for them."""
import re
from dataclasses import dataclass, field

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = (r"(\w+=\S+ )*(clarify|clarify-opt|pytest|pip|sudo|tar|cmake|icpx|perf|"
            r"(scripts|tests|bench|build|\.ci|~|\.)/\S+)( |$)")
# In running text, `clarify check` alone is a name. So is a file, and a program with only one option.
NAME = re.compile(r"clarify( (run|check|debug|explain|replay|fit))?( --\S+( PROFILE)?)?|perf \w+|clarify-opt( --.*)?|"
                  r"(?!scripts/|\.ci/|tests/random_kernels/plant)\S+")


@dataclass
class Command:
    line: str
    output: list[str] = field(default_factory=list)


def commands_of(page):
    commands = []
    shown = None
    fence = None
    for line in page.read_text().splitlines():
        if line.startswith("```"):
            fence = line[3:] if fence is None else None
        elif line.startswith("    $ "):
            commands.append(shown := Command(line[6:]))
        elif shown and line.startswith("    "):
            shown.output.append(line[4:])
        elif fence == "sh" or (fence is None and re.match("    " + PROGRAMS, line)):
            commands.append(Command(re.sub(r" +# .*", "", line.strip())))
        elif fence is None:
            shown = None
            spans = re.findall(r"`([^`]+)`", line.replace("\\|", "|"))
            commands += [Command(span) for span in spans if re.match(PROGRAMS, span) and not NAME.fullmatch(span)]
    return commands


def pattern_of(output):
    """Each line must appear, in this order. `...` stands for anything."""
    lines = [re.escape(line).replace(re.escape("..."), ".*") for line in output if line.strip() != "..."]
    return re.compile("(?s:.*)".join(f"^{line}$" for line in lines), re.M)
