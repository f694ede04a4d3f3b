import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from hsdaemon.config.file import Config
from hsdaemon.models.store import Download, Model, ModelError, fetch
from hsdaemon.perceivers.catalogue import lacking_models
from hsdaemon.perceivers.runtime import open_graph
from tests.support.daemon import hsdaemon

WEIGHTS = b"weights" * 1000


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDAEMON_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def served(tmp_path):
    (tmp_path / "m.bin").write_bytes(WEIGHTS)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}/m.bin"
        download = Download("m.bin", hashlib.sha256(WEIGHTS).hexdigest(), address)
        yield Model("m", "audio", (), (download,), ("m.bin",))
        server.shutdown()


def test_a_model_is_fetched_once(served):
    said = []
    fetch([served, served], said.append)
    assert [path.read_bytes() for path in served.paths()] == [WEIGHTS]
    assert len(said) == 1


def test_only_what_is_built_is_kept(served, folder):
    def build(downloads, scratch):
        (scratch / "built").write_bytes(downloads["m.bin"].read_bytes()[:7])

    fetch([served._replace(files=("built",), build=build)], print)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"built": b"weights"}


def test_another_file_under_the_name_is_refused(served, folder, tmp_path):
    (tmp_path / "m.bin").write_bytes(b"other")
    with pytest.raises(ModelError, match="expected hash"):
        fetch([served], print)
    assert not list(folder.iterdir())


def test_a_failed_download_says_how_to_do_without(served, tmp_path):
    (tmp_path / "m.bin").unlink()
    with pytest.raises(ModelError, match=r"(?s)404.*HSDAEMON_MODELS"):
        fetch([served], print)


def test_a_damaged_model_says_how_to_replace_it(tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(b"damaged")
    with pytest.raises(ModelError, match="models fetch --again"):
        open_graph(path)


def test_only_sound_needs_models():
    def lacking(driver, **more):
        return lacking_models(Config.model_validate({"source": [{"driver": driver}], **more}))

    assert lacking("simulated") == []
    assert len(lacking("microphone")) == 1
    assert len(lacking("microphone", speech={"words": True})) == 3


def test_a_service_names_the_command_and_downloads_nothing(tmp_path, folder):
    (config := tmp_path / "c.toml").write_text('[[source]]\ndriver = "microphone"\n')
    done = hsdaemon("run", "-c", config)
    assert done.returncode == 78
    assert "hsdaemon models fetch voice" in done.stderr
    assert "Traceback" not in done.stderr
    assert not folder.exists()
