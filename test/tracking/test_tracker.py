"""What holds for both methods."""

import math

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box, Tracker, TrackerConfig, TrackState
from support.scenes import START, drift, follow, moved, picture, states


@pytest.fixture(params=["robust", "paper"])
def config(request):
    return TrackerConfig(method=request.param)


@pytest.mark.parametrize("shift", [(0.3, 0), (0, -0.4), (1.7, 2.25)])
def test_measures_a_sub_pixel_shift(config, shift):
    there = moved(START, *shift)
    result = follow([picture(START), *[picture(there)] * 3], START, config)[-1]
    assert result.box.centre == pytest.approx(there.centre, abs=0.15)


@pytest.mark.parametrize("zoom", [(1.3, 1), (1, 1.3), (0.75, 1), (1.25, 0.8)])
def test_measures_each_axis_by_itself(config, zoom):
    steps = [*np.linspace(0, 1, 40), *[1] * 10]
    boxes = [Box.around(*START.centre, 64 * zoom[0] ** t, 48 * zoom[1] ** t) for t in steps]
    result = follow(map(picture, boxes), START, config)[-1]
    assert result.scale == pytest.approx(zoom, rel=0.06)
    assert result.box.width == pytest.approx(START.width * result.scale[0])


@pytest.mark.parametrize(
    ("columns", "rows", "trusted"), [(1, 1, 1), (1, 4, 6), (5, 2, 7), (2, 2, 256), (8, 8, 40)]
)
def test_any_grid_tracks(config, columns, rows, trusted):
    boxes = drift(15, 1.0, 0.5)
    changed = config.changed({"U": columns, "V": rows, "Q": trusted})
    result = follow(map(picture, boxes), START, changed)[-1]
    assert result.box.iou(boxes[-1]) > 0.85
    assert len(result.patches) == columns * rows
    assert sum(patch.trusted for patch in result.patches) == min(trusted, columns * rows)


def test_patches_tile_the_box_and_distrust_a_covered_column(config):
    cover = [(5, Box(START.x - 12, START.y - 12, 32, 72))]
    result = follow([picture(START)] * 3 + [picture(START, extra=cover)], START, config)[-1]
    assert [patch.trusted for patch in result.patches] == [False, True, True] * 3
    assert result.patches[0].box[:2] == pytest.approx(result.box[:2], abs=0.5)
    assert result.box.iou(START) > 0.9


def test_rho_zero_freezes_the_size(config):
    frames = [picture(START.grown(1.01**index)) for index in range(15)]
    assert follow(frames, START, config.changed({"rho": 0}))[-1].scale == (1, 1)


def test_a_new_grid_keeps_the_box_and_the_scale(config):
    tracker, frames = Tracker(config), [picture(START.grown(1.01**n)) for n in (0, *range(20), 19)]
    tracker.init(frames[0], START)
    for frame in frames[1:-1]:
        tracker.update(frame)
    tracker.configure(config.changed({"U": 4, "V": 2}))
    after = tracker.update(frames[-1])
    assert len(after.patches) == 8
    assert after.scale == pytest.approx(follow(frames, START, config)[-1].scale, rel=0.01)
    assert after.scale[0] > 1.1


def test_the_method_can_change_during_a_track(config):
    tracker, boxes = Tracker(config), drift(6)
    tracker.init(picture(START), START)
    tracker.configure(TrackerConfig(method="paper" if config.method == "robust" else "robust"))
    assert [tracker.update(picture(box)) for box in boxes][-1].box.iou(boxes[-1]) > 0.9
    hidden = tracker.update(picture())
    assert (hidden.state is TrackState.TRACKING) == (tracker.config.method == "paper")


@pytest.mark.parametrize(
    ("box", "reason"),
    [
        ((10, 10, 0, 0), "empty"),
        ((10, 10, -5, 20), "empty"),
        ((math.nan, 10, 20, 20), "not finite"),
        ((10, 10, math.inf, 20), "not finite"),
        ((320, 10, 20, 20), "outside the 320x240 frame"),
        ((-50, -50, 20, 20), "outside"),
        ((318, 10, 20, 20), "under 4 pixels inside"),
        ((10, 10, 2, 30), "too small"),
        ((0.2, 0.3, 0.5, 0.5), "pixels are expected"),
        ((0, 0, 4e9, 100), "times the size"),
    ],
)
def test_a_bad_box_is_refused_and_the_track_goes_on(config, box, reason):
    tracker = Tracker(config)
    tracker.init(picture(START), START)
    with pytest.raises(ValueError, match=reason):
        tracker.init(picture(START), Box(*box))
    assert tracker.update(picture(moved(START, 2))).box.iou(moved(START, 2)) > 0.95


@pytest.mark.parametrize(
    "box",
    [
        (64.7, 41.7, 32.6, 32.6),
        (-20, 30, 64, 64),
        (600, 440, 64, 64),
        (50, 200, 500, 10),
        (90, 90, 8, 8),
    ],
)
def test_odd_boxes_are_tracked(config, box):
    boxes = drift(12, 0.5, 0.25, Box(*box))
    results = follow([picture(box, size=(640, 480)) for box in boxes], boxes[0], config)
    assert states(results) == {"tracking"}
    assert results[-1].box.iou(boxes[-1]) > 0.75


# Of 8.3 million. The default method also samples for its network, its memory and its survey.
PIXELS_READ = {"paper": 60_000, "robust": 250_000}


class CountingFrame:
    def __init__(self, image):
        self.image, self.pixels = image, 0
        self.height, self.width = image.shape[:2]

    def window(self, rows, columns):
        window = self.image[rows, columns]
        self.pixels += window.shape[0] * window.shape[1]
        return window


@pytest.mark.parametrize("box", [(900, 900, 64, 48), (900, 900, 500, 10), (0, 0, 3840, 2160)])
def test_reads_few_pixels_whatever_the_size_of_frame_and_box(config, box):
    image = cv2.resize(picture(size=(1280, 720)), (3840, 2160))
    frames = [CountingFrame(image) for _ in range(10)]
    results = follow(frames, Box(*box), config)
    assert states(results) == {"tracking"}
    assert results[-1].box.iou(Box(*box)) > 0.95
    assert 0 < max(frame.pixels for frame in frames[1:]) < PIXELS_READ[config.method]


def test_a_second_init_is_a_fresh_tracker(config):
    frames = [picture(box) for box in drift(10)]
    tracker = Tracker(config)
    tracker.init(frames[5], Box(10, 10, 50, 70))
    tracker.measure(frames[6])
    assert [tracker.init(frames[0], START), *map(tracker.update, frames[1:])] == follow(
        frames, START, config
    )


def test_learning_later_changes_nothing(config):
    frames = [picture(box) for box in drift(15)]
    tracker = Tracker(config)
    tracker.init(frames[0], START)
    assert list(map(tracker.measure, frames[1:])) == follow(frames, START, config)[1:]


def test_grey_frames_give_what_their_bgr_copies_give(config):
    greys = [cv2.cvtColor(picture(box), cv2.COLOR_BGR2GRAY) for box in drift(10)]
    copies = [cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR) for grey in greys]
    assert follow(greys, START, config)[-1].box == pytest.approx(
        follow(copies, START, config)[-1].box, abs=0.1
    )


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("starts_flat", [False, True])
def test_a_flat_frame_gives_no_nan_and_no_confidence(config, level, starts_flat):
    flat = np.full((240, 320, 3), level, np.uint8)
    results = follow([flat if starts_flat else picture(START), *[flat] * 12], START, config)
    assert np.isfinite([[*result.box, *result.scale] for result in results]).all()
    assert max(result.score for result in results[0 if starts_flat else 1 :]) < 0.25
    assert ("tracking" in states(results[1:])) == (config.method == "paper")


def test_another_frame_size_gives_no_box(config):
    results = follow([picture(START), picture(START, size=(640, 480))], START, config)
    assert results[1].state is TrackState.LOST


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (None, "must be an array"),
        (np.zeros((50, 50)), "uint8"),
        (np.zeros((9, 9, 2), "u1"), "shape"),
    ],
)
def test_a_bad_frame_is_refused(frame, reason):
    with pytest.raises(ValueError, match=reason):
        Tracker().init(frame, Box(1, 1, 8, 8))


def test_update_needs_init():
    with pytest.raises(RuntimeError, match="call init first"):
        Tracker().update(picture())


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"U": 0}, "U must be a whole number from 1 to 16, not 0"),
        ({"V": 1000}, "from 1 to 16"),
        ({"Q": 2.5}, "whole number"),
        ({"U": True}, "whole number"),
        ({"rho": 1.5}, "rho must be a number from 0 to 1"),
        ({"rho": math.nan}, "from 0 to 1"),
        ({"method": "best"}, "one of robust, paper"),
    ],
)
def test_a_bad_parameter_is_refused_with_its_range(values, reason):
    with pytest.raises(ValueError, match=reason):
        TrackerConfig(**values)
