from tests.support.jobs import smtp, web  # noqa: F401
from tests.support.site import site  # noqa: F401
