"""What Differ's commands are timed beside: scripts that start, connect, do one thing and exit.

    python -m benchmarks.peers.tree.commands sync SOURCE TARGET FOLDER
    python -m benchmarks.peers.tree.commands diff SOURCE TARGET FOLDER
    python -m benchmarks.peers.tree.commands explain SOURCE TARGET TERM,CRN

Each imports only what it uses, since starting is part of what is timed.
"""

import sys
from pathlib import Path

from benchmarks.workloads.tables import TABLES


def sync(source: str, target: str, folder: str) -> None:
    from benchmarks.peers.tree.duck import DuckSync

    DuckSync(source, target, {}, Path(folder)).sync()


def diff(source: str, target: str, folder: str) -> None:
    from benchmarks.peers.tree.duck import DuckSync

    DuckSync(source, target, {}, Path(folder)).diff(Path(folder))


def explain(source: str, target: str, key: str) -> None:
    """Print one section's rows on both sides, and mark those that the other side lacks."""
    import psycopg

    with psycopg.connect(source) as sis, psycopg.connect(target) as scheduling:
        for table in TABLES:
            given, stored = (
                side.execute(f"select * from ({query}) q where term = %s and crn = %s", key.split(",")).fetchall()
                for side, query in ((sis, table.source_as_text), (scheduling, table.target_as_text))
            )
            for side, rows, others in (("source", given, stored), ("target", stored, given)):
                for row in rows:
                    print(" " if row in others else "*", side, table.name, *row)


if __name__ == "__main__":
    {"sync": sync, "diff": diff, "explain": explain}[sys.argv[1]](*sys.argv[2:])
