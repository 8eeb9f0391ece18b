import pytest

from tests.service.scenes import install_handlers
from tests.support.site import Site


@pytest.fixture
def new_site(tmp_path):
    made = []

    def make(name="site", **settings):
        made.append(install_handlers(Site(tmp_path / name, **settings)))
        return made[-1]

    yield make
    for site in made:
        site.close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def shared_site(new_site, postgres):
    """A site that several servers can serve."""
    return new_site(state=postgres.new_database(), heartbeat_timeout="3s")
