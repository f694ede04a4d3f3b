"""The error that drivers raise, and the advice for libraries that are missing."""


class DriverError(Exception):
    """A device cannot be used. The message tells its operator why."""


def needs_extra(extra: str) -> str:
    """Finish a sentence about what lacks the audio or the video extra.

    ONNX Runtime and LiteRT have no build for Python 3.15, so neither extra installs there.
    """
    return f"needs the {extra} extra: run `pip install '.[{extra}]'` in the clone, on Python 3.14"
