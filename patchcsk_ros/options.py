"""Frozen dataclasses whose fields state their default, meaning and range once.

The node's parameter declarations, the launch arguments and the file reader derive from these.
"""

from __future__ import annotations

import dataclasses
import difflib
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

OptionsT = TypeVar("OptionsT", bound="Options")

UNSET = (None, "", "unset")
# Short names are too easily another node's own, as `model` is beside `mode`.
_MISSPELT_LIKENESS, _MISSPELT_LETTERS = 0.9, 8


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


def optional_flag(meaning: str) -> Any:
    """None while it is unset."""
    accepts = 'true, false or "" for unset'
    return option(None, meaning, accepts, lambda value: None if value in UNSET else to_flag(value))


def text(default: str, meaning: str) -> Any:
    """Text. A whole number counts as its digits, since YAML reads a class id of 0 as a number."""

    def convert(value: object) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ExplainedError("put it in quotes")
        return str(value)

    return option(default, meaning, "text", convert)


def to_flag(value: object) -> bool:
    return bool(("false", "true").index(str(value).lower()))


def _is_misspelling(name: str, ours: str) -> bool:
    if len(ours) < _MISSPELT_LETTERS or abs(len(name) - len(ours)) > 1:
        return name == ours
    return difflib.SequenceMatcher(None, name, ours).ratio() >= _MISSPELT_LIKENESS


@dataclass(frozen=True)
class Options:
    """Checks and converts every field on construction."""

    def __post_init__(self) -> None:
        for name, rule in self.rules().items():
            object.__setattr__(self, name, rule.apply(name, getattr(self, name)))

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return {field.name: field.metadata["rule"] for field in dataclasses.fields(cls)}

    def check_unchanged(self, earlier: Options, names: Iterable[str]) -> None:
        for name in names:
            if getattr(self, name) != getattr(earlier, name):
                raise ValueError(f"{name} is fixed at start-up")

    def changed(
        self: OptionsT, values: Mapping[str, Any], warn: Callable[[str], object] | None = None
    ) -> OptionsT:
        """A copy with `values` set. Raises ValueError for a bad value or an unknown name.

        With `warn`, a name is only reported unless it is almost surely a slip for one of ours:
        other nodes may share the file that it came from.
        """
        rules = self.rules()
        lowered = {name.lower(): name for name in rules}
        for name in values:
            if name not in rules:
                (nearest,) = difflib.get_close_matches(name.lower(), lowered, 1, 0)
                message = f"unknown parameter '{name}'; the nearest is '{lowered[nearest]}'"
                if not warn or _is_misspelling(name.lower(), nearest):
                    raise ValueError(message)
                warn(message)
        return dataclasses.replace(self, **{k: v for k, v in values.items() if k in rules})
