"""Counts in messages."""


def counted(count: int, noun: str) -> str:
    """Give "1 gap" or "2 gaps"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
