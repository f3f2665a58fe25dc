import subprocess
import sys

import cv2
import numpy as np
import pytest

from patchcsk_ros.io.run_video import VideoFile
from support.command import boxes_of, patchcsk, patchcsk_apart, write_folder
from support.scenes import START, drift, noisy, picture
from support.videos import cut, write_video

BOXES = drift(24)
FRAMES = [picture(box) for box in BOXES]
ROI = ("--roi", "100,80,64,48")


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "frames", FRAMES)


@pytest.fixture
def video(tmp_path):
    file = VideoFile(tmp_path / "clip.avi", 10)
    for frame in FRAMES:
        file.write(frame)
    file.close()
    return tmp_path / "clip.avi"


def test_a_folder_gives_a_row_per_frame(capfd, tmp_path):
    outcome = patchcsk(capfd, "track", write_folder(tmp_path / "f", [*FRAMES, picture()]), *ROI)
    lines = outcome.out.splitlines()
    assert lines[0] == (
        "frame,stamp_ns,id,state,x,y,width,height,score,scale_x,scale_y,"
        "selected,roll,bearing_x,bearing_y,bearing_z,position_x,position_y,position_z"
    )
    assert lines[1].endswith(",1.0000,1.0000,1,0.0000,,,,,,")
    assert lines[-1].endswith(",,,1,,,,,,,")
    assert lines[1].startswith("0,0,1,tracking,100.000,80.000,64.000,48.000,")
    assert lines[-1].startswith("24,800000000,1,occluded,,,,,")
    np.testing.assert_allclose(boxes_of(outcome.rows[:-1]), BOXES, atol=1)
    assert (outcome.code, outcome.err) == (0, "25 frames: 24 tracking, 1 occluded\n")


def test_a_video_keeps_its_own_times_and_can_be_annotated(capfd, video, tmp_path):
    rows = patchcsk(capfd, "track", video, *ROI, "--video", tmp_path / "seen.mp4").rows
    assert [int(row["stamp_ns"]) for row in rows] == [index * 10**8 for index in range(24)]
    np.testing.assert_allclose(boxes_of(rows), BOXES, atol=1)
    annotated = cv2.VideoCapture(str(tmp_path / "seen.mp4"))
    assert annotated.get(cv2.CAP_PROP_FRAME_COUNT) == 24
    blue, green, red = annotated.read()[1][79:81, 110:150].mean(axis=(0, 1))
    assert green > max(blue, red) + 60


def test_the_parameter_file_counts_and_the_roi_wins_over_it(capfd, folder, tmp_path):
    config = tmp_path / "p.yaml"
    config.write_text("/**:\n  ros__parameters:\n    rho: 0\n    initial_roi: [10, 20, 30, 40]\n")
    rows = patchcsk(capfd, "track", folder, "--config", config).rows
    assert boxes_of(rows)[0] == [10, 20, 30, 40]
    assert {row["scale_x"] for row in rows} <= {"1.0000", ""}
    rows = patchcsk(capfd, "track", folder, "--config", config, "--roi", "-5,80,64,48").rows
    assert boxes_of(rows[:1]) == [[-5, 80, 64, 48]]


def test_a_file_for_several_trackers_needs_a_namespace(capfd, folder, tmp_path):
    (config := tmp_path / "p.yaml").write_text(
        "/front/**: {ros__parameters: {initial_roi: [100, 80, 64, 48]}}\n"
        "/rear/**: {ros__parameters: {initial_roi: [10, 20, 30, 40]}}\n"
    )
    command = "track", folder, "--end", 0, "--config", config
    assert patchcsk(capfd, *command).is_refusal(
        "(/front/**, /rear/**); choose one with --namespace"
    )
    assert boxes_of(patchcsk(capfd, *command, "--namespace", "front").rows) == [list(START)]


def test_the_parameter_file_may_be_a_pipe(folder):
    config = "/**: {ros__parameters: {initial_roi: [100, 80, 64, 48]}}"
    assert patchcsk_apart("track", folder, "--config", "/dev/stdin", input=config).code == 0


def test_a_broken_frame_keeps_its_row(capfd, folder):
    (folder / "5.png").write_bytes(b"junk")
    outcome = patchcsk(capfd, "track", folder, *ROI)
    assert [row["state"] for row in outcome.rows[3:6]] == ["tracking", "skipped", "tracking"]
    assert "5.png" in outcome.err


def test_a_video_cut_short_says_so_and_keeps_its_rows(capfd, video, tmp_path):
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert patchcsk(capfd, "track", video, *ROI, "--out", tmp_path / "run.csv").is_refusal(
        "cut short"
    )
    assert 5 < len((tmp_path / "run.csv").read_text().splitlines()) < 20
    assert patchcsk(capfd, "compare", tmp_path / "run.csv", tmp_path / "run.csv").is_refusal(
        "did not finish"
    )


@pytest.mark.parametrize(
    ("name", "sound", "trimmed"),
    [("a.mp4", 0, 9), ("a.mp4", 4, 9), ("a.mp4", 4, 0), ("a.mkv", 4, 0)],
)
def test_an_intact_video_is_tracked_and_the_same_one_cut_is_not(
    capfd, tmp_path, name, sound, trimmed
):
    random = np.random.default_rng(0)
    video = write_video(tmp_path / name, [noisy(f, 4, random) for f in FRAMES], sound, trimmed)
    roi = ",".join(map(str, BOXES[trimmed]))
    outcome = patchcsk(capfd, "track", video, "--roi", roi)
    assert outcome.code == 0
    np.testing.assert_allclose(boxes_of(outcome.rows), BOXES[trimmed:], atol=1)
    assert patchcsk_apart("track", cut(video, 0.8), "--roi", roi).is_refusal("cut short")


def test_one_of_two_series_is_tracked(capfd, folder):
    for number in range(1, 25):
        cv2.imwrite(str(folder / f"{number}_mask.png"), np.zeros((240, 320), np.uint8))
    assert patchcsk(capfd, "track", folder, *ROI).is_refusal("--series 1.png")
    rows = patchcsk(capfd, "track", folder, *ROI, "--series", "1.png").rows
    np.testing.assert_allclose(boxes_of(rows), BOXES, atol=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nothing to track"),
        (["--roi", "1,2,3"], "--roi must be"),
        (["--roi", "0.1,0.1,0.5,0.5"], "pixels are expected"),
        (["--roi", "900,900,30,30"], "outside the 320x240 frame"),
        ([*ROI, "--topic", "/image"], "not a bag"),
        ([*ROI, "--config", "missing.yaml"], "missing.yaml: No such file"),
        ([*ROI, "--out", "no/such/folder.csv"], "does not exist"),
        ([*ROI, "--video", "seen.gif"], "must end in"),
        ([*ROI, "--depth-topic", "/depth"], "not a bag"),
        ([*ROI, "--namespace", "front"], "trackers of --config or of a bag"),
        (["--fast"], "unrecognized"),
    ],
)
def test_bad_arguments_get_one_line(capfd, folder, arguments, cause):
    assert patchcsk(capfd, "track", folder, *arguments).is_refusal(cause)


def test_sources_without_frames_get_one_line(capfd, tmp_path):
    assert patchcsk(capfd, "track", tmp_path, *ROI).is_refusal("no frames")
    assert patchcsk(capfd, "track", tmp_path / "gone.mp4", *ROI).is_refusal("does not exist")
    (tmp_path / "empty.mp4").touch()
    assert patchcsk(capfd, "track", tmp_path / "empty.mp4", *ROI).is_refusal("no frames")


def test_an_input_is_never_overwritten(capfd, folder, video, tmp_path):
    (tmp_path / "link.avi").symlink_to(video)
    before = video.read_bytes(), (folder / "3.png").read_bytes()
    assert patchcsk(capfd, "track", video, *ROI, "--video", tmp_path / "link.avi").is_refusal(
        "overwrite"
    )
    assert patchcsk(capfd, "track", folder, *ROI, "--out", folder / "3.png").is_refusal("overwrite")
    assert (video.read_bytes(), (folder / "3.png").read_bytes()) == before
    assert [
        patchcsk(capfd, "track", folder, *ROI, "--out", folder / "run.csv").code for _ in "12"
    ] == [0, 0]


def test_a_failed_run_keeps_the_old_rows_but_they_no_longer_pass(capfd, folder, tmp_path):
    run, baseline = tmp_path / "run.csv", tmp_path / "baseline.csv"
    for out in (run, baseline):
        patchcsk(capfd, "track", folder, *ROI, "--out", out)
    assert patchcsk(capfd, "track", tmp_path / "gone", *ROI, "--out", run).code == 2
    assert run.read_bytes() == baseline.read_bytes()
    assert patchcsk(capfd, "compare", run, baseline).is_refusal("did not finish")
    patchcsk(capfd, "track", folder, *ROI, "--out", run)
    assert patchcsk(capfd, "compare", run, baseline).code == 0


def test_the_module_runs_and_imports_only_what_a_folder_needs(folder):
    command = [sys.executable, "-X", "importtime", "-m", "patchcsk_ros", "track", folder, *ROI]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"0,0,1,tracking,{START.x:.3f}" in done.stdout
    loaded = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert loaded & {"numpy", "rclpy", "av", "rosbags", "matplotlib"} == {"numpy"}


def test_ground_truth_beside_the_frames_is_not_overwritten(capfd, folder, tmp_path):
    truth = tmp_path / "groundtruth_rect.txt"
    truth.write_text("1,2,30,40\n")
    assert patchcsk(capfd, "track", folder, *ROI, "--out", truth).is_refusal("overwrite")
    assert truth.read_text() == "1,2,30,40\n"


def test_a_run_of_mostly_broken_frames_fails(capfd, folder):
    for number in range(2, 20):
        (folder / f"{number}.png").write_bytes(b"junk")
    outcome = patchcsk(capfd, "track", folder, *ROI)
    assert (outcome.code, len(outcome.rows)) == (2, 24)
    assert "18 of 24 frames were skipped" in outcome.err
