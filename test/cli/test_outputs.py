"""What `patchcsk` writes, what it may replace, and a disk that fills."""

import os
import resource
import signal
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.io.bag import Bag
from support import bags
from support.command import boxes_of, patchcsk, patchcsk_apart, write_folder
from support.scenes import drift, picture
from support.videos import encode_video, write_video

BOXES = drift(20)
FRAMES = [picture(box) for box in BOXES]
ROI = ("--roi", "100,80,64,48")
OUTPUTS = [("--out", "a.csv"), ("--mot", "a.txt"), ("--video", "a.mp4"), ("--video", "a.avi")]


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "frames", FRAMES)


@pytest.mark.parametrize(("option", "name"), [*OUTPUTS, ("--video", "a.mkv"), ("--out", "a.png")])
def test_only_our_own_output_is_replaced_without_force(capfd, folder, tmp_path, option, name):
    (path := tmp_path / name).write_text("a year of work")
    command = "track", folder, *ROI, "--end", 2, option, path
    assert patchcsk(capfd, *command).is_refusal("--force")
    assert path.read_text() == "a year of work"
    assert [patchcsk(capfd, *command, *force).code for force in (["--force"], [])] == [0, 0]


def test_rows_that_were_corrected_by_hand_are_kept(capfd, folder, tmp_path):
    patchcsk(capfd, "track", folder, *ROI, "--mot", rows := tmp_path / "gt.txt")
    rows.write_text(rows.read_text() + "21,1,109,85,64,48,1,-1,-1,-1\n")
    assert patchcsk(capfd, "track", folder, *ROI, "--mot", rows).is_refusal("--force")


def test_a_strangers_video_is_kept(capfd, folder, tmp_path):
    video = write_video(tmp_path / "holiday.mp4", FRAMES)
    assert patchcsk(capfd, "track", folder, *ROI, "--video", video).is_refusal("--force")


def test_force_replaces_no_input_and_no_folder_but_a_bag(capfd, folder, tmp_path):
    def track(source, *options):
        return patchcsk(capfd, "track", source, *ROI, "--force", *options)

    source, out = bags.write_bag(tmp_path / "in", bags.camera(FRAMES)), tmp_path / "out #1?"
    assert track(folder, "--out", folder / "3.png").is_refusal("overwrite")
    assert track(source, "--out-bag", source).is_refusal("overwrite")
    assert track(source / "in.mcap", "--out-bag", source).is_refusal("overwrite")
    assert track(source, "--out-bag", folder).is_refusal("not just a bag")
    assert track(source, "--out", folder).is_refusal("is a folder")
    for last in (9, 4):
        assert track(source, "--out-bag", out, "--end", last).code == 0
        assert Bag(out).count("/patchcsk_tracker/detection") == last + 1
    listing = source / "metadata.yaml"
    listing.write_text(listing.read_text().replace("message_count: 20", "message_count: 30"))
    assert track(source, "--out-bag", out).is_refusal("cut short")
    assert Bag(out).count("/patchcsk_tracker/detection") == 5
    (out / "notes.txt").write_text("keep")
    assert track(source, "--out-bag", out).is_refusal("not just a bag")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["frames", "in", out.name]


@pytest.mark.parametrize(("option", "name"), OUTPUTS)
def test_a_full_disk_is_one_line(capfd, folder, tmp_path, option, name):
    (tmp_path / name).symlink_to("/dev/full")
    outcome = patchcsk(capfd, "track", folder, *ROI, option, tmp_path / name)
    assert outcome.is_refusal(f"{name}: No space left")
    assert Path("/dev/full").is_char_device()


def test_a_full_standard_output_is_one_line(folder):
    with open("/dev/full", "w") as full:
        assert patchcsk_apart("track", folder, *ROI, stdout=full).is_refusal("No space left")


@pytest.mark.parametrize(
    ("option", "name", "room"),
    [("--video", "a.mp4", 9000), *[("--out-bag", "a", n) for n in (9000, 40000)]],
)
def test_a_disk_that_fills_on_the_way_leaves_no_run_that_passes(
    folder, tmp_path, option, name, room
):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    options = option, tmp_path / name, "--out", tmp_path / "run.csv"
    assert patchcsk_apart("track", folder, *ROI, *options, preexec_fn=limit).is_refusal(name)
    assert not (tmp_path / name).exists()
    assert (tmp_path / "run.csv.failed").exists() or not (tmp_path / "run.csv").exists()


def test_the_video_is_what_browsers_play_also_at_an_odd_size(capfd, tmp_path):
    folder = write_folder(tmp_path / "odd", [frame[:239, :319] for frame in FRAMES])
    video = tmp_path / "a.mp4"
    assert patchcsk(capfd, "track", folder, *ROI, "--video", video).code == 0
    with av.open(str(video)) as container:
        stream = container.streams.video[0].codec_context
        assert (stream.name, stream.pix_fmt, stream.width, stream.height) == (
            "h264",
            "yuv420p",
            320,
            240,
        )
        assert len(list(container.decode(video=0))) == 20
    assert video.read_bytes().index(b"moov") < video.read_bytes().index(b"mdat")


def test_the_video_shows_the_recordings_frame_number(capfd, tmp_path):
    folder = write_folder(tmp_path / "still", [FRAMES[0]] * 12)

    def caption(start):
        options = "--start", start, "--end", start, "--video", tmp_path / "a.mp4"
        assert patchcsk(capfd, "track", folder, *ROI, *options).code == 0
        return cv2.VideoCapture(str(tmp_path / "a.mp4")).read()[1][:20, :70].astype(int)

    assert abs(caption(1) - caption(8)).max() > 80


@pytest.mark.parametrize("box", [Box(150, 100, 12, 12), Box(20, 3, 12, 12)])
def test_the_video_leaves_a_small_target_visible(capfd, tmp_path, box):
    frame = picture(box)
    folder, roi = write_folder(tmp_path / "small", [frame] * 2), ",".join(map(str, box))
    assert patchcsk(capfd, "track", folder, "--roi", roi, "--video", tmp_path / "a.mp4").code == 0
    drawn = cv2.VideoCapture(str(tmp_path / "a.mp4")).read()[1]
    change = cv2.absdiff(*(cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (drawn, frame)))
    assert change[box.y : box.y + 12, box.x : box.x + 12].mean() < 8
    assert change[box.y + 14 : box.y + 16, box.x : box.x + 12].mean() > 20


def test_a_huge_deep_frame_is_annotated_within_a_gigabyte(tmp_path):
    huge = cv2.resize(
        cv2.cvtColor(FRAMES[0], cv2.COLOR_BGR2GRAY).astype(np.uint16) * 200, (8192, 8192)
    )
    (folder := tmp_path / "huge").mkdir()
    cv2.imwrite(str(folder / "1.pgm"), huge)
    outcome = patchcsk_apart(
        *("track", folder, "--roi", "2560,2730,1640,1640", "--video", tmp_path / "a.mp4"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    assert (outcome.code, outcome.err) == (0, "1 frames: 1 tracking\n")
    assert cv2.VideoCapture(str(tmp_path / "a.mp4")).read()[1].shape == (2048, 2048, 3)


def test_a_frame_with_a_grid(capfd, folder, tmp_path):
    cv2.imwrite(str(folder / "8.png"), np.full((240, 320, 3), (200, 0, 0), np.uint8))
    for _ in range(2):
        assert patchcsk(capfd, "frame", folder, "--at", 7, "--out", tmp_path / "f.png").code == 0
    pixels = cv2.imread(str(tmp_path / "f.png"))
    is_blue = (pixels == (200, 0, 0)).all(axis=2)
    line = is_blue[np.flatnonzero(is_blue.any(axis=1))[20]]
    assert np.count_nonzero(np.diff(line.astype(int)) == 1) == 320 // 20
    assert patchcsk(capfd, "frame", folder, "--at", 20).is_refusal("ends before frame 20")


def test_exported_frames_labelled_as_mot_rows_judge_the_bags_run(capfd, tmp_path):
    records = bags.camera(FRAMES)
    records[3][2].data = records[3][2].data[:9]
    bag, frames = bags.write_bag(tmp_path / "bag", records), tmp_path / "frames"
    assert "000004.jpg is black" in patchcsk(capfd, "export", bag, frames).err
    assert cv2.absdiff(cv2.imread(str(frames / "000011.jpg")), FRAMES[10]).mean() < 4
    assert patchcsk(capfd, "export", bag, frames).is_refusal("exists already")
    x, y, width, height = BOXES[10]
    (tmp_path / "gt.txt").write_text(f"11,1,{x + 1},{y + 1},{width},{height},1,1,1\n")
    patchcsk(capfd, "track", bag, *ROI, "--out", tmp_path / "run.csv")
    files = tmp_path / "run.csv", tmp_path / "gt.txt"
    assert patchcsk(capfd, "compare", *files, "--tolerance", 1).code == 0


@pytest.mark.parametrize("kind", ["folder", "video", "bag"])
def test_frames_over_the_size_limit_are_not_exported(capfd, folder, tmp_path, kind):
    wide = np.zeros((16, 16400, 3), np.uint8)
    cv2.imwrite(str(folder / "3.png"), wide)
    source = {
        "folder": lambda: folder,
        "video": lambda: encode_video(tmp_path / "a.mkv", [wide], "ffv1"),
        "bag": lambda: bags.write_bag(tmp_path / "bag", bags.camera([FRAMES[0], wide])),
    }[kind]()
    assert patchcsk(capfd, "export", source, tmp_path / "out").is_refusal(
        "16400x16, over the limit"
    )
    assert not list(tmp_path.glob("out/*"))


def test_frames_that_are_mostly_broken_are_not_exported(capfd, folder, tmp_path):
    for number in range(2, 14):
        (folder / f"{number}.png").write_bytes(b"junk")
    outcome = patchcsk(capfd, "export", folder, tmp_path / "out")
    assert (outcome.code, "12 of 20 frames cannot be read" in outcome.err) == (2, True)
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize("kind", ["folder", "video", "bag"])
def test_part_of_a_recording_keeps_its_frame_numbers(capfd, folder, tmp_path, kind):
    source = {
        "folder": lambda: folder,
        "video": lambda: write_video(tmp_path / "a.mp4", FRAMES),
        "bag": lambda: bags.write_bag(tmp_path / "bag", bags.camera(FRAMES)),
    }[kind]()
    found = (f"{n},-1,{x + 1},{y + 1},{w},{h},1\n" for n, (x, y, w, h) in enumerate(BOXES, 1))
    (tmp_path / "det.txt").write_text("".join(found))
    for first in (["--roi", ",".join(map(str, BOXES[7]))], ["--detections", tmp_path / "det.txt"]):
        rows = patchcsk(capfd, "track", source, *first, "--start", 7, "--end", 12).rows
        assert [int(row["frame"]) for row in rows] == list(range(7, 13))
        np.testing.assert_allclose(boxes_of(rows), BOXES[7:13], atol=1)
    assert rows[0]["stamp_ns"] == patchcsk(capfd, "track", source, *ROI).rows[7]["stamp_ns"]
    assert patchcsk(capfd, "track", source, *ROI, "--start", 20).is_refusal("ends before frame 20")
    assert patchcsk(capfd, "track", source, *ROI, "--start", 2, "--end", 1).is_refusal("before")
