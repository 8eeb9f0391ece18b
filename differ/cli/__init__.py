"""The `differ` command: a thin front on `differ.operations`."""

import gc
import io
import sys

from differ.cli.allocators import use_one_pool


def main() -> None:
    # Collecting while modules load, and again as the interpreter exits, finds nothing and takes a fifth of a
    # command's time. The collector is turned on again once the command's module has loaded.
    gc.disable()
    use_one_pool()
    # A thread that has a database's answer would otherwise wait 5 ms for its turn, with the database idle.
    sys.setswitchinterval(0.0005)
    from differ.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # Standard error does this already: a character that the terminal's encoding lacks is shown as an escape.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="differ")
    finally:
        gc.freeze()
