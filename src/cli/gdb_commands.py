"""Adds commands for work-items to gdb. The driver runs each work-item of the chosen group on a thread of its own."""
import json
import os
from typing import Any

import gdb

THREAD_PREFIX = "local id "
FOCUS_CONDITION = "$_is_current_work_item()"


class Group:
    """The group that is being debugged."""

    kernel = ""
    ids: list[list[int]] = []
    focus = 0
    stops_at_findings = False
    kernels_with_breakpoint: set[str] = set()


def text_argument() -> str:
    return str(gdb.parse_and_eval("(char*)$rdi").string(encoding="utf-8", errors="replace"))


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
    return ",".join(map(str, Group.ids[index]))


def break_at_kernel(temporary: bool) -> Any:
    stop = gdb.Breakpoint(function=Group.kernel, qualified=True, temporary=temporary)
    stop.condition = FOCUS_CONDITION
    return stop


class IsCurrentWorkItem(gdb.Function):
    """Whether this thread runs the work-item that 'work-item' shows."""

    def __init__(self) -> None:
        super().__init__("_is_current_work_item")

    def invoke(self) -> bool:
        return index_of(gdb.selected_thread()) == Group.focus


class GroupStart(gdb.Breakpoint):
    def stop(self) -> bool:
        facts = json.loads(text_argument())
        Group.kernel, Group.ids, Group.focus = facts["kernel"], facts["ids"], facts["chosen"]
        keep_breakpoints_on_focus()
        if Group.kernel not in Group.kernels_with_breakpoint:
            Group.kernels_with_breakpoint.add(Group.kernel)
            break_at_kernel(temporary=False)
        return False


class Finding(gdb.Breakpoint):
    def stop(self) -> bool:
        if Group.stops_at_findings:
            gdb.write(text_argument())
            if index_of(gdb.selected_thread()) is None:
                gdb.write("That is outside the chosen group. To inspect it, start again with its id as --item.\n")
        return Group.stops_at_findings


def keep_breakpoints_on_focus(_event: Any = None) -> None:
    for stop in gdb.breakpoints():
        if not stop.visible or stop.type != gdb.BP_BREAKPOINT or FOCUS_CONDITION in (stop.condition or ""):
            continue
        if any(is_kernel_code(place.address) for place in stop.locations):
            # In OpenCL C, gdb 13 takes 0 && x for true.
            stop.condition = f"{FOCUS_CONDITION} & !!({stop.condition})" if stop.condition else FOCUS_CONDITION


def follow_stop(event: Any) -> None:
    index = index_of(gdb.selected_thread())
    if index is None or not any(isinstance(stop, Finding) for stop in getattr(event, "breakpoints", [])):
        return
    Group.focus = index
    kernel_frame().select()
    gdb.execute("frame")


class WorkItems(gdb.Command):
    """List the work-items of the group by global id, and where each of them is."""

    def __init__(self) -> None:
        super().__init__("work-items", gdb.COMMAND_STATUS)

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        running, thread, frame = threads(), gdb.selected_thread(), gdb.selected_frame()
        for index in range(len(Group.ids)):
            state = "finished"
            if index in running:
                running[index].switch()
                place = kernel_frame()
                state = f"{place.name()}, line {place.find_sal().line}" if place else "not started"
            gdb.write(f"{'*' if index == Group.focus else ' '} {label(index)}: {state}\n")
        thread.switch()
        frame.select()


class WorkItem(gdb.Command):
    """Show the current work-item, or switch to another of its group: work-item X[,Y[,Z]]
Stepping and breakpoints then follow that one. If it has not started, the program runs until it does."""

    def __init__(self) -> None:
        super().__init__("work-item", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if not Group.ids:
            raise gdb.GdbError("No kernel has been launched yet.")
        labels = [label(index) for index in range(len(Group.ids))]
        wanted = argument.replace(" ", "") or labels[Group.focus]
        if wanted not in labels:
            raise gdb.GdbError(f"This group has the work-items {labels[0]} to {labels[-1]}.")
        thread = threads().get(labels.index(wanted))
        if not thread:
            raise gdb.GdbError(f"Work-item {wanted} has finished. To stop in it, start again with --item {wanted}.")
        Group.focus = labels.index(wanted)
        thread.switch()
        gdb.write(f"Work-item {wanted} of kernel {Group.kernel}\n")
        if frame := kernel_frame():
            frame.select()
            gdb.execute("frame")
        else:
            break_at_kernel(temporary=True)
            gdb.execute("continue")


class CatchFinding(gdb.Command):
    """Stop whenever a check finds something new in a kernel: catch-finding [on|off]"""

    def __init__(self) -> None:
        super().__init__("catch-finding", gdb.COMMAND_BREAKPOINTS)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if argument not in ("", "on", "off"):
            raise gdb.GdbError("Say 'on' or 'off'.")
        Group.stops_at_findings = argument != "off"


def set_up() -> None:
    for setting in ("breakpoint pending on", "print thread-events off", "print inferior-events off"):
        gdb.execute(f"set {setting}")
    gdb.set_parameter("directories", os.environ["CLARIFY_DEBUG_DIR"])
    for kind in (IsCurrentWorkItem, WorkItems, WorkItem, CatchFinding):
        kind()
    GroupStart("clarifyDebugGroup", internal=True)
    Finding("clarifyDebugFinding", internal=True)
    gdb.events.cont.connect(keep_breakpoints_on_focus)
    gdb.events.stop.connect(follow_stop)


set_up()
