"""Bags as recorders and converters leave them, and the geometry in them."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

pytest.importorskip("rosbags")

from mcap.writer import IndexType

from patchcsk_ros.io.bag import Bag
from patchcsk_ros.pipeline.timeline import stamp_of
from support import bags
from support.command import patchcsk
from support.encodings import compressed, fields
from support.rig import PERIOD, stamp
from support.scenes import drift, picture

BOXES = drift(12)
FRAMES = [picture(box) for box in BOXES]
CAMERA = bags.camera(FRAMES)
ROI = ("--roi", "100,80,64,48")
METRES = 2.0


def with_sql(statement):
    def make(path):
        bags.write_bag(path, CAMERA, "SQLITE3")
        with closing(sqlite3.connect(path / "bag.db3")) as database, database:
            database.execute(statement)
        return path

    return make


def killed_while_recording(path):
    """Its last messages are still in SQLite's journal."""
    live = bags.write_bag(path.with_name("live"), CAMERA, "SQLITE3") / "live.db3"
    with closing(sqlite3.connect(live, isolation_level=None)) as database:
        last = database.execute("DELETE FROM messages WHERE id > 5 RETURNING *").fetchall()
        database.execute("PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", last)
        return shutil.copytree(live.parent, path) / live.name


def mcap(records=CAMERA, **options):
    return lambda path: bags.write_mcap(path.with_suffix(".mcap"), records, **options)


def packed_depth(topic):
    data = bytes(12) + compressed(np.ones((240, 320), np.uint16), ".png")["data"]
    return bags.camera(FRAMES, topic, lambda _: {"format": "16UC1; compressedDepth", "data": data})


def beside_the_camera(*records):
    return sorted([*CAMERA, *records], key=lambda record: record[1])


UNKNOWN = "UPDATE message_definitions SET encoding = '{}', encoded_message_definition = ''"
KINDS = {
    "unknown definitions": with_sql(UNKNOWN.format("unknown")),
    "empty definitions": with_sql(UNKNOWN.format("")),
    "no definitions": with_sql("DROP TABLE message_definitions"),
    "a journal": killed_while_recording,
    "unknown definitions in MCAP": mcap(schema_encoding="unknown"),
    "empty definitions in MCAP": mcap(schema_encoding=""),
    "MCAP with no chunks": mcap(use_chunking=False),
    "MCAP with no statistics": mcap(use_statistics=False, index_types=IndexType.NONE),
    "ROS 1 in MCAP": mcap(bags.camera(FRAMES, store=bags.ROS1), store=bags.ROS1),
    "a bare packed file": lambda p: bags.write_bag(p, CAMERA, "SQLITE3", "FILE") / "bag.db3.zstd",
    "bare packed messages": lambda p: bags.write_bag(p, CAMERA, "MCAP", "MESSAGE") / "bag.mcap",
    "a hash in the path": lambda p: bags.write_bag(p, CAMERA, "SQLITE3").rename(f"{p} #2?%41"),
    "packed depth beside": lambda p: bags.write_bag(p, beside_the_camera(*packed_depth("/d"))),
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_intact_bag_is_tracked(capfd, tmp_path, kind):
    expected = patchcsk(capfd, "track", bags.write_bag(tmp_path / "plain", CAMERA), *ROI)
    assert len(expected.rows) == 12
    assert patchcsk(capfd, "track", KINDS[kind](tmp_path / "bag"), *ROI) == expected


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (mcap(message_encoding="protobuf"), "'protobuf', which is not read"),
        (mcap(packed_depth("/depth/compressedDepth")), "compressedDepth, which is not read"),
        (mcap([("/roi", 1, bags.roi(BOXES[0]))]), "its types: sensor_msgs/msg/RegionOfInterest"),
    ],
)
def test_what_is_not_read_is_not_called_damage(capfd, tmp_path, make, cause):
    outcome = patchcsk(capfd, "track", make(tmp_path / "bag"), *ROI)
    assert outcome.is_refusal(cause)
    assert "damage" not in outcome.err


@pytest.mark.parametrize("kind", ["a bare packed file", "MCAP with no chunks", "ROS 1 in MCAP"])
def test_the_same_bag_cut_is_refused(capfd, tmp_path, kind):
    file = KINDS[kind](tmp_path / "bag")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert patchcsk(capfd, "track", file, *ROI).is_refusal("cut short")


def depth_records(topic, late_ns, store=None, metres=METRES):
    records = []
    for index, box in enumerate(BOXES):
        depth = np.full((240, 320), 5000, np.uint16)
        left, top, right, bottom = box.pixel_bounds(320, 240)
        depth[top:bottom, left:right] = 1000 * metres
        image = bags.image(fields(depth, "16UC1"), stamp(index), store)
        records.append((topic, stamp(index) + late_ns, image))
    return records


def written(capfd, source, folder, *options):
    outcome = patchcsk(capfd, "track", source, *ROI, "--out-bag", folder, *options)
    assert outcome.code == 0
    messages = {}
    names = ("detection", "bearing", "roll", "pose")
    for topic, _, message in Bag(folder).records([f"/patchcsk_tracker/{name}" for name in names]):
        messages.setdefault(topic.rpartition("/")[2], []).append(message)
    return messages, outcome.err


@pytest.mark.parametrize(("name", "late_ns"), [("bag", -5), ("bag", 5), ("old.bag", 5)])
def test_the_output_bag_has_bearing_roll_and_pose(capfd, tmp_path, name, late_ns):
    store = bags.ROS1 if name == "old.bag" else None
    records = [
        ("/camera/camera_info", stamp(0) - 9, bags.camera_info(store)),
        ("/rear/camera_info", stamp(0) - 9, bags.camera_info(store, focal_length=100.0)),
        *bags.camera(FRAMES, store=store),
        *depth_records("/camera/aligned_depth", late_ns, store),
    ]
    source = bags.write_bag(tmp_path / name, sorted(records, key=lambda record: record[1]))
    messages, _ = written(capfd, source, tmp_path / "out")
    for name in ("bearing", "roll", "pose"):
        assert list(map(stamp_of, messages[name])) == list(map(stamp, range(12)))
    points = np.array([[(x - 160) / 300, (y - 120) / 300, 1] for x, y in (b.centre for b in BOXES)])
    poses = [(p.x, p.y, p.z) for p in (each.pose.position for each in messages["pose"])]
    bearings = [(v.x, v.y, v.z) for v in (each.vector for each in messages["bearing"])]
    np.testing.assert_allclose(poses, METRES * points, atol=0.01)
    np.testing.assert_allclose(
        bearings, points / np.linalg.norm(points, axis=1)[:, None], atol=0.003
    )
    assert max(abs(each.vector.z) for each in messages["roll"]) < 0.02
    assert messages["detection"][-1].results[0].pose.pose.position.z == METRES * (late_ns < 0)


def columns(rows, name):
    return [[float(row[f"{name}_{axis}"] or "nan") for axis in "xyz"] for row in rows]


@pytest.mark.parametrize("late_ns", [-5, 5, 3 * PERIOD + 5])
def test_the_rows_have_what_the_node_publishes_however_late_the_depth(capfd, tmp_path, late_ns):
    info = "/camera/camera_info", stamp(0) - 9, bags.camera_info()
    records = beside_the_camera(info, *depth_records("/camera/depth", late_ns))
    source = bags.write_bag(tmp_path / "bag", records)
    messages, _ = written(capfd, source, tmp_path / "out")
    rows = patchcsk(capfd, "track", source, *ROI).rows
    poses = [(p.x, p.y, p.z) for p in (each.pose.position for each in messages["pose"])]
    bearings = [(v.x, v.y, v.z) for v in (each.vector for each in messages["bearing"])]
    np.testing.assert_allclose(columns(rows, "position"), poses, atol=1e-5)
    np.testing.assert_allclose(columns(rows, "bearing"), bearings, atol=1e-6)
    rolls = [each.vector.z for each in messages["roll"]]
    np.testing.assert_allclose([float(row["roll"]) for row in rows], rolls, atol=1e-4)
    assert patchcsk(capfd, "track", source, *ROI, "--end", 6).rows == rows[:7]


def test_with_no_depth_and_no_size_every_row_has_a_bearing_and_no_position(capfd, tmp_path):
    info = "/camera/camera_info", stamp(0) - 9, bags.camera_info()
    source = bags.write_bag(tmp_path / "bag", [info, *bags.camera([FRAMES[0]] * 70)])
    rows = patchcsk(capfd, "track", source, *ROI).rows
    assert [int(row["frame"]) for row in rows] == list(range(70))
    assert {(bool(row["bearing_z"]), row["position_z"]) for row in rows} == {(True, "")}


def test_messages_that_were_received_at_one_time_keep_their_order(tmp_path):
    topics = ["/b", "/a", "/c", "/a", "/b", "/c", "/b"]
    records = [(topic, 5, bags.roi(BOXES[0])) for topic in topics]
    bag = Bag(bags.write_bag(tmp_path / "bag", records, "SQLITE3"))
    assert [record.topic for record in bag.records(["/a", "/b"])] == ["/b", "/a", "/a", "/b", "/b"]


def test_a_namespace_chooses_among_the_recorded_trackers(capfd, tmp_path):
    requests = [
        ("/front/patchcsk_tracker/roi", stamp(0) - 2, bags.roi(BOXES[0])),
        ("/rear/patchcsk_tracker/add", stamp(0) - 1, bags.detection(BOXES[9], 0, name="rear")),
    ]
    source = bags.write_bag(tmp_path / "bag", requests + CAMERA[:1])
    assert patchcsk(capfd, "track", source).is_refusal("--namespace: /front, /rear")
    for options, name in [
        (["--namespace", "front"], "1"),
        (["--namespace", "rear"], "rear"),
        (["--roi-topic", "front/patchcsk_tracker/roi"], "1"),
    ]:
        assert [row["id"] for row in patchcsk(capfd, "track", source, *options).rows] == [name]


def test_of_two_depth_topics_none_is_guessed(capfd, tmp_path):
    records = beside_the_camera(
        ("/camera/camera_info", stamp(0) - 9, bags.camera_info()),
        *depth_records("/depth/a", -5),
        *depth_records("/depth/b", -5, metres=3),
    )
    source = bags.write_bag(tmp_path / "bag", records)
    messages, warning = written(capfd, source, tmp_path / "none")
    assert ("pose" in messages, "--depth-topic: /depth/a, /depth/b" in warning) == (False, True)
    messages, _ = written(capfd, source, tmp_path / "b", "--depth-topic", "/depth/b")
    assert messages["pose"][-1].pose.position.z == pytest.approx(3)
