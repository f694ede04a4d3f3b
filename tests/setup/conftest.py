import pytest

from tests.support.bluez import private_bus


@pytest.fixture(autouse=True)
def _own_machine(tmp_path, monkeypatch):
    """Keep away from the real Bluetooth adapter, and from anyone else's emulators."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    with private_bus():
        yield
