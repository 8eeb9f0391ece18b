"""Times Differ beside its peers. `python -m benchmarks --help` lists the suites."""
