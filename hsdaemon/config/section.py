"""What all tables share: strict keys, names, and mistakes told in the writer's terms."""

from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import ErrorDetails

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]


class Section(BaseModel):
    """A table of the file. A key that it does not have is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)


def explain(problem: ErrorDetails) -> tuple[str, str]:
    """Name the place as its writer would, and say what is wrong there."""
    path = list(problem["loc"])
    path = path[: path.index("column") + 1] if "column" in path else path
    place = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in path)[2:]
    match problem["type"]:
        case "extra_forbidden" | "unexpected_keyword_argument":
            keys = {key for section in Section.__subclasses__() for key in section.model_fields}
            near = get_close_matches(str(path[-1]).lower(), (keys | {"stream"}) - {path[-1]}, 1)
            return place, "there is no such key here" + (f"; is it {near[0]}?" if near else "")
        case "value_error":
            return place, str(problem["ctx"]["error"])
        case "missing":
            return place, "this key is needed"
        case "list_type" if path == ["source"]:
            return place, "write [[source]], with two pairs of brackets"
        case "string_pattern_mismatch":
            return place, f"{problem['input']!r} should be up to 40 letters, digits, - and _"
    return place, f"{problem['msg'].replace('Input', 'it')}, not {problem['input']!r}"
