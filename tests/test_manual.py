"""The commands, configurations and links that the manual shows."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

from hsdaemon.cli.main import app
from hsdaemon.config.file import Config, load_config
from hsdaemon.engine.engine import Engine
from tests.support.daemon import Daemon, hsdaemon
from tests.support.files import table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    """Give the arguments of each `hsdaemon` command, but for synopses."""
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", "").splitlines():
            words = shlex.split(line, comments=True)
            if "hsdaemon" in words[:-1] and "[" not in line and "usermod" not in line:
                arguments = words[words.index("hsdaemon") + 1 :]
                yield [word for word in arguments if word != "&"]


def anchors(page):
    headings = re.findall("^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_a_visit_and_its_recording_go_as_the_two_guides_say(tmp_path):
    def run(page):
        for arguments in commands(page):
            done = hsdaemon(*arguments, cwd=tmp_path)
            assert done.returncode == 0, (arguments, done.stderr)

    with Daemon(tmp_path, blocks(ROOT / "docs/operators.md", "toml")[0]) as daemon:
        daemon.source("streaming")
        run(ROOT / "docs/operators.md")
    [recording] = tmp_path.glob("recordings/sub-07/*task-stroop*.xdf")
    recording.rename(tmp_path / "session.xdf")
    run(ROOT / "docs/engineers.md")
    values = {row["value"] for row in table(tmp_path / "results/session/events.csv")}
    assert {"incongruent", "arousal=0.6"} <= values
    assert list(tmp_path.glob("tables/session/*.csv"))


@every_page
def test_commands_have_the_options_shown(page):
    for arguments in commands(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word for word in arguments if re.match("--?[a-z]", word)} <= known


def test_usage_names_each_argument_in_capitals_and_leaves_the_dots_to_typer():
    pending = [typer.main.get_command(app)]
    for command in pending:
        pending += getattr(command, "commands", {}).values()
        for argument in (p for p in command.params if p.param_type_name == "argument"):
            assert re.fullmatch("[A-Z]+", argument.metavar or ""), command.name


@every_page
def test_configurations_load(page, tmp_path):
    for block in blocks(page, "toml"):
        if named := re.match(r"# (\S+\.toml)\n", block):
            (tmp_path / named[1]).write_text(block)
    for block in blocks(page, "toml"):
        if "model.json" in block or "trend.json" in block:
            continue  # The tests of training make these, and load them.
        if tomllib.loads(block).keys() <= Config.model_fields.keys():
            if "keys =" in block:
                hsdaemon("keys", "laptop", cwd=tmp_path).check_returncode()
            (tmp_path / "hsdaemon.toml").write_text(block)
            assert Engine(load_config(tmp_path / "hsdaemon.toml").recipe)
        else:
            assert block.startswith("# "), "a file that is no configuration should be named"


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert listed == {page.name for page in PAGES[1:]}
