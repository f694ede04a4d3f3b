import pytest

from tests.support.sound import models as sound_models  # noqa: F401
from tests.support.video import all_models, use_models


@pytest.fixture
def models(sound_models, monkeypatch, tmp_path_factory):  # noqa: F811
    use_models(monkeypatch)
    monkeypatch.setenv("HSDAEMON_MODELS", str(all_models(tmp_path_factory.mktemp("all") / "m")))
