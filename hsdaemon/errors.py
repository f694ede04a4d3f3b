"""The errors that a user can mend. The command line prints them without a traceback."""


class HsdaemonError(Exception):
    """The base of them all."""


class ConfigError(HsdaemonError):
    """The configuration cannot be read, or holds a mistake."""


class SignalError(HsdaemonError):
    """It is not clear which signals a stream holds, or they cannot be used."""


class RecordingError(HsdaemonError):
    """A recording cannot be read, or its results cannot be written."""


class CommandError(HsdaemonError):
    """The daemon refuses a command."""


class SocketError(HsdaemonError):
    """An address cannot be used, or no daemon answers there."""
