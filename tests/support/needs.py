"""What happens to a test whose server is not installed."""

import os
from contextlib import contextmanager

import pytest

from tests.support.servers import MissingProgram


@contextmanager
def installed():
    """Skip the test if a program is missing, or fail it under CI=true."""
    try:
        yield
    except MissingProgram as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))
