"""Whatever comes, in whatever order: no exception, no NaN, no box unless tracking."""

import math

import numpy as np
import pytest

from patchcsk_ros import Box, Tracker, TrackerConfig
from patchcsk_ros.drawing import Painter
from patchcsk_ros.pipeline.detections import Detection
from support.encodings import BAYER, GREY, PACKED, YUV, compressed, encode, fields
from support.rig import PERIOD, Rig, stamp
from support.scenes import START, moved, picture

hypothesis = pytest.importorskip("hypothesis")
given, st = hypothesis.given, pytest.importorskip("hypothesis.strategies")
seeded = hypothesis.settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=150,
    suppress_health_check=list(hypothesis.HealthCheck),
)

ENCODINGS = [*GREY, *PACKED, *YUV, *BAYER, "mono16", "32FC1", "64FC1", "16SC1", "32FC3", "", "x"]
IMAGES = [
    *(encode(picture(moved(START, x))) for x in (0, 5, 60)),
    encode(picture()),
    encode(picture(START), "mono8"),
    encode(picture(START), "bayer_rggb16"),
    encode(picture(START)[:99, :131]),
    encode(np.zeros((240, 320, 3), np.uint8)),
    fields(np.full((240, 320), np.nan, np.float32), "32FC1"),
    {**encode(picture()), "data": b""},
]
coordinates = st.one_of(st.floats(-100, 400), st.floats())
boxes = st.one_of(
    st.just(START),
    st.builds(Box, st.floats(-40, 320), st.floats(-40, 240), st.floats(4, 1300), st.floats(4, 300)),
    st.builds(Box, coordinates, coordinates, coordinates, coordinates),
)
frames = st.tuples(
    st.just("frame"), st.sampled_from(IMAGES), st.sampled_from([1, 1, 1, 0, -1, 40, -90])
)
changes = st.fixed_dictionaries(
    {},
    optional={
        "method": st.sampled_from(["robust", "paper"]),
        "U": st.integers(1, 6),
        "V": st.integers(1, 6),
        "Q": st.integers(1, 40),
        "rho": st.floats(0, 1),
        "lost_timeout": st.sampled_from([0, 5]),
        "history_seconds": st.sampled_from([0, 2]),
    },
)
events = st.one_of(
    frames,
    st.tuples(st.just("frame"), st.sampled_from(IMAGES[:4]), st.just(1)),
    st.tuples(
        st.sampled_from(["roi", "detection"]), boxes, st.sampled_from([None, 0, -2, 1, -500])
    ),
    st.tuples(st.just("configure"), changes, st.none()),
    st.tuples(st.sampled_from(["reset", "mark_stale", "settle"]), st.none(), st.none()),
)


def assert_sound(result):
    numbers = [*result.box, *result.scale, *(patch.confidence for patch in result.patches)]
    assert all(map(math.isfinite, numbers))
    assert min(result.box.width, result.box.height) > 0
    assert 0 <= result.score <= 1


@seeded
@given(
    st.sampled_from(ENCODINGS),
    st.integers(0, 24),
    st.integers(0, 24),
    st.sampled_from([0, 1, 2, 3, 4, 6, 8, 12]),
    st.integers(-2, 3),
    st.sampled_from([0.5, 1, 1.5, 3]),
    st.integers(0, 1),
)
def test_any_raw_message_is_tracked_or_refused(
    encoding, width, height, depth, padding, planes, order
):
    step = max(width * depth + padding, 0)
    data = np.random.default_rng(step).bytes(int(step * height * planes))
    image = {"width": width, "height": height, "encoding": encoding, "step": step, "data": data}
    rig = Rig(initial_roi=(0, 0, 6, 6))
    for answer in rig.play([{**image, "is_bigendian": order}] * 2):
        if answer is None:
            assert rig.warnings[0].startswith("skipped a frame")
        else:
            assert Painter().draw(answer).shape == (height, width, 3)
            for target in answer.targets:
                assert_sound(target)


@seeded
@given(
    st.sampled_from([".jpg", ".png", ".tiff", ".bmp", ".webp", ".ppm"]),
    st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=3),
    st.one_of(st.none(), st.integers(0, 700)),
)
def test_any_damage_to_a_compressed_image_is_survived(extension, damage, length):
    data = bytearray(compressed(picture()[:24, :32], extension)["data"])
    for position, value in damage:
        data[position % len(data)] = value
    rig = Rig()
    answer = rig.send({"format": "jpeg", "data": data[:length]})
    assert (answer is None) == (rig.refused_frames == 1)


@seeded
@given(boxes, st.sampled_from(["robust", "paper"]))
def test_any_box_is_tracked_or_refused_with_a_reason(box, method):
    tracker = Tracker(TrackerConfig(method=method))
    try:
        first = tracker.init(picture(START), box)
    except ValueError as error:
        reason = str(error)
    else:
        reason = "box"
        assert first.box == pytest.approx(box)
        for frame in (picture(moved(START, 3)), picture(seed=1), picture(seed=1)):
            assert_sound(tracker.update(frame))
    assert reason.startswith("box")


@seeded
@given(st.lists(events, min_size=10, max_size=40), st.booleans())
def test_any_order_of_events(script, is_replay):
    rig, now, answered = Rig(is_replay, target_class="*", initial_roi=START), stamp(0), 0
    went_back = False
    for kind, value, frames_on in script:
        at = 0 if frames_on is None else now + frames_on * PERIOD
        if kind == "frame":
            went_back, now = went_back or at < now, at
            if answer := rig.send(value, now):
                assert answer.stamp_ns == now
                assert now >= answered or went_back
                assert answer.state in (rig.state, "lost", "idle")  # a doubted stamp has no box
                answered, went_back = now, False
                for target in answer.targets:
                    assert_sound(target)
        elif kind == "roi":
            rig.requests.start(value, at)
        elif kind == "detection":
            rig.requests.consider([Detection(value, "cup", 0.9)], at)
        elif kind == "configure":
            rig.configure(rig.settings.changed(value))
        else:
            getattr(rig, kind)()
