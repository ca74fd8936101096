"""The `clarify` command of a wheel, which becomes the real one."""
import os
import signal
import sys

from . import files


def main() -> None:
    # Python ignores these two, and the user's program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(files.COMMAND, ["clarify", *sys.argv[1:]])


if __name__ == "__main__":
    main()
