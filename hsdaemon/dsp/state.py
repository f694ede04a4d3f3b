"""Saving running state as plain data, and putting it back."""

from typing import Any, ClassVar

import numpy as np


class Stateful:
    """An object whose attributes are all state, apart from those named in ``unsaved``.

    An attribute is an array, another ``Stateful``, a named tuple or plain data: None, numbers,
    text, and lists and maps of these. State is restored into an object built the same way.
    """

    unsaved: ClassVar[tuple[str, ...]] = ()

    def save(self) -> dict[str, Any]:
        """Copy the state into maps, lists, numbers, text and bytes."""
        return {name: _save(part) for name, part in vars(self).items() if name not in self.unsaved}

    def restore(self, saved: dict[str, Any]) -> None:
        """Take up the state that ``save`` gave."""
        for name, value in saved.items():
            part = getattr(self, name)
            if isinstance(part, Stateful):
                part.restore(value)
            elif isinstance(part, np.ndarray):
                array = np.frombuffer(value, part.dtype).reshape(-1, *part.shape[1:])
                setattr(self, name, array.copy())
            elif isinstance(part, tuple):
                setattr(self, name, type(part)(*_save(value)))
            else:
                setattr(self, name, _save(value))


def _save(part: Any) -> Any:
    match part:
        case Stateful():
            return part.save()
        case np.ndarray():
            return part.tobytes()
        case list() | tuple():
            return [_save(item) for item in part]
        case dict():
            return {key: _save(item) for key, item in part.items()}
    return part
