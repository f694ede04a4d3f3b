"""Every model that can be fetched, and which of them a configuration needs. Light to import."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from hsdaemon.config.file import Config
from hsdaemon.config.source import SignalConfig, Source
from hsdaemon.models.store import Download, Model, ModelError
from hsdaemon.perceivers.video.downloads import BODY, FACE
from hsdaemon.signals import Kind

_WHISPER = "openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb"
_MINILM = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
_WHISPER_WEIGHTS = Download(
    "model.safetensors",
    "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
    _WHISPER,
)
_SOUND_LIBRARIES = ("av", "faster_whisper", "librosa", "onnxruntime")


def _build_voice(downloads: Mapping[str, Path], folder: Path) -> None:
    from hsdaemon.models.whisper_graph import write_encoder

    write_encoder(downloads["model.safetensors"], folder / VOICE.files[0])


def _build_transcriber(downloads: Mapping[str, Path], folder: Path) -> None:
    from hsdaemon.models.whisper_conversion import write_transcriber

    write_transcriber(downloads, (folder / TRANSCRIBER.files[0]).parent)


def _build_words(downloads: Mapping[str, Path], folder: Path) -> None:
    from hsdaemon.models.minilm_graph import write_text_encoder

    write_text_encoder(downloads, *(folder / name for name in WORDS.files))


VOICE = Model(
    "voice", "audio", _SOUND_LIBRARIES, (_WHISPER_WEIGHTS,), ("voice-encoder-1.onnx",), _build_voice
)
TRANSCRIBER = Model(
    "transcriber",
    "audio",
    _SOUND_LIBRARIES,
    (
        _WHISPER_WEIGHTS,
        Download(
            "tokenizer.json",
            "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
            _WHISPER,
        ),
        Download(
            "generation_config.json",
            "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
            _WHISPER,
        ),
    ),
    tuple(
        f"transcriber-1/{name}"
        for name in ("tokenizer.json", "config.json", "vocabulary.json", "model.bin")
    ),
    _build_transcriber,
)
WORDS = Model(
    "words",
    "audio",
    _SOUND_LIBRARIES,
    (
        Download(
            "onnx/model_quantized.onnx",
            "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
            _MINILM,
        ),
        Download(
            "tokenizer.json",
            "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            _MINILM,
        ),
    ),
    ("words-encoder-1.onnx", "words-tokenizer-1.json"),
    _build_words,
)
SOUND_SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".wma", ".aif", ".aiff"),
    *(".caf", ".amr", ".3gp", ".mka", ".w64", ".au"),
)
VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mts")
MODELS = {model.name: model for model in (VOICE, TRANSCRIBER, WORDS, FACE, BODY)}


def sound_signals(source: Source) -> list[SignalConfig]:
    """List the sound that a source is to be heard by. A microphone need not declare its own."""
    if source.signals is None and source.driver == "microphone":
        return [SignalConfig(kind=Kind.AUDIO)]
    return [signal for signal in source.signals or () if signal.kind == Kind.AUDIO]


def sound_models(config: Config) -> list[Model]:
    """List the models that any sound needs."""
    return [VOICE, TRANSCRIBER, WORDS] if config.speech.words else [VOICE]


def is_watched(source: Source) -> bool:
    """Tell whether a source's pictures are to be read. A camera need not declare its own."""
    return source.driver in ("camera", "screen") and source.signals != []


def picture_models(config: Config) -> list[Model]:
    """List the models that any pictures need."""
    return [FACE, BODY] if config.video.posture else [FACE]


def needed_models(config: Config) -> list[Model]:
    """List the models that a configuration's sources need."""
    models = sound_models(config) if any(map(sound_signals, config.source)) else []
    models += [WORDS] * (config.trend.needs_encoder and WORDS not in models)
    return models + (picture_models(config) if any(map(is_watched, config.source)) else [])


def file_models(paths: Iterable[Path], config: Config) -> list[Model]:
    """List the models that analysing some files may need."""
    suffixes = {path.suffix.lower() for path in paths if path.is_file()}
    models = picture_models(config) if suffixes & {*VIDEO_SUFFIXES} else []
    models += sound_models(config) if suffixes & {*SOUND_SUFFIXES, *VIDEO_SUFFIXES} else []
    return models + [WORDS] * (config.trend.needs_encoder and WORDS not in models)


def lacking_models(config: Config) -> list[str]:
    """Say, for each needed model that cannot run, what is missing and how to get it."""
    problems = []
    for model in needed_models(config):
        try:
            model.paths()
        except ModelError as error:
            problems.append(str(error))
    return problems
