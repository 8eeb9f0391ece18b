"""Keeps the process's memory near what it is using.

By default each thread allocates from a pool of its own, and freed memory lingers there. An import works in several
threads on parts that it soon drops, so that would add half as much again to its peak.
"""

import ctypes
import os
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
# Left to itself, glibc raises the two thresholds to the size of the largest buffer that has been freed.
_GLIBC = {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: 1 << 20, _M_TRIM_THRESHOLD: 4 << 20}


def use_one_pool() -> None:
    """Call this before Polars is imported, and before any thread starts."""
    # Polars has an allocator of its own.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:20,muzzy_decay_ms:0,tcache_max:1024")
    # A part is too small to gain from more threads, and each step would wait to wake them.
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    # NumPy would start a thread on every core for linear algebra, which Differ never does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with suppress(AttributeError, OSError, TypeError):  # Only glibc has this.
        for option, value in _GLIBC.items():
            ctypes.CDLL(None).mallopt(option, value)
