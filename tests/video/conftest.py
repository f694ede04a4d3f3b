import pytest

from tests.support.video import use_models


@pytest.fixture
def models(monkeypatch):
    use_models(monkeypatch)
