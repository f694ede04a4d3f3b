"""``hsdaemon models``."""

from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile

models = typer.Typer(
    help="Fetch the models that are too large to ship, and print the lexicon.", no_args_is_help=True
)


@models.command()
def fetch(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="By default, all.")
    ] = None,
    config: ConfigFile = None,
    again: Annotated[bool, typer.Option("--again", help="Replace those that are there.")] = False,
) -> None:
    """Download models from their makers, check them and build them.

    With a configuration, only those that it needs. HSDAEMON_MODELS names the folder.
    """
    from hsdaemon.config.file import load_config
    from hsdaemon.models import store
    from hsdaemon.perceivers.catalogue import MODELS, needed_models

    if unknown := [name for name in names or () if name not in MODELS]:
        known = ", ".join(MODELS)
        raise store.ModelError(f"there is no model {unknown[0]!r}; the models are {known}")
    wanted = [MODELS[name] for name in names or (() if config else MODELS)]
    wanted += [model for model in needed_models(load_config(config)) if model not in wanted]
    store.fetch(wanted, typer.echo, again=again)
    listed = ", ".join(model.name for model in wanted)
    typer.echo(f"Ready in {store.models_folder()}: {listed}" if wanted else "No model is needed")


@models.command()
def lexicon() -> None:
    """Print the lexicon of cues, to read or to start your own from."""
    from hsdaemon.config.lexicon import SHIPPED_LEXICON

    typer.echo(SHIPPED_LEXICON.read_text(encoding="utf-8"), nl=False)


@models.command("list")
def list_models() -> None:
    """Show which models are fetched, and where."""
    from hsdaemon.models.store import models_folder
    from hsdaemon.perceivers.catalogue import MODELS

    typer.echo(models_folder())
    for name, model in MODELS.items():
        typer.echo(f"  {name:<12} {'fetched' if model.is_fetched else 'not fetched'}")
