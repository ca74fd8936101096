"""Random calls neither crash nor hang, and each refusal has its report. CALLS and SEED choose another run."""
import json
import os
from collections import Counter
from pathlib import Path

INVALID_VALUE, DEVICE_NOT_FOUND, INVALID_COMMAND_QUEUE = -30, -1, -36


def needs_no_report(call, code):
    """Asking for a query or a device type that does not exist prints nothing, and the loader lists platforms itself."""
    is_query = call.endswith(("Info", "InfoKHR", "InfoINTEL"))
    return code in (0, DEVICE_NOT_FOUND) or is_query and code == INVALID_VALUE or \
        (call, code) == ("clGetCommandQueueInfo", INVALID_COMMAND_QUEUE) or call == "clGetPlatformIDs"


def test_each_refusal_has_a_report(clarify, tmp_path):
    program = Path(clarify.path).parent.parent / "tests/random-calls"
    done = clarify("run", "--quiet", "--report", tmp_path / "reports", "--",
                   program, os.environ.get("SEED", 1), os.environ.get("CALLS", 50000))
    assert (done.returncode, done.stderr) == (0, "")
    outcomes = {(call, int(code)): int(times) for call, code, times in map(str.split, done.stdout.splitlines())}
    reported = Counter()
    for report in map(json.loads, (tmp_path / "reports").open()):
        # A total repeats the report that was written first.
        reported[report.get("call"), report.get("code")] += max(report["count"] - 1, 1)
    assert {outcome: (times, reported[outcome]) for outcome, times in outcomes.items()
            if not needs_no_report(*outcome) and reported[outcome] < times} == {}
    assert len({call for call, code in outcomes if code == 0}) > 90
