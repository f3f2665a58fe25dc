"""The table of targets: their names, their places, and which one is selected."""

from __future__ import annotations

from collections.abc import Iterator

from patchcsk_ros.pipeline.track import Track

MAX_ID_LENGTH = 128


def check_id(name: str) -> None:
    """Raises ValueError for a name that a results file could not hold, or tell from another."""
    if len(name) > MAX_ID_LENGTH:
        raise ValueError(f"an id has at most {MAX_ID_LENGTH} characters")
    if name != name.strip():
        raise ValueError("an id may not begin or end with white space")


class Table:
    def __init__(self) -> None:
        self.selected: Track | None = None
        self.selections = 0  # counts every change, also to a new target with the old name
        self.is_succession = False  # the detector chose this one, in place of an earlier one
        self.has_user_chosen = False  # it outlasts that target, so that no stranger takes its place
        self.started = 0
        self._tracks: dict[str, Track] = {}
        self._count = 0
        self._taken_counts: set[str] = set()

    def __iter__(self) -> Iterator[Track]:
        return iter(list(self._tracks.values()))

    def __len__(self) -> int:
        return len(self._tracks)

    def __contains__(self, name: str) -> bool:
        return name in self._tracks

    def __getitem__(self, name: str) -> Track:
        if name not in self._tracks:
            raise ValueError("there is no such target")
        return self._tracks[name]

    def reserve(self, name: str) -> None:
        """Keeps a client's name from being counted later."""
        if name.isdecimal() and int(name) > self._count:
            self._taken_counts.add(name)

    def count(self) -> str:
        """The next counted id."""
        self._count += 1
        while str(self._count) in self._taken_counts:
            self._taken_counts.remove(str(self._count))
            self._count += 1
        return str(self._count)

    def add(self, track: Track, places: int) -> None:
        """It gets the next counted id if it has none, and another's place if none is free."""
        self.shrink_to(places - 1)
        track.id = track.id or self.count()
        self._tracks[track.id] = track
        self.started += 1

    def shrink_to(self, places: int) -> None:
        """The least recently seen go first, and the selected one last."""
        while len(self) > places:
            self.remove(min(self, key=lambda track: (track is self.selected, track.seen_at)))

    def select(self, track: Track | None, by_detector: bool = False) -> None:
        self.is_succession = by_detector and self.selections > 0
        self.selections += track is not self.selected
        self.selected = track
        if track:
            track.is_chosen = True
            self.has_user_chosen |= not by_detector

    def remove(self, track: Track) -> None:
        del self._tracks[track.id]
        if track is self.selected:
            self.select(None)
