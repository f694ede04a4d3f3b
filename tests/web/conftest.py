import pytest

from tests.support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium(1280, 1000) as page:
        yield page
