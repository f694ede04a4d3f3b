"""``hsdaemon install`` under a root folder of its own. test_systemd.py runs what it installs."""

import stat
import sys
from pathlib import Path

import pytest

from hsdaemon.config.file import load_config
from hsdaemon.errors import ConfigError
from hsdaemon.models.store import ModelError
from hsdaemon.setup.installation import Installation
from hsdaemon.setup.keys import make_keys
from hsdaemon.setup.places import SHIPPED, Places
from hsdaemon.setup.steps import take_steps
from tests.support.daemon import hsdaemon, lsl_source

SOURCE = lsl_source("Strap")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


@pytest.fixture
def install(tmp_path, root):
    def install(settings=SOURCE, room=None):
        (tmp_path / "lab.toml").write_text(settings)
        places = Places.of(room=room, is_user=False)
        roundabout = tmp_path / ".." / tmp_path.name / "lab.toml"  # As from a folder beside it.
        plan = Installation(places, roundabout, root=root, with_web=False)
        take_steps(plan.steps)
        return plan

    return install


def test_it_says_what_it_will_do_and_does_only_that(tmp_path, root):
    (tmp_path / "lab.toml").write_text(SOURCE)
    command = "install", "-c", tmp_path / "lab.toml", "--root", root
    declined = hsdaemon(*command, input="n\n")
    assert (declined.returncode, root.exists()) == (1, False)
    done = hsdaemon(*command, input="y\n")
    assert done.returncode == 0, done.stderr
    plan = declined.stdout.partition("Go ahead?")[0]
    assert done.stdout.startswith(plan)
    made = [path for path in root.rglob("*") if path.is_symlink() or path.is_file()]
    assert all(f" {path}" in plan for path in made)
    assert {"70-hsdaemon.rules", "hsdaemon.conf", "hsdaemon.toml"} < {path.name for path in made}
    units = root / "etc/systemd/system"
    assert (units / "hsdaemon.service").read_text() == (SHIPPED / "hsdaemon.service").read_text()
    assert sys.executable in (units / "hsdaemon@.service.d/10-program.conf").read_text()


def test_a_second_time_only_changes_are_made_and_the_old_file_is_kept(install, root):
    install()
    assert install().steps == []
    assert len(install(lsl_source("Belt")).steps) == 1
    assert (root / "etc/hsdaemon/hsdaemon.toml.old").read_text() == SOURCE


def test_what_the_configuration_names_goes_with_it_and_stays_private(install, tmp_path, root):
    list(make_keys(tmp_path / "keys", ["laptop"]))
    install(f'{SOURCE}[zmq]\nkeys = "keys"\n[outputs.websocket]\ntoken_file = "token"')
    folder = root / "etc/hsdaemon"
    assert load_config(folder / "hsdaemon.toml").zmq.keys == folder / "keys"
    assert sorted(path.name for path in (folder / "keys").iterdir()) == ["daemon.key", "laptop.pub"]
    secrets = [folder, *(folder / name for name in ("hsdaemon.toml", "keys/daemon.key", "token"))]
    assert not any(path.stat().st_mode & stat.S_IRWXO for path in secrets)
    assert (folder / "recordings").readlink() == Path("/var/lib/hsdaemon/recordings")


@pytest.mark.parametrize(
    ("settings", "room", "words"),
    [
        (SOURCE, "b", "publishes at tcp://127.0.0.1:5570 too"),
        (SOURCE, "../b", "name a room with"),
        ("rate_hz = 5", None, r"no \[\[source\]\]"),
        (f'{SOURCE}[recording]\ndirectory = "~/data"', None, "another home"),
        (f'{SOURCE}[recording]\ndirectory = "."', None, "a folder of their own"),
        (f'{SOURCE}[recording]\ndirectory = "../data"', None, "will be moved"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_changed(install, root, settings, room, words):
    install()
    before = sorted(root.rglob("*"))
    with pytest.raises(ConfigError, match=words):
        install(settings, room)
    assert sorted(root.rglob("*")) == before


def test_a_camera_is_refused_by_a_python_that_lacks_its_extra(install, root, monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    with pytest.raises(ModelError, match=r"needs the video extra.*Python 3\.14"):
        install('[[source]]\ndriver = "camera"')
    assert not root.exists()


@pytest.mark.parametrize("name", ["hsdaemon", "hsdaemon-web"])
def test_a_template_differs_from_its_unit_only_in_its_names(name):
    template = (SHIPPED / f"{name}@.service").read_text()
    for part in (" in room %i", "/rooms/%i", "@%i"):
        template = template.replace(part, "")
    assert template == (SHIPPED / f"{name}.service").read_text()
