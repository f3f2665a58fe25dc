"""`patchcsk compare` holds the selection, scale, roll, bearing and position to a baseline's."""

import csv
import math
import random

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.cli import compare as compare_command
from patchcsk_ros.io.run_csv import COLUMNS, STEERING
from support import bags
from support.command import RECIPE, patchcsk, write_folder
from support.rig import stamp
from support.scenes import START, drift, moved, picture

FOCAL_LENGTH, WIDTH = 300, 0.3


def row_of(box, first, roll, is_selected):
    """As `track` writes it for a camera of 640x480, with the range from the target's width."""
    ray = np.array([box.centre[0] - 320, box.centre[1] - 240, FOCAL_LENGTH]) / FOCAL_LENGTH
    return {
        "box": box,
        "scale": np.array([box.width / first.width, box.height / first.height]),
        "selected": is_selected,
        "roll": roll,
        "bearing": ray / np.linalg.norm(ray),
        "position": ray * WIDTH * FOCAL_LENGTH / box.width,
    }


def good_run(draw, pixels=0):
    """Up to three targets of any size that move, grow and roll. One is hidden for a while.

    With `pixels`, each edge after the first frame is off by so many, and the rest follows from it.
    """
    nudge, frames = random.Random(1), [{} for _ in range(draw.randint(20, 80))]
    count = draw.randint(1, 3)
    selected, hidden = draw.randrange(count), draw.randrange(count)
    for target in range(count):
        first = Box(draw.uniform(0, 400), 160 * target, *(draw.randint(8, 90) for _ in "xy"))
        speed, growth, spin = draw.uniform(-2, 2), draw.uniform(0, 0.005), draw.uniform(-0.1, 0.1)
        leaves = draw.randrange(1, len(frames))
        for number, frame in enumerate(frames):
            x, y, width, height = moved(first, speed * number).grown(1 + growth * number)
            left, top, right, bottom = (
                nudge.choice([-pixels, pixels]) * bool(number) for _ in "1234"
            )
            box = Box(x + left, y + top, width + right - left, height + bottom - top)
            roll = spin * number + 0.02 * left
            frame[str(target)] = row_of(box, first, roll, target == selected)
            if target == hidden and leaves <= number < leaves + len(frames) // 5:
                frame[str(target)] = {"selected": target == selected}
    return frames


def write_run(path, frames, prefix="", columns=COLUMNS):
    with path.open("w", newline="") as file:
        rows = csv.DictWriter(file, columns, extrasaction="ignore")
        rows.writeheader()
        for number, frame in enumerate(frames):
            for name, row in frame.items():
                cells = {"frame": number, "id": prefix + name, "selected": int(row["selected"])}
                cells["state"] = "tracking" if "box" in row else "occluded"
                for kind, names in {"box": Box._fields, **STEERING}.items():
                    if kind in row:
                        cells |= zip(names, np.atleast_1d(row[kind]), strict=True)
                rows.writerow(cells)
    return path


def turned(vector, radians, draw):
    axis = np.cross(vector, [draw.gauss(0, 1) for _ in "xyz"])
    return cv2.Rodrigues(axis / np.linalg.norm(axis) * radians)[0] @ vector


def spoilt(frame, kind, draw):
    """By 5%, or 0.05 rad off the bearing, or 4 degrees of roll, or by more."""
    frame = {name: dict(row) for name, row in frame.items()}
    in_sight = [row for row in frame.values() if "box" in row]
    if kind == "selection" or not in_sight:
        old = next(name for name in frame if frame[name]["selected"])
        new = draw.choice([None, *sorted(frame.keys() - {old})])
        return {name: {**row, "selected": name == new} for name, row in frame.items()}
    row, more, sign = draw.choice(in_sight), draw.choice([1, 1, 2, 9]), draw.choice([-1, 1])
    if kind == "box":
        row["box"] = moved(row["box"], 0.5 * row["box"].width)
    elif draw.random() < 0.1:
        del row[kind]
    elif kind == "scale":
        row["scale"] = row["scale"] * np.roll([1 + sign * 0.05 * more, 1], draw.randrange(2))
    elif kind == "roll":
        row["roll"] += sign * math.radians(4) * more
    elif kind == "bearing" or draw.random() < 0.5:
        row[kind] = turned(row[kind], 0.05 * more, draw)
    else:
        row["position"] = row["position"] * (1 + sign * 0.05 * more)
    return frame


@pytest.fixture
def compare(capfd, tmp_path):
    def compare(run, baseline, *options, columns=COLUMNS):
        ours = write_run(tmp_path / "run.csv", run, prefix="n")
        theirs = write_run(tmp_path / "baseline.csv", baseline, columns=columns)
        return patchcsk(capfd, "compare", ours, theirs, *options)

    return compare


@pytest.mark.parametrize("kinds", [*STEERING, " ".join([*STEERING, "box"])])
def test_a_run_that_is_spoilt_on_over_a_tenth_of_its_frames_fails(compare, kinds):
    for seed in range(25):
        draw = random.Random(f"{kinds} {seed}")
        baseline = good_run(draw)
        chosen = draw.sample(range(len(baseline)), len(baseline) // 10 + 1)
        run = [
            spoilt(frame, draw.choice(kinds.split()), draw) if number in chosen else frame
            for number, frame in enumerate(baseline)
        ]
        assert compare(run, baseline, *RECIPE).code == 1, seed


def test_a_run_that_differs_by_a_pixel_passes(compare):
    for seed in range(60):
        run, baseline = (good_run(random.Random(seed), pixels) for pixels in (1, 0))
        outcome = compare(run, baseline, *RECIPE)
        assert outcome.code == 0, (seed, outcome.out)


def steady(count=40, box=START, **changes):
    return [{"1": {**row_of(box, START, 0.0, True), **changes}}] * count


(GOOD,) = steady(1)[0].values()
SLIGHTLY_OFF = {
    "scale": (GOOD["scale"] * 1.1, 0.11, 0.09),
    "roll": (math.radians(10), 11, 9),
    "bearing": (turned(GOOD["bearing"], math.radians(4), random.Random(0)), 4.1, 3.9),
    "position": (GOOD["position"] * 1.1, 0.11, 0.09),
}


@pytest.mark.parametrize("kind", SLIGHTLY_OFF)
@pytest.mark.parametrize("limit", [[], RECIPE, ["--min-auc", 0.9], ["--tolerance", 2]])
def test_each_limit_can_be_set(compare, kind, limit):
    value, enough, too_little = SLIGHTLY_OFF[kind]
    run, option = steady(**{kind: value}), f"--{kind}-tolerance"
    assert compare(run, steady(), *limit, option, enough).code == 0
    for options in ([], [option, too_little]):
        outcome = compare(run, steady(), *limit, *options)
        assert outcome.code == 1
        assert f"first frame that differs: 0, {kind} (" in outcome.out
        assert outcome.out.endswith(f"in {kind}\n")
    assert compare(run, steady(), option, "nan").is_refusal("must be 0 or more")


@pytest.mark.parametrize("kind", SLIGHTLY_OFF)
def test_a_tolerance_of_0_passes_no_change_at_all(compare, kind):
    run = steady(39) + steady(1, **{kind: GOOD[kind] + 1e-4})
    assert compare(run, steady(), "--tolerance", 0).code == 1
    assert compare(run, steady(), "--tolerance", 0.5).code == 0


def test_a_pixel_excuses_only_the_change_that_it_explains(compare):
    small, wider = Box(100, 80, 10, 10), Box(99, 80, 12, 10)
    baseline, (row,) = steady(box=small), steady(1, wider)[0].values()
    assert compare(steady(box=wider), baseline, *RECIPE).code == 0
    for factor in (0.9, 1.3):  # the range falls by a sixth
        run = steady(box=wider, position=row["position"] * factor)
        assert compare(run, baseline, *RECIPE).code == 1


def test_missed_frames_and_those_that_steer_otherwise_count_together(compare):
    lost, rolled = [{"1": {"selected": True}}] * 2, steady(2, roll=1.0)
    for part in (lost, rolled):
        assert compare(steady(38) + part, steady(), *RECIPE).code == 0
    assert compare(steady(36) + lost + rolled, steady(), *RECIPE).code == 1


def test_only_the_columns_that_both_files_have_are_held(compare):
    released = COLUMNS[: COLUMNS.index("selected")]
    outcome = compare(steady(roll=1.0, selected=False), steady(), columns=released)
    assert (outcome.code, "columns: selection, roll, bearing, position" in outcome.out) == (0, True)
    assert compare(steady(scale=[3, 3]), steady(), columns=released).code == 1
    outcome = compare(steady(), steady(), "--roll-tolerance", 1, columns=released)
    assert outcome.is_refusal("both have the roll's columns")
    assert compare(steady(), steady(), columns=COLUMNS[:-1]).is_refusal("column position_z")


def test_the_plot_shows_range_and_bearing(compare, monkeypatch, tmp_path):
    figures = []
    monkeypatch.setattr(compare_command, "save_figure", lambda figure, _: figures.append(figure))
    run = steady(30) + steady(10, position=GOOD["position"] * 10)
    assert compare(run, steady(), "--plot", tmp_path / "plot.png").code == 1
    panels = {
        axes.get_ylabel(): {line.get_label(): line for line in axes.lines}
        for axes in figures[0].axes
    }
    metres = np.linalg.norm(GOOD["position"])
    assert panels["Range (m)"]["baseline"].get_ydata() == pytest.approx([metres] * 40)
    assert panels["Range (m)"]["run"].get_ydata()[29:31] == pytest.approx([metres, 10 * metres])
    to_the_right = panels["Bearing (degrees)"]["run, to the right"].get_ydata()
    assert to_the_right[0] == pytest.approx(math.degrees(math.atan((132 - 320) / FOCAL_LENGTH)))
    marked = panels["IoU with the reference"]["another position"].get_xdata()
    assert list(marked) == list(range(30, 40))


def tracked(capfd, out, source, *options, **parameters):
    (config := out.with_suffix(".yaml")).write_text(f"/**: {{ros__parameters: {parameters}}}")
    assert patchcsk(capfd, "track", source, "--config", config, "--out", out, *options).code == 0
    return out


def test_another_target_width_fails_and_a_first_box_a_pixel_aside_passes(capfd, tmp_path):
    info = "/camera/camera_info", stamp(0) - 9, bags.camera_info()
    bag = bags.write_bag(tmp_path / "bag", [info, *bags.camera(map(picture, drift(20)))])
    baseline, aside, wider, tenfold = (
        tracked(capfd, tmp_path / f"{n}.csv", bag, target_width=width, initial_roi=[x, 80, 64, 48])
        for n, (x, width) in enumerate([(100, 0.3), (101, 0.3), (100, 0.315), (100, 3.0)])
    )
    assert patchcsk(capfd, "compare", aside, baseline, *RECIPE).code == 0
    for run in (wider, tenfold):
        for limit in (RECIPE, ["--tolerance", 0]):
            outcome = patchcsk(capfd, "compare", run, baseline, *limit)
            assert (outcome.code, outcome.out.endswith("in position\n")) == (1, True)


def test_selecting_the_other_target_fails(capfd, tmp_path):
    frame = picture(START, extra=[(1, Box(200, 150, 64, 48))])
    folder, rois = write_folder(tmp_path / "f", [frame] * 5), ["100,80,64,48", "200,150,64,48"]
    baseline, run = (
        tracked(capfd, tmp_path / f"{a}.csv", folder, "--roi", a, "--roi", b)
        for a, b in (rois, rois[::-1])
    )
    outcome = patchcsk(capfd, "compare", run, baseline, *RECIPE)
    assert (outcome.code, outcome.out.endswith("in selection\n")) == (1, True)


def test_scale_counts_from_the_first_frame_of_a_part(capfd, tmp_path):
    boxes = [START.grown(1 + 0.015 * index) for index in range(24)]
    folder = write_folder(tmp_path / "f", map(picture, boxes))
    whole = tracked(capfd, tmp_path / "whole.csv", folder, initial_roi=list(START))
    part = tracked(capfd, tmp_path / "part.csv", folder, "--start", 15, initial_roi=list(boxes[15]))
    assert patchcsk(capfd, "compare", part, whole, *RECIPE).code == 0
