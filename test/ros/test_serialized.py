"""Our bytes against those of ROS itself."""

import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy")

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2D

from patchcsk_ros import Box, Tracker
from patchcsk_ros.pipeline.frame_result import Target
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.ros import messages, serialized
from support.graph import header, image_message
from support.scenes import START, picture

TEXT = st.text(st.characters(min_codepoint=1, blacklist_categories=["Cs"]), max_size=9)
STAMPS, NUMBERS = st.integers(0, 2 * 10**18), st.floats(-1e6, 1e6)
RESULT = Tracker().init(picture(START), START)


@given(STAMPS, TEXT, TEXT, st.binary(max_size=20), st.lists(st.integers(0, 255), min_size=4))
def test_an_image_is_read_as_ros_reads_it(stamp_ns, frame_id, encoding, pixels, numbers):
    named = dict(zip(("height", "width", "step", "is_bigendian"), numbers, strict=False))
    sent = Image(header=header(stamp_ns), encoding=encoding, data=array.array("B", pixels), **named)
    sent.header.frame_id = frame_id
    read = serialized.read_image(serialize_message(sent))
    assert messages.header_of(read.header) == sent.header
    assert (read.encoding, bytes(read.data)) == (encoding, pixels)
    assert {name: getattr(read, name) for name in named} == named


@given(STAMPS, TEXT, TEXT, TEXT, st.tuples(*[NUMBERS] * 8), st.booleans())
def test_a_detection_is_what_ros_would_send(stamp_ns, frame_id, class_id, name, numbers, is_placed):
    fields = {**vars(RESULT), "box": Box(*numbers[:4]), "score": numbers[4]}
    position = Vector(*numbers[5:]) if is_placed else None
    seen, stamped = (
        Target(**fields, id=name, class_id=class_id, position=position),
        header(stamp_ns),
    )
    stamped.frame_id = frame_id
    sent = deserialize_message(serialized.detection(stamped, seen), Detection2D)
    assert sent == messages.target(stamped, seen)


def test_bytes_that_are_cut_short_cost_one_frame(tracker):
    session = tracker(initial_roi=list(START))
    session.camera.publish(serialize_message(image_message(picture(START), 1))[:24])
    session.await_log("the message is cut short")
    assert session.send(picture(START)).detections
