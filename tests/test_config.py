from pathlib import Path

import pytest

from hsdaemon.config.file import load_config
from hsdaemon.errors import ConfigError
from tests.support.daemon import hsdaemon, lsl_source

SOURCE = lsl_source("Größe")


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[1] / "config").glob("*.toml")))
def test_the_examples_load(path):
    assert load_config(path).source


def test_a_file_saved_by_windows_reads_the_same(tmp_path):
    (tmp_path / "c.toml").write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    assert load_config(tmp_path / "c.toml").source[0].device.stream == "Größe"


def test_relative_paths_start_at_the_file(tmp_path):
    (tmp_path / "c.toml").write_text('[zmq]\npublish = "ipc://out.sock"')
    assert load_config(tmp_path / "c.toml").zmq.publish == f"ipc://{tmp_path}/out.sock"
    assert load_config(tmp_path / "c.toml").recording.directory == tmp_path / "recordings"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rate = 5", "rate: there is no such key here; is it rate_hz?"),
        ("rate_hz = 0", "rate_hz: it should be greater than or equal to 0.1, not 0"),
        ("rate_hz = nan", "rate_hz"),
        ("rate_hz = 2,5", "line 1"),
        ('[source]\ndriver = "lsl"', "two pairs of brackets"),
        ('[[source]]\ndriver = "lls"', "no driver 'lls'; the drivers are"),
        ('[[source]]\ndriver = "lsl"', "say which stream"),
        (
            SOURCE + SOURCE + 'straem = "x"',
            "source 2, straem: there is no such key here; is it stream?",
        ),
        (lsl_source("s", "p1/x"), "'p1/x' should be up to 40 letters"),
        (SOURCE + 'signals = [{ kind = "ekg" }]', "'ecg', 'ppg'"),
        (SOURCE + 'signals = [{ kind = "eda", unit = "mV" }]', "'mV' is no unit of eda"),
        (SOURCE + 'signals = [{ kind = "eda", column = -1 }]', "signals 1, column"),
        ('[zmq]\npublish = "tcp://0.0.0.0:5570"', "other machines"),
        ('[zmq]\npublish = "5570"', "should look like tcp://127.0.0.1:5570"),
        ('[zmq]\ncontrol = "tcp://0.0.0.0:5571"', "other machines"),
        ('[recording]\ndirectory = "C:\\temp"', "single quotes"),
        ('[recording]\nremote_hosts = ["stim-pc"]', "remote_hosts 1"),
        ("#" * 2_000_000, "larger than"),
    ],
    ids=range(18),
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    (tmp_path / "lab.toml").write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError, match=r"lab\.toml") as error:
        load_config(tmp_path / "lab.toml")
    assert message in str(error.value)


@pytest.mark.parametrize(
    "arguments",
    [
        ["run"],
        ["run", "-c", "absent.toml"],
        ["web", "-c", "absent.toml"],
        ["run", "--replay", "."],
        ["run", "--lsl"],
        ["run", "--replay", "a.xdf", "--speed", "nan"],
        ["participant"],
        ["analyze", "a", "--out", "o", "--rate", "0"],
    ],
)
def test_a_mistake_on_the_command_line_gives_one_line(arguments, tmp_path):
    done = hsdaemon(*arguments, cwd=tmp_path)
    assert done.returncode == (78 if "absent.toml" in arguments else 1)
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "key",
    ['fusion.method = "fuzzy"\nfusion.rules', "models.file", "trend.model", "trend.lexicon"],
)
def test_a_home_folder_without_its_slash_is_a_file_that_is_missing(tmp_path, key):
    (tmp_path / "lab.toml").write_text(f'{key} = "~studies/own"')
    with pytest.raises(ConfigError, match="~studies/own"):
        load_config(tmp_path / "lab.toml")
