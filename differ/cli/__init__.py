"""The `differ` command: a thin front on `differ.operations`."""


def main() -> None:
    from differ.cli.app import app

    app(prog_name="differ")
