import compileall
import os
import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.data import DATA


def pytest_configure(config):
    """Keep LSL on loopback, and apart from any other run, here and in every subprocess."""
    folder = TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    settings = (Path(__file__).parent / "support" / "lsl_api.cfg").read_text()
    path = Path(folder.name, "lsl_api.cfg")
    path.write_text(f"{settings}SessionID = {secrets.token_hex(8)}\n")
    os.environ["LSLAPICFG"] = str(path)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile once, before any worker starts, so that no test's deadline pays for it."""
    if not hasattr(session.config, "workerinput"):
        from hsdaemon.engine.warm_up import warm_up

        for package in ("hsdaemon", "drivers"):
            compileall.compile_dir(session.config.rootpath / package, quiet=1)
        warm_up()


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("CI"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public recordings are absent; HSDAEMON_DATA names their folder")
    return DATA
