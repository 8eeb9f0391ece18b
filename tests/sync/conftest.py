import pytest

from tests.sync.college import College

pytest.register_assert_rewrite("tests.sync.real_term")


@pytest.fixture
def college(site, new_database):
    return College(site, new_database("sqlite"), new_database("sqlite"))
