"""The error that drivers raise."""


class DriverError(Exception):
    """A device cannot be used. The message tells its operator why."""
