import csv

import pytest

from patchcsk_ros import Box, MultiTracker
from patchcsk_ros.io.bag import Bag
from patchcsk_ros.io.mot import read_rows
from patchcsk_ros.io.run_csv import read_run
from patchcsk_ros.sim.crowd import Crowd
from support import bags
from support.command import patchcsk, write_folder
from support.rig import stamp
from support.scenes import picture

CROWD, FRAMES = Crowd(3), 30
ROIS = [word for box in CROWD.true_boxes(0) for word in ("--roi", ",".join(map(str, box)))]


def rows(score):
    return "".join(
        f"{index + 1},{name},{x + 1:.2f},{y + 1:.2f},{width:.1f},{height:.1f},{score},-1,-1,-1\n"
        for index in range(FRAMES)
        for name, (x, y, width, height) in enumerate(CROWD.true_boxes(index), 1)
    )


@pytest.fixture(scope="module")
def sequence(tmp_path_factory):
    """In MOTChallenge's layout."""
    folder = tmp_path_factory.mktemp("mot") / "tiles"
    write_folder(folder / "img1", map(CROWD.frame, range(FRAMES)))
    for name, score in (("gt", 1), ("det", 54)):
        (folder / name).mkdir()
        (folder / name / f"{name}.txt").write_text(rows(score))
    return folder


def test_several_rois_give_a_row_each_and_mot_rows(capfd, sequence, tmp_path):
    for _ in range(2):  # its own rows may be overwritten
        outcome = patchcsk(capfd, "track", sequence, *ROIS, "--mot", tmp_path / "run.txt")
        assert [row["id"] for row in outcome.rows] == ["1", "2", "3"] * FRAMES
    written = read_rows(tmp_path / "run.txt")
    assert len(written) == 3 * FRAMES
    assert all(row.box.iou(CROWD.true_boxes(row.frame)[row.id - 1]) > 0.85 for row in written)
    assert written[0].box == pytest.approx(CROWD.true_boxes(0)[0], abs=1e-3)


@pytest.mark.parametrize(
    ("slow", "idle"), [([], 0), (["--detector-every", 6, "--detector-delay", 0.2], 6)]
)
def test_a_file_of_detections_starts_the_targets_when_its_boxes_are_due(
    capfd, sequence, slow, idle
):
    detections = ["--detections", sequence / "det/det.txt", "--score-divisor", 60]
    found = patchcsk(capfd, "track", sequence, *detections, "--max-targets", 8, *slow).rows
    assert [row["state"] for row in found] == ["idle"] * idle + ["tracking"] * 3 * (FRAMES - idle)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--detections", "det/det.txt", "--score-divisor", 1000], "no track started"),
        (["--detections", "det/det.txt", "--detector-every", 0], "1 or more"),
        (["--detections", "missing.txt"], "missing.txt"),
        ([*ROIS, "--detector-delay", 1], "need --detections"),
        ([*ROIS, "--max-targets", 2], "given 3 times"),
        ([*ROIS, "--roi", "900,900,20,20"], "outside"),
        (["--roi", "900,900,20,20", *ROIS], "outside"),
        ([*ROIS, "--mot", "gt/gt.txt"], "overwrite"),
    ],
)
def test_bad_options_name_their_cause(capfd, sequence, monkeypatch, options, cause):
    monkeypatch.chdir(sequence)
    assert patchcsk(capfd, "track", "img1", *options).is_refusal(cause)


@pytest.mark.parametrize(
    "resaved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "frame,id,x,y,w,h,score\n\n" + text.replace(",", ", "),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", " "),
    ],
)
def test_resaved_rows_read_alike(tmp_path, sequence, resaved):
    (tmp_path / "rows.txt").write_bytes(resaved(rows(1)).encode())
    assert read_rows(tmp_path / "rows.txt") == read_rows(sequence / "gt/gt.txt")


@pytest.mark.parametrize(("cell", "cause"), [("", "is empty"), ("N/A", "field 1 is 'N/A'")])
def test_a_bad_first_cell_is_named(tmp_path, cell, cause):
    (tmp_path / "det.txt").write_text("".join(f"{n},1,9,9,20,20,1\n" for n in (cell, 2, 3)))
    with pytest.raises(ValueError, match=f"line 1.*{cause}"):
        read_rows(tmp_path / "det.txt")


def test_a_bad_row_is_named(tmp_path):
    (tmp_path / "rows.txt").write_text("1,1,5,5,9,9,1\n2,1,5,five,9,9,1\n")
    with pytest.raises(ValueError, match="line 2"):
        read_rows(tmp_path / "rows.txt")


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda row: [{**row, "id": f"n{row['id']}"}], 0),
        (lambda row: [row] * (row["id"] != "3"), 1),
        (lambda row: [row] + [{**row, "id": "4", "x": "5"}] * (row["id"] == "3"), 1),
        (
            lambda row: [
                {**row, "id": str(int(row["id"]) % 3 + 1)} if int(row["frame"]) > 15 else row
            ],
            1,
        ),
    ],
)
@pytest.mark.parametrize("limit", [[], ["--min-auc", 0.9]])
def test_compare_pairs_targets_whatever_their_names(capfd, sequence, tmp_path, spoil, code, limit):
    baseline = patchcsk(capfd, "track", sequence, *ROIS)
    (tmp_path / "baseline.csv").write_text(baseline.out)
    with (tmp_path / "run.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(baseline.rows[0]))
        writer.writeheader()
        writer.writerows(spoilt for row in baseline.rows for spoilt in spoil(row))
    files = tmp_path / "run.csv", tmp_path / "baseline.csv"
    assert patchcsk(capfd, "compare", *files, *limit).code == code


@pytest.mark.parametrize("kind", bags.DETECTOR_TYPES)
def test_each_detectors_type_is_read_from_a_bag(capfd, tmp_path, kind):
    box = Box(100, 80, 64, 48)
    records = bags.camera([picture(box)] * 4)
    records.insert(2, ("/yolo", stamp(1) + 1, bags.detector_message(kind, [box], stamp(0))))
    wanted = "41" if "yolo_msgs" in kind else "cup"
    (tmp_path / "p.yaml").write_text(f"/**: {{ros__parameters: {{target_class: {wanted}}}}}")
    bag = bags.write_bag(tmp_path / "bag", records)
    found = patchcsk(capfd, "track", bag, "--config", tmp_path / "p.yaml").rows
    assert [row["state"] for row in found] == ["idle", "idle", "tracking", "tracking"]


def test_recorded_commands_are_replayed_and_names_stay_text(capfd, tmp_path):
    names, boxes = ["=1+1", "two\nlines"], CROWD.true_boxes(0)
    adds = [bags.detection(box, stamp(0), name=n) for n, box in zip(names, boxes, strict=False)]
    records = [("/patchcsk_tracker/add", stamp(0) - 1, message) for message in adds]
    records += bags.camera(map(CROWD.frame, range(3)))
    records.append(
        ("/patchcsk_tracker/remove", stamp(1) + 1, bags.new("std_msgs/String", names[0]))
    )
    bag, run = bags.write_bag(tmp_path / "bag", records), tmp_path / "run.csv"
    options = ["--max-targets", 2, "--out", run, "--out-bag", tmp_path / "out"]
    assert patchcsk(capfd, "track", bag, *options).code == 0
    assert [list(frame) for frame in read_run(run).values()] == [["'=1+1", "two\\nlines"]] * 2 + [
        ["two\\nlines"]
    ]
    arrays = Bag(tmp_path / "out").records(["/patchcsk_tracker/detections"])
    assert [each.id for each in next(arrays).message.detections] == names


@pytest.mark.parametrize("bad", ["a ", " a", "a\xa0", "7" * 5000, "x" * 200_000], ids=len)
def test_a_bad_id_is_refused_where_it_enters_and_the_longest_is_kept(capfd, tmp_path, bad):
    names, boxes = ["a", bad, "7" * 128], CROWD.true_boxes(0)
    adds = [bags.detection(box, stamp(0), name=n) for n, box in zip(names, boxes, strict=True)]
    records = [("/patchcsk_tracker/add", stamp(0) - 1, message) for message in adds]
    bag = bags.write_bag(tmp_path / "bag", records + bags.camera(map(CROWD.frame, range(2))))
    run, options = tmp_path / "run.csv", ["--max-targets", 3, "--mot", tmp_path / "run.txt"]
    outcome = patchcsk(capfd, "track", bag, "--out", run, *options)
    cause = "at most 128 characters" if len(bad) > 2 else "white space"
    assert (outcome.code, cause in outcome.err) == (0, True)
    assert list(read_run(run)[1]) == ["a", "7" * 128]
    assert patchcsk(capfd, "compare", run, run).code == 0
    with pytest.raises(ValueError, match=cause):
        MultiTracker().add(boxes[0], bad)


def test_bench_scores_a_mot_folder(capfd, sequence, tmp_path):
    pytest.importorskip("trackeval")
    options = ["--trackers", "default", "--jobs", 1, "--report", tmp_path]
    table = patchcsk(capfd, "bench", sequence.parent, *options).out
    prompt, late = (float(line.split("|")[5]) for line in table.splitlines()[-2:])
    assert prompt > 0.9 > late > 0.7
    assert table.splitlines()[-1] in (tmp_path / "report.md").read_text()
