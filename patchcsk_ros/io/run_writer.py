"""Writing `patchcsk track`'s CSV."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TextIO

from patchcsk_ros.io.run_csv import COLUMNS, SKIPPED
from patchcsk_ros.pipeline.frame_result import IDLE, FrameResult, Position, Target
from patchcsk_ros.pipeline.geometry.locator import MOST_WAITING_FRAMES

_MOST_HELD = 2 * MOST_WAITING_FRAMES  # with room for frames that are skipped meanwhile


class _Frame(NamedTuple):
    number: int
    stamp_ns: int
    targets: dict[str, Target]
    is_skipped: bool

    @property
    def awaits_a_position(self) -> bool:
        return any(target.bearing and not target.position for target in self.targets.values())


class RunWriter:
    """Depth may come after its frame, so rows wait until their positions are in, or `close`."""

    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(COLUMNS)
        self._held = deque[_Frame]()

    def write(self, frame: int, stamp_ns: int, result: FrameResult | None) -> None:
        targets = {target.id: target for target in result.targets} if result else {}
        self._held.append(_Frame(frame, stamp_ns, targets, is_skipped=not result))
        self.write_positions(result.positions if result else ())
        while self._held and (len(self._held) > _MOST_HELD or not self._held[0].awaits_a_position):
            self._write_rows(self._held.popleft())

    def write_positions(self, positions: Sequence[Position]) -> None:
        for position in positions:
            # Where stamps repeat, only the newest such frame can still get a position.
            for _, stamp_ns, targets, _ in reversed(self._held):
                target = targets.get(position.id)
                if stamp_ns == position.stamp_ns and target and target.bearing:
                    targets[target.id] = replace(target, position=position.point)
                    break

    def close(self) -> None:
        while self._held:
            self._write_rows(self._held.popleft())

    def _write_rows(self, frame: _Frame) -> None:
        """The selected target comes first."""
        targets = sorted(frame.targets.values(), key=lambda target: not target.is_selected)
        for cells in list(map(_cells, targets)) or [["", SKIPPED if frame.is_skipped else IDLE]]:
            row = [frame.number, frame.stamp_ns, *cells]
            self._writer.writerow(row + [""] * (len(COLUMNS) - len(row)))


def _cells(target: Target) -> list[str]:
    """From `id` on."""

    def measured(values: Sequence[float], decimals: int) -> list[str]:
        return [f"{value:.{decimals}f}" if target.is_tracking else "" for value in values]

    return [
        _as_text(target.id),
        target.state.value,
        *measured(target.box, 3),
        f"{target.score:.3f}",
        *measured(target.scale, 4),
        str(int(target.is_selected)),
        *measured([target.roll], 4),
        *(measured(target.bearing, 6) if target.bearing else [""] * 3),
        *(measured(target.position, 5) if target.position else [""] * 3),
    ]


def _as_text(name: str) -> str:
    """On one line, and no formula to a spreadsheet. Different names stay different."""
    line = "".join(c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in name)
    return f"'{line}" if line.startswith(("=", "+", "-", "@", "'")) else line
