import pytest
from playwright.sync_api import sync_playwright

from tests.support.needs import installed
from tests.support.servers import program
from tests.web.dashboard import Dashboard, furnished


@pytest.fixture(scope="module")
def browser():
    """For one module only, since Playwright keeps an event loop running while it is open."""
    with installed():
        chromium = program("chromium", "chromium")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """A site that many tests share. They leave its jobs, holds and runs as they find them."""
    site = furnished(tmp_path_factory.mktemp("full") / "site")
    yield site
    site.close()


@pytest.fixture
def new_dashboard(tmp_path):
    made = []

    def make(name="site", **options):
        made.append(Dashboard(tmp_path / name, **options))
        return made[-1]

    yield make
    for site in made:
        site.close()
