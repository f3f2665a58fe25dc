import json

import cv2
import numpy as np
import pytest

from patchcsk_ros.evaluation.absence import Absence, run_absence_test
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.evaluation.metrics import Measures, Scores
from patchcsk_ros.evaluation.passes import passes_over
from patchcsk_ros.evaluation.peers import Report
from patchcsk_ros.evaluation.significance import differences, load_records
from patchcsk_ros.evaluation.strips import first_failure
from support.command import patchcsk, write_folder
from support.scenes import START, drift, moved, picture


def write_truth(folder, boxes):
    rows = [f"{b.x + 1},{b.y + 1},{b.width},{b.height}\n" if b else "NaN\n" for b in boxes]
    (folder / "groundtruth_rect.txt").write_text("".join(rows))


def write_video(folder, boxes, rate=10, truth=None):
    folder.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(
        str(folder / "v.avi"), cv2.VideoWriter_fourcc(*"MJPG"), rate, (320, 240)
    )
    for box in boxes:
        writer.write(picture(*[box] if box else []))
    writer.release()
    write_truth(folder, truth or boxes)


def row(text, *first_cells):
    """The one table row that starts with these cells, by its table's header."""
    found = []
    for block in text.split("\n\n"):
        header, *rows = ([c.strip() for c in line.split("|")[1:-1]] for line in block.split("\n"))
        wanted = [cells for cells in rows if tuple(cells[: len(first_cells)]) == first_cells]
        found += [dict(zip(header, cells, strict=True)) for cells in wanted]
    (only,) = found
    return only


def test_the_report_keeps_names_as_text(capfd, tmp_path):
    folder, boxes = tmp_path / "set" / "a|b<i>", drift(70, 1, 0)
    write_folder(folder / "img", map(picture, boxes))
    write_truth(folder, boxes)
    outcome = patchcsk(
        capfd, "bench", tmp_path / "set", "--trackers", "default,stc", "--report", tmp_path / "r"
    )
    ours = row(outcome.out, "default")
    assert float(ours["AUC"]) > 0.93
    assert float(ours["F"]) > 0.95
    assert [ours[title] for title in ("Wrong", "Missed", "Reports hidden", "Finds again")] == [
        *["0.0%"] * 3,
        "100.0%",
    ]
    assert (tmp_path / "r/report.md").read_text().count("| a&#124;b&#60;i&#62;, forward |") == 4
    plots = {file.stem for file in tmp_path.glob("r/*.png")}
    assert plots == {"success", "precision", "speed", "score"}


def test_datasets_and_held_out_targets_are_reported_apart(capfd, tmp_path):
    boxes = drift(20)
    write_video(tmp_path / "set/easy/one", boxes)
    # From frame 10 on its labels are elsewhere, so half of the boxes count as wrong.
    write_video(tmp_path / "set/hard/two", boxes, truth=boxes[:10] + [moved(START, -90)] * 10)
    (tmp_path / "held").write_bytes(b"\xef\xbb\xbf# never tuned on\r\n two \r\n\r\n")
    common = ["bench", tmp_path / "set", "--trackers", "default"]
    out = patchcsk(capfd, *common, "--held-out", tmp_path / "held", "--report", tmp_path / "r").out
    assert row(out, "default")["Wrong"] == "25.0%"
    assert [row(out, group)["Wrong"] for group in ("easy", "the rest")] == ["0.0%"] * 2
    assert [row(out, group)["Wrong"] for group in ("hard", "held out")] == ["50.0%"] * 2
    assert "two, forward: wrong from frame 10" in (tmp_path / "r/report.md").read_text()
    (strip,) = tmp_path.glob("r/*.jpg")
    assert cv2.imread(str(strip)).shape == (160, 8 * 160, 3)

    out = patchcsk(capfd, *common, "--skip", tmp_path / "held", "--against", tmp_path / "r").out
    assert row(out, "default")["Wrong"] == "0.0%"
    change = row(out, "default over the earlier run")
    assert (change["Targets"], change["F"][:6]) == ("1", "+0.000")


def absence_of(target, targets):
    return Absence.of(target, [still.stamp for still in target.stills()], targets)


@pytest.mark.parametrize(
    ("boxes", "takes_part"),
    [
        ([START] * 90, True),
        ([START] * 89, False),
        ([START] * 30 + [None] * 30 + [START] * 30 + [None], True),
        ([START] * 70 + [None] + [START] * 29, False),
    ],
)
def test_the_absence_test_needs_nine_seconds_that_end_in_sight(tmp_path, boxes, takes_part):
    write_video(tmp_path, boxes)
    (target,) = targets = find_targets([tmp_path])
    assert bool(absence_of(target, targets)) == takes_part


def test_the_camera_looks_away_from_second_2_to_6_and_each_measure_has_its_frames(tmp_path):
    write_video(tmp_path / "long", [START] * 100)
    write_folder(tmp_path / "short/img", [np.zeros((60, 80, 3), np.uint8)] * 3)
    write_truth(tmp_path / "short", [START] * 3)
    targets = find_targets([tmp_path])
    absence = absence_of(targets[0], targets)
    stills = list(absence.stills())
    assert [still.pixels.any() for still in stills] == [True] * 20 + [False] * 40 + [True] * 30
    assert [still.stamp for still in stills] == pytest.approx(np.arange(90) / 10)
    assert {still.pixels.shape for still in stills} == {(240, 320, 3)}

    def scored(last_second):
        boxes = [START] * 24 + [None] * 36 + [moved(START, 90)] * 6 + [None] * 14 + last_second
        return run_absence_test(
            lambda *_: lambda still: Report(boxes[round(10 * still.stamp)]), absence
        )

    assert scored([None] * 4 + [START] * 6) == (True, 0.2, 0.1)
    assert scored([moved(START, 40)] * 5 + [START] * 5) == (False, 0.2, 0.1)


def test_the_absence_test_tells_the_methods_apart(capfd, tmp_path):
    write_video(tmp_path / "set/long", drift(90, 1, 0))
    write_folder(tmp_path / "set/short/img", [picture(START, seed=9)] * 3)
    write_truth(tmp_path / "set/short", [START] * 3)
    options = ["--trackers", "default,paper", "--jobs", 1]
    out = patchcsk(capfd, "bench", tmp_path / "set", *options).out
    assert list(row(out, "default", "1").values())[2:] == ["100.0%", "0.0%", "0.0%"]
    assert row(out, "paper", "1")["Reported while away"] == "100.0%"


def test_all_cores_give_what_one_gives(capfd, tmp_path):
    write_video(tmp_path / "set/one", drift(12))
    for jobs in (1, 2):
        options = ["--trackers", "default", "--reversed", "--starts", 2, "--jobs", jobs]
        patchcsk(capfd, "bench", tmp_path / "set", *options, "--report", tmp_path / str(jobs))
    one, two = (json.loads((tmp_path / f"{jobs}/measures.json").read_text()) for jobs in (1, 2))
    assert one == two
    assert len(one["default"]["set/one"]) == 4


def test_passes_play_the_right_frames_with_the_true_stamps(tmp_path):
    boxes = [None, *drift(4, 9), None, *drift(9, 9)[5:], None]
    write_video(tmp_path, boxes)
    passes = passes_over(*find_targets([tmp_path]), starts=2, also_reversed=True)
    labels = [each.label for each in passes]
    assert labels == ["forward", "forward from 6", "reversed", "reversed from 4"]
    for each, numbers in zip(passes, [(1, 11), (6, 11), (9, 0, -1), (4, 0, -1)], strict=True):
        shown, stills = [boxes[number] for number in range(*numbers)], list(each.stills())
        assert each.truth == shown
        assert np.diff([still.stamp for still in stills]) == pytest.approx(0.1)
        for still, box in zip(stills, shown, strict=True):
            assert cv2.absdiff(still.pixels, picture(*[box] if box else [])).mean() < 4


def test_a_gain_on_every_target_is_beyond_noise_and_one_flip_is_not():
    before = [Measures(p, p, 0.1, 0, p) for p in np.linspace(0.2, 0.7, 30)]
    better = [each._replace(precision=each.precision + 0.02) for each in before]
    flipped = [Measures(0.9, 0.9, 0, 0, 0.9), *before[1:]]
    steady, lucky = (differences(list(zip(now, before, strict=True))) for now in (better, flipped))
    assert lucky["F"].change > steady["F"].change > 0
    assert steady["F"].is_beyond_noise
    assert not steady["AUC"].is_beyond_noise
    assert not lucky["F"].is_beyond_noise
    assert not differences(list(zip(better, before, strict=True))[:3])["F"].is_beyond_noise


@pytest.mark.parametrize(
    ("auc", "cause"), [("NaN", "auc is nan"), ("null", "auc is None"), ("0.5,", "line 1 column")]
)
def test_a_bad_figure_in_an_earlier_report_is_named(tmp_path, auc, cause):
    measures = f'"precision": 1, "recall": 1, "wrong": 0, "missed": 0, "auc": {auc}'
    (tmp_path / "measures.json").write_text('{"default": {"a": {"b": {' + measures + "}}}}")
    with pytest.raises(ValueError, match=cause):
        load_records(tmp_path)


@pytest.mark.parametrize(
    ("run", "failure"),
    [
        ([START] * 5 + [None] * 9 + [START] * 6, None),
        ([START] * 5 + [None] * 10 + [moved(START, 90)] * 5, (5, "missed")),
        ([START] * 5 + [None] * 3 + [moved(START, 90)] * 12, (8, "wrong")),
    ],
)
def test_the_first_failure(run, failure):
    assert first_failure(Scores.of(run, [START] * 20)) == failure


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--trackers", "sam"], "unknown tracker 'sam'"),
        (["--trackers", "nanotrack"], "needs --nanotrack"),
        (["--nanotrack", "a.onnx", "b.onnx"], "NanoTrack"),
        (["--starts", 0], "--starts must be above 0"),
        (["--rate", "nan"], "--rate must be above 0"),
        (["--skip", "all"], "leaves no target"),
        (["--held-out", "stranger"], "names 'other', which is not among"),
        (["--against", "all"], "is not a measures.json"),
        (["--against", "."], "measures.json: No such file"),
    ],
)
def test_bad_options_are_refused(capfd, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "one", drift(3))
    (tmp_path / "all").write_text("one")
    (tmp_path / "stranger").write_text("other")
    assert patchcsk(capfd, "bench", ".", "--trackers", "default", *options).is_refusal(cause)


def test_bad_folders_are_refused(capfd, tmp_path):
    def refuses(cause):
        return patchcsk(capfd, "bench", tmp_path, "--trackers", "default").is_refusal(cause)

    assert refuses("no groundtruth_rect.txt")
    write_video(tmp_path, drift(4), truth=drift(5))
    assert refuses("5 rows, but there are 4 frames")
    (tmp_path / "v.avi").write_text("not a video")
    assert refuses("v.avi has no frames")
    (tmp_path / "w.mp4").touch()
    assert refuses("several videos")
