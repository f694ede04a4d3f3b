"""The models that are too large to ship: where they are kept, and fetching them."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from platformdirs import user_data_path

from hsdaemon.errors import HsdaemonError
from hsdrivers.errors import needs_extra

FOLDER_VARIABLE = "HSDAEMON_MODELS"


class ModelError(HsdaemonError):
    """A model, or a library that runs it, is missing or cannot be had."""


class Download(NamedTuple):
    """One file as its maker publishes it."""

    name: str
    sha256: str
    origin: str
    """An address, or a repository on Hugging Face as ``owner/name@commit``."""


class Model(NamedTuple):
    """Some downloads, and the files in the folder that come of them."""

    name: str
    extra: str
    """The extra of the package that brings its libraries."""
    libraries: tuple[str, ...]
    downloads: tuple[Download, ...]
    files: tuple[str, ...]
    """A built file's name holds a number that rises whenever it is built another way."""
    build: Callable[[Mapping[str, Path], Path], None] | None = None
    """Takes the downloads by name and writes the files into a folder. By default, it copies."""

    @property
    def is_fetched(self) -> bool:
        """Tell whether all its files are in the folder."""
        return all(os.path.isfile(models_folder() / name) for name in self.files)  # noqa: PTH113

    @property
    def has_libraries(self) -> bool:
        """Tell whether its extra is installed."""
        return all(map(find_spec, self.libraries))

    def paths(self) -> list[Path]:
        """Give its files in order, or say how to get them."""
        self.check_libraries()
        if not self.is_fetched:
            raise ModelError(
                f"the {self.name} model is not in {models_folder()}. Run `hsdaemon models fetch "
                f"{self.name}`, or name the folder that has it in {FOLDER_VARIABLE}"
            )
        return [models_folder() / name for name in self.files]

    def check_libraries(self) -> None:
        """Name the extra to install, if it is missing."""
        if not self.has_libraries:
            raise ModelError(f"the {self.name} model {needs_extra(self.extra)}")


def models_folder() -> Path:
    """Give the folder that holds the fetched models."""
    return Path(os.environ.get(FOLDER_VARIABLE) or user_data_path("hsdaemon") / "models")


def fetch(
    models: Iterable[Model], announce: Callable[[str], object], *, again: bool = False
) -> None:
    """Download, check and build those that are lacking. A file appears whole or not at all."""
    folder = models_folder()
    for model in models:
        model.check_libraries()
        if model.is_fetched and not again:
            continue
        announce(f"Fetching the {model.name} model into {folder}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder, prefix=".") as name:
                _fetch_one(model, Path(name), folder)
        except OSError as error:
            raise ModelError(
                f"cannot write to {folder}: {error.strerror}. Name another in {FOLDER_VARIABLE}"
            ) from None


def _fetch_one(model: Model, scratch: Path, folder: Path) -> None:
    downloaded = {}
    for download in model.downloads:
        try:
            path = downloaded[download.name] = _download(download, scratch / "downloads")
        except Exception as error:  # noqa: BLE001 (the clients' errors have no common base)
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"cannot download {download.name} from {download.origin}: {reason}\n"
                f"Run `hsdaemon models fetch {model.name}` on a machine with a network, copy its "
                f"folder here, and name that in {FOLDER_VARIABLE}"
            ) from None
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != download.sha256:
                path.resolve().unlink()  # Or the hub's cache would offer it again.
                raise ModelError(
                    f"{download.name} from {download.origin} does not have the expected hash, "
                    "so it was discarded; try again"
                )
    if model.build:
        model.build(downloaded, scratch)
    for name in model.files:
        if not model.build:
            shutil.copyfile(downloaded[name], scratch / name)
        (folder / name).parent.mkdir(exist_ok=True)
        (scratch / name).replace(folder / name)


def _download(download: Download, scratch: Path) -> Path:
    if "://" in download.origin:
        import pooch

        pooch.get_logger().disabled = True
        return Path(pooch.retrieve(download.origin, None, download.name, scratch, progressbar=True))
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    repository, commit = download.origin.split("@")
    return Path(hf_hub_download(repository, download.name, revision=commit, token=False))
