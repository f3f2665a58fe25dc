import cv2
import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.evaluation import cover, peers
from patchcsk_ros.evaluation.datasets import Still, find_targets
from patchcsk_ros.evaluation.ground_truth import read_ground_truth
from patchcsk_ros.evaluation.metrics import Scores
from support.scenes import START, drift, moved, picture

A, B = Box(10, 20, 30, 40), Box(11.5, 21, 30, 40)


def test_the_one_pass_rule_on_a_worked_example():
    half_off, far_off = moved(A, 15), moved(A, 100)
    scores = Scores.of([A, half_off, None, far_off, A], [A, A, A, A, None])
    # IoUs 1, 1/3, 1/3 (repeated) and 0 are above 20, 7, 7 and none of the 21 thresholds.
    assert scores.auc == pytest.approx((20 + 7 + 7) / 21 / 4)
    assert scores.within(20) == 0.75


def test_the_long_term_measures_on_a_worked_example():
    run, truth = [A, moved(A, 15), None, moved(A, 100), A, None], [A, A, A, A, None, None]
    measures = Scores.of(run, truth).measures
    # Of four boxes, one is far off and one has no target. Of four targets, one has no box.
    assert measures[:4] == pytest.approx((4 / 3 / 4, 4 / 3 / 4, 2 / 6, 1 / 4))
    silent = Scores.of([A, None, None, None], [A] * 4).measures
    assert (silent.precision, silent.recall, silent.f) == (1, 0.25, 0.4)


def test_frames_before_the_first_detection_score_nothing():
    assert Scores.of([None, A], [A, A]).within(20) == 0.5


@pytest.mark.parametrize(
    "text",
    [
        "11,21,30,40\n12.5,22,30,40\n",
        "11\t21\t30\t40\r\n12.5\t22\t30\t40",
        " 11  21 30 40 \n\n12.5 22 30 40\n\n\n",
        "\ufeffx, y, w, h\n11, 21, 30, 40,\n# moved\n12.5, 22, 30, 40,\n",
        "11\t21,30,40\n12.5 22;30,40\n",
        "11;21;30;40\n12,5;22;30;40\n;;;\n",
        '"11","21","30","40"\n"12.5","22","30","40"\n',
        "11,21,41,21,41,61,11,61\n27,22,42.5,40,27,62,12.5,40\n",
    ],
)
def test_ground_truth_reads_alike(tmp_path, text):
    (tmp_path / "truth.txt").write_bytes(text.encode())
    assert read_ground_truth(tmp_path / "truth.txt", 2) == [A, B]


@pytest.mark.parametrize("gap", ["NaN,NaN,NaN,NaN", "nan", "0,0,0,0", ""])
def test_a_row_without_a_target_keeps_its_place(tmp_path, gap):
    (tmp_path / "truth.txt").write_text(f"11,21,30,40\n{gap}\n12.5,22,30,40\n")
    assert read_ground_truth(tmp_path / "truth.txt", 3) == [A, None, B]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1,2,3,4\n1,2,3\n", "line 2"),
        ("1,2,3,4\nx\n", "line 2"),
        ("n/a,2,3,4\n1,2,3,4\n", "line 1"),
        ("#DIV/0!,2,3,4\n1,2,3,4\n", "line 1"),
        ("", "no boxes"),
        ("x1,y1,x2,y2\n1,2,3,4", "two corners"),
    ],
)
def test_bad_ground_truth_is_named(tmp_path, text, reason):
    (tmp_path / "truth.txt").write_text(text)
    with pytest.raises(ValueError, match=reason):
        read_ground_truth(tmp_path / "truth.txt")


def otb_folder(folder, frames, **rows):
    (folder / "img").mkdir(parents=True)
    for number in range(1, frames + 1):
        (folder / "img" / f"{number:04}.jpg").touch()
    for suffix, count in rows.items():
        name = f"groundtruth_rect{suffix.replace('only', '').replace('_', '.')}.txt"
        (folder / name).write_text("1,1,9,9\n" * count)


@pytest.mark.parametrize(
    ("name", "frames", "first", "last"),
    [
        ("David", 770, 300, 770),
        ("David", 471, 1, 471),
        ("Football1", 81, 1, 74),
        ("Freeman3", 474, 1, 460),
        ("Freeman4", 297, 1, 283),
        ("Diving", 231, 1, 215),
    ],
)
def test_otbs_scored_ranges(tmp_path, name, frames, first, last):
    otb_folder(tmp_path / name, frames, only=last - first + 1)
    (target,) = find_targets([tmp_path])
    assert target.numbers == range(first - 1, last)


def test_otbs_double_and_empty_targets(tmp_path):
    otb_folder(tmp_path / "Jogging", 5, _1=5, _2=5)
    otb_folder(tmp_path / "Human4", 5, _1=0, _2=5)
    assert [target.name for target in find_targets([tmp_path])] == [
        "Human4.2",
        "Jogging.1",
        "Jogging.2",
    ]


def test_unequal_lengths_are_never_cut_to_fit(tmp_path):
    otb_folder(tmp_path / "Mine", 6, only=5)
    with pytest.raises(ValueError, match="5 rows, but there are 6 frames"):
        find_targets([tmp_path])


@pytest.mark.parametrize("name", ["csk", "stc"])
def test_the_baselines_follow_a_drift(name):
    boxes = drift(20)
    update = peers.available()[name](Still(picture(START), 0), START)
    assert [update(Still(picture(box), 0)).box for box in boxes[1:]][-1].centre == pytest.approx(
        boxes[-1].centre, abs=2
    )


def test_the_cover_hides_frames_25_to_54_and_tells_the_methods_apart():
    truth = drift(70, 1, 0)
    frames = [picture(box) for box in truth]
    stills = [Still(frame, index / 30) for index, frame in enumerate(frames)]
    hidden = cover.covered(stills, truth, [picture(seed=9)])
    changed = [index for index in range(70) if not np.array_equal(frames[index], hidden[index][0])]
    region = cv2.boundingRect((frames[30] != hidden[30][0]).any(axis=2).astype(np.uint8))
    assert changed == list(range(25, 55))
    assert region == (112, 70, 119, 68)
    available = peers.available()
    assert cover.run_cover_test(available["default"], hidden, truth) == (0, True)
    assert cover.run_cover_test(available["paper"], hidden, truth).reports_hidden == 1
