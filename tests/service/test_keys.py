import stat
import time
import tomllib

import pytest
import zmq

from hsdaemon.client import Control, Rooms, SocketError, Subscriber, read_status
from hsdaemon.client.sockets import request_socket
from hsdaemon.config.file import load_config
from hsdaemon.errors import ConfigError
from hsdaemon.setup.keys import make_keys
from hsdaemon.wire import Key
from tests.support.daemon import COMMAND, Daemon, hsdaemon, lsl_source, running
from tests.support.ports import free_port


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A daemon that listens on every interface."""
    folder, port = tmp_path_factory.mktemp("lab"), free_port()
    hsdaemon("keys", "laptop", cwd=folder).check_returncode()
    sockets = f'publish = "tcp://*:{port}"\ncontrol = "tcp://*:{free_port()}"\nkeys = "keys"'
    (folder / "lab.toml").write_text(f"{lsl_source('Absent')}[zmq]\n{sockets}")
    with (
        (folder / "log").open("w") as log,
        running([*COMMAND, "run", "-c", folder / "lab.toml"], stderr=log) as process,
    ):
        read_status(load_config(folder / "lab.toml").zmq.address, timeout_s=120)
        yield folder, f"tcp://127.0.0.1:{port}"
    assert process.returncode == 0


def test_a_client_with_a_key_listens_and_commands(lab, monkeypatch):
    folder, address = lab
    address += f"?key={folder}/keys/laptop.key"
    with Subscriber(address) as estimates, Control(address) as control:
        assert estimates.receive(30).person == "p1"
        assert control.mark("from afar").t
    assert "'Absent'" in hsdaemon("status", "-c", folder / "lab.toml").stdout
    monkeypatch.setenv("HSDAEMON_ADDRESS", address)
    assert "'Absent'" in hsdaemon("status").stdout


def test_plain_pyzmq_needs_three_options(lab):
    folder, address = lab
    key = tomllib.loads((folder / "keys/laptop.key").read_text())
    with zmq.Context.instance().socket(zmq.SUB) as socket:
        socket.curve_serverkey = key["daemon"].encode()
        socket.curve_publickey = key["public"].encode()
        socket.curve_secretkey = key["secret"].encode()
        socket.subscribe("emotion/")
        socket.connect(address)
        assert socket.poll(30_000)


def test_only_known_keys_are_let_in_and_changes_count_at_once(lab):
    folder, address = lab
    list(make_keys(folder / "keys", ["guest"]))
    guest = f"{address}?key={folder}/keys/guest.key"
    control = read_status(guest, timeout_s=30)["control"]
    (folder / "keys/guest.pub").unlink()
    for stranger in (address, guest):
        with pytest.raises(SocketError, match="no daemon answers"):
            read_status(stranger, timeout_s=1.5)
    with pytest.raises(SocketError, match="cannot open"):
        request_socket(guest, control)
    assert Key.read(folder / "keys/guest.key").public in (folder / "log").read_text()


def test_one_client_follows_several_daemons_though_one_is_away(lab, tmp_path):
    folder, address = lab
    with Daemon(tmp_path, lsl_source("Absent", "ann")) as other:
        addresses = {
            "away": f"tcp://127.0.0.1:{free_port()}",
            "lab": f"{address}?key={folder}/keys/laptop.key",
            "booth": other.address,
        }
        heard, deadline = set(), time.monotonic() + 60
        with Rooms(addresses) as rooms:
            for room, estimate in rooms:
                heard.add((room, estimate.person))
                if len(heard) == 2 or time.monotonic() > deadline:
                    break
            assert rooms["booth"].latest().person == "ann"
    assert heard == {("lab", "p1"), ("booth", "ann")}


def test_keys_are_private_and_never_replaced(tmp_path):
    list(make_keys(tmp_path / "k", ["a"]))
    made = {path: path.read_text() for path in (tmp_path / "k").iterdir()}
    assert not any(path.stat().st_mode & stat.S_IRWXO for path in [*made, tmp_path / "k"])
    for name, reason in [("a", "has a key"), ("../b", "letters"), ("daemon", "letters")]:
        with pytest.raises(ConfigError, match=reason):
            list(make_keys(tmp_path / "k", [name]))
    assert made == {path: path.read_text() for path in (tmp_path / "k").iterdir()}


def test_mistakes_with_keys_are_named(tmp_path):
    list(make_keys(tmp_path, ["a"]))
    (tmp_path / "cut.key").write_text((tmp_path / "a.key").read_text()[:-5] + '"')
    for ending, reason in [
        ("", "a key is needed"),
        (f"?key={tmp_path}/none.key", "cannot read the key"),
        (f"?key={tmp_path}/a.pub", "is no key"),
        (f"?key={tmp_path}/cut.key", "is no key"),
    ]:
        with pytest.raises(SocketError, match=reason):
            Subscriber(f"tcp://0.0.0.0:{free_port()}{ending}")
    (tmp_path / "c.toml").write_text('[zmq]\npublish = "tcp://*:5570"\nkeys = "absent"')
    with pytest.raises(ConfigError, match=r"zmq, keys: cannot read the key .*directory$"):
        load_config(tmp_path / "c.toml")
