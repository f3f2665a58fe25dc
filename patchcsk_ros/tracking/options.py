"""Frozen dataclasses whose fields state their default, meaning and range once.

The node's parameter declarations, the launch arguments and the file reader derive from these.
"""

from __future__ import annotations

import dataclasses
import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

OptionsT = TypeVar("OptionsT", bound="Options")

_MISSPELT = 0.65


@dataclass(frozen=True)
class Rule:
    """What an option means and accepts. `convert` raises ValueError or TypeError to refuse."""

    meaning: str
    accepts: str
    convert: Callable[[Any], Any]
    limits: tuple[float, float] | None = None

    def apply(self, name: str, value: object) -> Any:
        try:
            return self.convert(value)
        except (TypeError, ValueError, OverflowError) as error:
            reason = f": {error}" if isinstance(error, ExplainedError) else ""
            raise ValueError(f"{name} must be {self.accepts}, not {value!r}{reason}") from None


class ExplainedError(ValueError):
    """A refusal whose text adds something to the rule's own."""


def option(default: object, meaning: str, accepts: str, convert: Callable[[Any], Any]) -> Any:
    return dataclasses.field(default=default, metadata={"rule": Rule(meaning, accepts, convert)})


def number(default: float, meaning: str, low: float, high: float) -> Any:
    """A whole number if `default` is an int. Text such as "0.5" counts as its number."""
    whole = isinstance(default, int)

    def convert(value: Any) -> float:
        amount = float(value)
        if isinstance(value, bool) or not low <= amount <= high or (whole and amount % 1):
            raise ValueError
        return math.floor(amount) if whole else amount

    kind = "a whole number" if whole else "a number"
    rule = Rule(meaning, f"{kind} from {low:g} to {high:g}", convert, (low, high))
    return dataclasses.field(default=default, metadata={"rule": rule})


def choice(meaning: str, *names: str) -> Any:
    """One of `names`; the first is the default."""
    return option(names[0], meaning, "one of " + ", ".join(names), lambda v: names[names.index(v)])


def flag(default: bool, meaning: str) -> Any:
    return option(default, meaning, "true or false", to_flag)


def text(default: str, meaning: str) -> Any:
    """Text. A whole number counts as its digits, since YAML reads a class id of 0 as a number."""

    def convert(value: object) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ExplainedError("put it in quotes")
        return str(value)

    return option(default, meaning, "text", convert)


def to_flag(value: object) -> bool:
    return bool(("false", "true").index(str(value).lower()))


@dataclass(frozen=True)
class Options:
    """Checks and converts every field on construction."""

    def __post_init__(self) -> None:
        for name, rule in self.rules().items():
            object.__setattr__(self, name, rule.apply(name, getattr(self, name)))

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return {field.name: field.metadata["rule"] for field in dataclasses.fields(cls)}

    def changed(
        self: OptionsT, values: Mapping[str, Any], warn: Callable[[str], object] | None = None
    ) -> OptionsT:
        """A copy with `values` set. Raises ValueError for a bad value or an unknown name.

        With `warn`, a name that resembles none of ours is only reported: other nodes may share
        the file that it came from.
        """
        rules = self.rules()
        lowered = {name.lower(): name for name in rules}
        for name in values:
            if name not in rules:
                (nearest,) = difflib.get_close_matches(name.lower(), lowered, 1, 0)
                message = f"unknown parameter '{name}'; the nearest is '{lowered[nearest]}'"
                if not warn or difflib.get_close_matches(name.lower(), [nearest], 1, _MISSPELT):
                    raise ValueError(message)
                warn(message)
        return dataclasses.replace(self, **{k: v for k, v in values.items() if k in rules})
