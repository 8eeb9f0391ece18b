"""The sites that `differ init` starts from."""
