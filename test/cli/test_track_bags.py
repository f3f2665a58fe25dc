import shutil
import tracemalloc
from contextlib import closing

import cv2
import numpy as np
import pytest
import yaml

pytest.importorskip("rosbags")

from patchcsk_ros.io.bag import Bag
from patchcsk_ros.io.message_types import DETECTION, DETECTION_ARRAY, typestore
from patchcsk_ros.pipeline.timeline import stamp_of
from support import bags
from support.command import boxes_of, patchcsk
from support.encodings import compressed, encode, fields
from support.rig import stamp
from support.scenes import drift, picture

BOXES = drift(20, 5, 2)
FRAMES = [picture(box) for box in BOXES]
CAMERA = bags.camera(FRAMES)
ROI = ("--roi", "100,80,64,48")


def in_order(*records):
    return sorted([*CAMERA, *records], key=lambda record: record[1])


@pytest.fixture
def bag(tmp_path):
    return bags.write_bag(tmp_path / "bag", CAMERA)


def test_vision_msgs_is_wire_compatible():
    assert [typestore().hash_rihs01(kind) for kind in (DETECTION, DETECTION_ARRAY)] == [
        "RIHS01_0d12b69df5c593b3455b7346fac8205437a7d4bcb09b9e0e0b2dde787ded38ea",
        "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
    ]


def test_two_runs_give_identical_bytes(capfd, bag, tmp_path):
    for name in ("a.csv", "b.csv"):
        assert patchcsk(capfd, "track", bag, *ROI, "--out", tmp_path / name).code == 0
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert f"\n19,{stamp(19)},1,tracking," in (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", ["NONE", "FILE", "MESSAGE"])
def test_every_storage_gives_the_same_run(capfd, bag, tmp_path, storage, compression):
    other = bags.write_bag(tmp_path / "other", CAMERA, storage, compression)
    rows = patchcsk(capfd, "track", other, *ROI).rows
    np.testing.assert_allclose(boxes_of(rows), BOXES, atol=1)
    assert rows == patchcsk(capfd, "track", bag, *ROI).rows


def test_a_bare_file_a_split_bag_and_a_ros_1_bag_give_the_same_run(capfd, bag, tmp_path):
    split, rest = (
        bags.write_bag(tmp_path / n, r) for n, r in [("a", CAMERA[:9]), ("b", CAMERA[9:])]
    )
    shutil.move(rest / "b.mcap", split)
    metadata = yaml.safe_load((split / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"].append("b.mcap")
    (split / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    old = bags.write_bag(tmp_path / "old.bag", bags.camera(FRAMES, store=bags.ROS1))
    expected = patchcsk(capfd, "track", bag, *ROI).rows
    assert len(expected) == 20
    for source in (bag / "bag.mcap", split, old):
        assert patchcsk(capfd, "track", source, *ROI).rows == expected


@pytest.mark.parametrize(
    "encoder",
    [
        compressed,
        lambda frame: encode(frame, "nv12", padding=4),
        lambda frame: encode(frame, "bayer_gbrg16", big_endian=True),
        lambda frame: fields(7000 + cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY).astype("u2"), "mono16"),
    ],
)
def test_camera_encodings_offline(capfd, tmp_path, encoder):
    source = bags.write_bag(tmp_path / "bag", bags.camera(FRAMES, encoder=encoder))
    np.testing.assert_allclose(boxes_of(patchcsk(capfd, "track", source, *ROI).rows), BOXES, atol=1)


def test_a_real_ros_1_bag(capfd, recorded_bags):
    rows = patchcsk(capfd, "track", recorded_bags / "aruco_marker.bag", *ROI).rows
    assert boxes_of(rows) == [[100, 80, 64, 48]]


def test_recorded_rois_apply_in_their_order(capfd, tmp_path):
    records = in_order(
        ("/patchcsk_tracker/roi", stamp(3) + 1, bags.roi(BOXES[3])),
        ("/patchcsk_tracker/roi_stamped", stamp(14) + 1, bags.detection(BOXES[4], stamp(4))),
    )
    rows = patchcsk(capfd, "track", bags.write_bag(tmp_path / "bag", records)).rows
    assert [row["id"] for row in rows] == [""] * 4 + ["1"] * 11 + ["2"] * 5
    np.testing.assert_allclose(boxes_of(rows[4:]), BOXES[4:], atol=1)


def test_a_recorded_detector_starts_the_track(capfd, tmp_path):
    array = bags.new(
        "vision_msgs/Detection2DArray", bags.header(stamp(2)), [bags.detection(BOXES[2], 0)]
    )
    source = bags.write_bag(tmp_path / "bag", in_order(("/yolo", stamp(10) + 1, array)))
    config = tmp_path / "p.yaml"
    config.write_text("/**: {ros__parameters: {target_class: cup}}")
    np.testing.assert_allclose(
        boxes_of(patchcsk(capfd, "track", source, "--config", config).rows[11:]), BOXES[11:], atol=1
    )
    assert patchcsk(capfd, "track", source, "--detections-topic", "yolo").is_refusal("target_class")


def test_a_looped_recording_starts_again(capfd, tmp_path):
    again = [(topic, time + stamp(20) - stamp(0), image) for topic, time, image in CAMERA]
    rows = patchcsk(capfd, "track", bags.write_bag(tmp_path / "bag", CAMERA + again), *ROI).rows
    assert [row["id"] for row in rows] == ["1"] * 20 + ["2"] * 20
    assert boxes_of(rows[20:]) == boxes_of(rows[:20])


def test_the_output_bag_holds_the_rows(capfd, bag, tmp_path):
    rows = patchcsk(capfd, "track", bag, *ROI, "--out-bag", tmp_path / "out").rows
    with closing(Bag(tmp_path / "out")) as written:
        assert written.count("/patchcsk_tracker/detections") == 20
        found = [record.message for record in written.records(["/patchcsk_tracker/detection"])]
    assert [each.bbox.size_x for each in found] == pytest.approx(
        [b[2] for b in boxes_of(rows)], abs=1e-3
    )
    assert (stamp_of(found[7]), found[7].header.frame_id) == (stamp(7), "camera")
    assert patchcsk(capfd, "track", bag, *ROI, "--out-bag", tmp_path / "out").is_refusal(
        "exists already"
    )
    assert patchcsk(capfd, "track", bag, *ROI, "--out", bag / "metadata.yaml").is_refusal(
        "overwrite"
    )


def test_the_image_topics_are_listed_where_the_choice_is_unclear(capfd, tmp_path):
    source = bags.write_bag(
        tmp_path / "bag", in_order(*bags.camera(FRAMES[:2], "/rear/compressed", compressed))
    )
    listed = "/camera/image, /rear/compressed"
    assert patchcsk(capfd, "track", source, *ROI).is_refusal(listed)
    assert patchcsk(capfd, "track", source, *ROI, "--topic", "/front").is_refusal(listed)
    assert len(patchcsk(capfd, "track", source, *ROI, "--topic", "rear").rows) == 2


def test_a_bag_without_frames_says_so(capfd, tmp_path):
    source = bags.write_bag(tmp_path / "bag", [], empty_topics=["/image"])
    assert patchcsk(capfd, "track", source, *ROI).is_refusal("no frames")


@pytest.mark.parametrize("name", ["bag/bag.mcap", "sql/sql.db3", "old.bag"])
def test_a_bag_cut_short_says_so(capfd, bag, tmp_path, name):
    bags.write_bag(tmp_path / "sql", CAMERA, "SQLITE3")
    bags.write_bag(tmp_path / "old.bag", bags.camera(FRAMES, store=bags.ROS1))
    file = tmp_path / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    source = file.parent if "/" in name else file
    assert patchcsk(capfd, "track", source, *ROI).is_refusal("cut short")


def test_a_slip_in_the_metadata_is_named(capfd, bag):
    metadata = bag / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("relative_file_paths", "paths"))
    assert patchcsk(capfd, "track", bag, *ROI).is_refusal("it lacks 'relative_file_paths'")


def test_a_bag_that_ends_early_keeps_its_rows(capfd, bag, tmp_path):
    metadata = bag / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("message_count: 20", "message_count: 30"))
    assert patchcsk(capfd, "track", bag, *ROI, "--out", tmp_path / "run.csv").is_refusal(
        "20 of its 30"
    )
    assert len((tmp_path / "run.csv").read_text().splitlines()) == 21


def test_a_longer_bag_takes_no_more_memory(capfd, tmp_path):
    def peak_bytes(name, length):
        source = bags.write_bag(tmp_path / name, bags.camera([FRAMES[0]] * length), "SQLITE3")
        tracemalloc.start()
        assert patchcsk(capfd, "track", source, *ROI, "--out", tmp_path / "run.csv").code == 0
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes("warm-up", 5)
    # After 800 frames, the tracker holds all the views that it ever will.
    assert peak_bytes("long", 3200) < 1.1 * peak_bytes("short", 800)
