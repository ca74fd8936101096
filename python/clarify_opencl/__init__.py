"""Clarify, an OpenCL platform that says what is wrong. This package holds its command, its driver, and what connects
them to pytest and to notebooks."""
from typing import Any


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext clarify_opencl` adds the magic `%clarify`."""
    from . import notebook
    shell.register_magic_function(notebook.clarify)
