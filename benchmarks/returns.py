"""A chosen person leaves for 10 s and returns among others: returns.py MOT_FOLDER

Each case shows a person for 2 s. For the next 10 s the video runs on and then back, with that
person painted out and their detections dropped. They return for 3 s, in frames that the tracker has
not seen them in. The sequence's own detector is slow and late. Its camera must stand still.
"""

import argparse
import itertools
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros import MultiTracker
from patchcsk_ros.evaluation import mot_bench, tables
from patchcsk_ros.evaluation.bench import in_parallel
from patchcsk_ros.evaluation.metrics import WRONG_IOU
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.io.mot import detections_by_frame, read_rows

SEEN_SECONDS, AWAY_SECONDS, BACK_SECONDS = 2, 10, 3
WALKED_SECONDS = {"near": 0.5, "elsewhere": 3}  # how far along their way they return
FOUND_IOU, ON_PERSON_IOU = 0.4, 0.3
CLEAR_SHARE, PAINTED_SHARE = 0.3, 0.7  # of a box: covered at most, and painted out at least
MARGIN = 1.2  # limbs reach beyond a true box


class Case(NamedTuple):
    """`seen`, `away` and `back` are the sequence's frames, in the order of playing."""

    folder: Path
    person: int
    way: str
    seen: list[int]
    away: list[int]
    back: list[int]


class Outcome(NamedTuple):
    """The shares are of the frames from the person's leaving on."""

    held_before: bool
    taken_back: bool
    stranger: float
    wrong: float


def people_in(folder):
    """For each frame, the true boxes by person."""
    rows = read_rows(folder / "gt/gt.txt")
    people = [{} for _ in range(max(row.frame for row in rows) + 1)]
    for row in rows:
        people[row.frame][row.id] = row.box
    return people


def is_clear(person, boxes):
    """Whoever stands lower in the picture is in front."""
    box = boxes[person]
    nearer = (other for other in boxes.values() if other.y + other.height > box.y + box.height)
    return sum(box.intersection(other).area for other in nearer) < CLEAR_SHARE * box.area


def detour(first, last, steps, length):
    """About so many frames that lead from `first` to `last` with one turn, or None if none fit."""
    for turn in ((first + last + steps + 1) // 2, (first + last - steps - 1) // 2):
        if 0 <= turn < length:
            way = 1 if turn > first else -1
            return [*range(first + way, turn, way), *range(turn, last, -way)]
    return None


def stretches(people, person, walked, rate):
    """(seen, away, back), wherever the person is in plain view before leaving and at the end."""
    present = [person in boxes for boxes in people]
    clear = [person in boxes and is_clear(person, boxes) for boxes in people]
    # In their first half second, people are still coming through a door or over an edge.
    start = present.index(True) + rate // 2
    while start < len(people):
        seen = range(start, start + SEEN_SECONDS * rate)
        returns = seen.stop + round(walked * rate)
        back = range(returns, returns + BACK_SECONDS * rate)
        away = detour(seen[-1], returns, AWAY_SECONDS * rate, len(people))
        is_whole = away and back.stop <= len(people) and all(present[start : back.stop])
        parts = clear[seen.start : seen.stop], clear[back.stop - rate : back.stop]
        if is_whole and clear[start] and all(np.mean(part) > 0.5 for part in parts):
            yield seen, away, back
            start = seen.stop
        else:
            start += 1


def cases_in(folder):
    """Also with the sequence reversed, in which those who walked off come nearer."""
    people, rate = people_in(folder), round(mot_bench.rate_of(folder))
    everyone = sorted({person for boxes in people for person in boxes})
    for step, person, way in itertools.product((1, -1), everyone, WALKED_SECONDS):
        numbers = range(len(people))[::step]
        for parts in stretches(people[::step], person, WALKED_SECONDS[way], rate):
            yield Case(folder, person, way, *([numbers[n] for n in part] for part in parts))


def window_of(box):
    x, y, width, height = box.grown(MARGIN)
    return np.s_[max(int(y), 0) : max(int(y + height), 0), max(int(x), 0) : max(int(x + width), 0)]


@lru_cache(maxsize=1)
def footage_of(folder):
    """Its frames, and the empty scene: each pixel's mean while nobody is on it."""
    frames = [still.pixels for still in mot_bench.stills_of(folder)]
    total, count = np.zeros(frames[0].shape, np.float32), np.zeros(frames[0].shape[:2], np.float32)
    for frame, boxes in zip(frames, people_in(folder), strict=False):
        is_free = np.ones(count.shape, np.uint8)
        for box in boxes.values():
            is_free[window_of(box)] = 0
        cv2.accumulate(frame, total, is_free)
        count += is_free
    empty = (total / np.maximum(count, 1)[..., None]).astype(np.uint8)
    return frames, cv2.inpaint(empty, (count == 0).astype(np.uint8), 3, cv2.INPAINT_TELEA)


def shots_of(case, score_divisor):
    """Each frame with its detections, the person's true box if they are there, and the others'."""
    (frames, empty), people = footage_of(case.folder), people_in(case.folder)
    detections = detections_by_frame(read_rows(case.folder / "det/det.txt"), score_divisor)
    for numbers in (case.seen, case.away, case.back):
        for number in numbers:
            frame, found, others = frames[number], detections.get(number, []), dict(people[number])
            true = others.pop(case.person, None)
            if true and numbers is case.away:
                frame = frame.copy()
                frame[window_of(true)] = empty[window_of(true)]
                found = [each for each in found if not is_painted_out(each.box, true)]
                true = None
            yield frame, found, true, list(others.values())


def is_painted_out(box, person):
    return box.intersection(person.grown(MARGIN)).area >= PAINTED_SHARE * box.area


def play(options, case):
    rate, shots = mot_bench.rate_of(case.folder), list(shots_of(case, options.score_divisor))
    tracker = MultiTracker(options.max_targets, target_class="*", lost_timeout=options.lost_timeout)
    detector = LateDetector(lambda index: shots[index][1], mot_bench.SLOW, mot_bench.SLOW / rate)
    tracker.select(name := tracker.add(shots[0][2]))
    is_right, is_wrong, is_stranger = np.zeros((3, len(shots)), bool)
    for index, (frame, _, true, others) in enumerate(shots):
        for found, at in detector.answers_before(round(index / rate * 1e9)):
            tracker.add_detections(found, at / 1e9)
        for target in tracker.update(frame, index / rate):
            if target.is_selected:
                iou = target.box.iou(true) if true else 0.0
                is_right[index] = target.id == name and iou > FOUND_IOU
                is_wrong[index] = iou < WRONG_IOU
                is_on_another = any(target.box.iou(other) > ON_PERSON_IOU for other in others)
                is_stranger[index] = is_wrong[index] and is_on_another
    leaves, second = len(case.seen), round(rate)
    return Outcome(
        is_right[leaves - second : leaves].mean() > 0.5,
        is_right[-second:].mean() > 0.5,
        is_stranger[leaves:].mean(),
        is_wrong[leaves:].mean(),
    )


def summary(cases, outcomes, by_case):
    groups = {}
    for case, outcome in zip(cases, outcomes, strict=True):
        frames = f"frames {case.seen[0] + 1} to {case.back[-1] + 1}"
        own = f"{case.folder.name}, person {case.person}, {frames}"
        for group in (*[own] * by_case, case.way, "all"):
            groups.setdefault(group, []).append(outcome)
    rows = [
        [group, str(len(groups[group])), *map(tables.percent, np.mean(groups[group], axis=0))]
        for group in sorted(groups, key=lambda group: len(groups[group]))
    ]
    header = ["Returns", "Cases", "Held before", "Taken back", "On a stranger", "Any wrong box"]
    return tables.table(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lost-timeout", type=float, default=30)
    parser.add_argument("--max-targets", type=int, default=1)
    parser.add_argument("--score-divisor", type=float, default=1)
    parser.add_argument("--jobs", type=int, help="default: one for each core")
    parser.add_argument("--by-case", action="store_true", help="also a row for each case")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    cases = [case for each in mot_bench.find_sequences([options.folder]) for case in cases_in(each)]
    if not cases:
        parser.error(f"{options.folder} has no MOTChallenge sequence that is long enough")
    outcomes = list(in_parallel(partial(play, options), cases, options.jobs))
    print(summary(cases, outcomes, options.by_case))
