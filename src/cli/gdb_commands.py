"""Adds commands for work-items to gdb. The driver runs each work-item of the chosen group on a thread of its own."""
from __future__ import annotations

import json
import os
import re
import struct
import sys
from typing import Any

import gdb

sys.path.insert(0, os.path.dirname(__file__))
sys.dont_write_bytecode = True
import gdb_printers  # noqa: E402

THREAD_PREFIX = "local id "
FOCUS_CONDITION = "$_is_current_work_item()"
# Code that can be inspected finds these too. For any other finding, the work-item stops at its line.
REPEATABLE_RULES = {"out-of-bounds", "invalid-pointer", "misaligned-access", "write-to-read-only", "read-of-write-only"}


class Group:
    """The group that is being debugged."""

    facts: dict[str, Any] = {"ids": []}
    focus: int | None = 0
    stops_at_entry = True
    kernels_with_breakpoint: set[str] = set()
    hooks: list[Any] = []


class Findings:
    are_caught = False
    seen: set[tuple[str, str, int]] = set()
    awaited: dict[str, Any] | None = None  # The launch is starting again, with this finding's work-item chosen.


def facts_in_argument() -> Any:
    register = "x0" if gdb.selected_frame().architecture().name() == "aarch64" else "rdi"
    return json.loads(gdb.parse_and_eval(f"(char*)${register}").string(encoding="utf-8", errors="replace"))


def index_of(thread: Any) -> int | None:
    name = thread.name or ""
    return int(name.removeprefix(THREAD_PREFIX)) if name.startswith(THREAD_PREFIX) else None


def threads() -> dict[int | None, Any]:
    return {index_of(thread): thread for thread in gdb.selected_inferior().threads()}


def is_kernel_code(address: int) -> bool:
    return str(gdb.solib_name(address) or "").startswith(os.environ["CLARIFY_DEBUG_DIR"])


def kernel_frame() -> Any:
    """The selected thread's innermost frame of OpenCL C."""
    frame = gdb.newest_frame()
    while frame and not (is_kernel_code(frame.pc()) and frame.find_sal().symtab):
        frame = frame.older()
    return frame


def label(index: int) -> str:
    return ",".join(map(str, Group.facts["ids"][index]))


def request_work_item(address: int, global_id: list[int]) -> None:
    """The driver lets the running group finish, undoes the launch, and runs it again with this work-item chosen."""
    gdb.selected_inferior().write_memory(address, struct.pack("4Q", 1, *global_id))
    Group.focus = None


class IsCurrentWorkItem(gdb.Function):
    """Whether this thread runs the work-item that 'work-item' shows."""

    def __init__(self) -> None:
        super().__init__("_is_current_work_item")

    def invoke(self) -> bool:
        return Group.focus is not None and index_of(gdb.selected_thread()) == Group.focus


class KernelEntry(gdb.Breakpoint):
    def __init__(self, temporary: bool) -> None:
        super().__init__(function=Group.facts["kernel"], qualified=True, temporary=temporary)
        self.condition = FOCUS_CONDITION

    def stop(self) -> bool:
        return self.temporary or Group.stops_at_entry


class GroupStart(gdb.Breakpoint):
    def stop(self) -> bool:
        Group.facts = facts_in_argument()
        Group.focus, Group.stops_at_entry = Group.facts["chosen"], Findings.awaited is None
        keep_breakpoints_on_focus()
        if Group.facts["kernel"] not in Group.kernels_with_breakpoint:
            Group.kernels_with_breakpoint.add(Group.facts["kernel"])
            KernelEntry(temporary=False)
        finding = Findings.awaited
        if finding and finding["rule"] not in REPEATABLE_RULES:
            Findings.awaited = None
            gdb.write(f"{finding['text']}Work-item {label(Group.facts['chosen'])} stops on first reaching that line.\n")
            gdb.Breakpoint(source=finding["file"], line=finding["line"], temporary=True).condition = FOCUS_CONDITION
        return False


class Finding(gdb.Breakpoint):
    def stop(self) -> bool:
        finding = facts_in_argument()
        key = (finding["message"], finding["file"], finding["line"])
        if not Findings.are_caught or key in Findings.seen:
            return False
        if index_of(gdb.selected_thread()) is not None:
            Findings.seen.add(key)
            Findings.awaited = None
            gdb.write(finding["text"])
            return True
        if not Findings.awaited and finding["line"]:
            Findings.awaited = finding
            if finding["rule"] not in REPEATABLE_RULES:
                Findings.seen.add(key)
            request_work_item(finding["request"], finding["id"])
        return False


def keep_breakpoints_on_focus(_event: Any = None) -> None:
    for stop in gdb.breakpoints():
        if not stop.visible or stop.type != gdb.BP_BREAKPOINT or FOCUS_CONDITION in (stop.condition or ""):
            continue
        # gdb 12 has no other way to list the addresses of a breakpoint.
        addresses = re.findall(r" [yn] +(0x[0-9a-f]+) ", gdb.execute(f"info breakpoints {stop.number}", to_string=True))
        if any(is_kernel_code(int(address, 16)) for address in addresses):
            # In OpenCL C, gdb 13 takes 0 && x for true.
            stop.condition = f"{FOCUS_CONDITION} & !!({stop.condition})" if stop.condition else FOCUS_CONDITION


def follow_stop(event: Any) -> None:
    index = index_of(gdb.selected_thread())
    if index is None or not any(isinstance(stop, Finding) for stop in getattr(event, "breakpoints", [])):
        return
    Group.focus = index
    kernel_frame().select()
    gdb.execute("frame")


def return_to_kernel() -> None:
    """A work-item that waits at a barrier, or has stopped at a finding, is inside the driver. A step must not be."""
    frame = kernel_frame() if gdb.selected_thread() and index_of(gdb.selected_thread()) is not None else None
    if not frame or frame == gdb.newest_frame():
        return
    stop = gdb.Breakpoint(f"*{frame.pc():#x}", internal=True)
    stop.thread, stop.silent = gdb.selected_thread().global_num, True
    try:
        gdb.execute("continue", to_string=True)
    finally:
        stop.delete()


class WorkItems(gdb.Command):
    """List the work-items of the group by global id, and where each of them is."""

    def __init__(self) -> None:
        super().__init__("work-items", gdb.COMMAND_STATUS)

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        running, thread, frame = threads(), gdb.selected_thread(), gdb.selected_frame()
        for index in range(len(Group.facts["ids"])):
            state = "finished"
            if index in running:
                running[index].switch()
                place = kernel_frame()
                state = f"{place.name()}, line {place.find_sal().line}" if place else "not started"
            gdb.write(f"{'*' if index == Group.focus else ' '} {label(index)}: {state}\n")
        thread.switch()
        frame.select()


class WorkItem(gdb.Command):
    """Show the current work-item, or switch to another: work-item X[,Y[,Z]]
Stepping and breakpoints then follow that one. If it has not started, the program runs until it does.
If it has finished or is in another group, the launch is undone and starts again."""

    def __init__(self) -> None:
        super().__init__("work-item", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if Group.focus is None or not threads().keys() - {None}:
            raise gdb.GdbError("No kernel is stopped.")
        ids = Group.facts["ids"]
        wanted = self.parse(argument) if argument.strip() else ids[Group.focus]
        gdb.write(f"Work-item {','.join(map(str, wanted))} of kernel {Group.facts['kernel']}\n")
        thread = threads().get(ids.index(wanted)) if wanted in ids else None
        if not thread:
            gdb.write("The launch starts again to reach it.\n")
            request_work_item(Group.facts["request"], wanted + Group.facts["offset"][len(wanted):])
            gdb.execute("continue")
            return
        Group.focus = ids.index(wanted)
        thread.switch()
        if frame := kernel_frame():
            frame.select()
            gdb.execute("frame")
        else:
            KernelEntry(temporary=True)
            gdb.execute("continue")

    @staticmethod
    def parse(argument: str) -> list[int]:
        dimensions = len(Group.facts["ids"][0])
        ranges = [range(start, start + size) for start, size in zip(Group.facts["offset"], Group.facts["size"])]
        words = re.findall(r"[^\s,x()]+", argument)
        if len(words) == dimensions and all(word.isdecimal() and int(word) in ids for word, ids in zip(words, ranges)):
            return [int(word) for word in words]
        first, last = (",".join(str(ids[end]) for ids in ranges[:dimensions]) for end in (0, -1))
        raise gdb.GdbError(f"This launch has the work-items {first} to {last}.")


class CatchFinding(gdb.Command):
    """Stop whenever a check finds something new in a kernel, in whichever group: catch-finding [on|off]"""

    def __init__(self) -> None:
        super().__init__("catch-finding", gdb.COMMAND_BREAKPOINTS)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if argument not in ("", "on", "off"):
            raise gdb.GdbError("Say 'on' or 'off'.")
        Findings.are_caught = argument != "off"


def watch_driver(event: Any) -> None:
    """Before the driver is loaded, gdb would complain that it does not know these functions."""
    if os.path.basename(event.new_objfile.filename) != "libclarify.so" or Group.hooks:
        return
    Group.hooks = [GroupStart("clarifyDebugGroup", internal=True), Finding("clarifyDebugFinding", internal=True)]


def set_up() -> None:
    for setting in ("breakpoint pending on", "print thread-events off", "print inferior-events off"):
        gdb.execute(f"set {setting}")
    gdb.set_parameter("directories", os.environ["CLARIFY_DEBUG_DIR"])
    for kind in (IsCurrentWorkItem, WorkItems, WorkItem, CatchFinding):
        kind()
    for command in ("next", "step", "until", "advance"):
        gdb.execute(f"define hook-{command}\npython return_to_kernel()\nend")
    gdb.events.new_objfile.connect(watch_driver)
    gdb_printers.register(lambda: Group.facts.get("images", []))
    gdb.events.cont.connect(keep_breakpoints_on_focus)
    gdb.events.stop.connect(follow_stop)


set_up()
