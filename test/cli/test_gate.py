"""`patchcsk compare` as a gate: no bad run passes the documented recipe, and a good one does."""

import csv
import io
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import cv2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patchcsk_ros import Box
from patchcsk_ros.cli.main import main
from patchcsk_ros.io.run_csv import COLUMNS
from support.command import RECIPE, patchcsk, patchcsk_apart, write_folder
from support.scenes import START, drift, moved, picture

FAR = Box(5000, 5000, 40, 40)
STILL = [{"1": START}] * 100


def write_run(path, frames):
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(COLUMNS[: COLUMNS.index("selected")])
        for number, boxes in enumerate(frames):
            rows.writerows(
                [number, 0, name, "tracking", *box, 1, 1, 1] for name, box in boxes.items()
            )
            if not boxes:
                rows.writerow([number, 0, "", "idle"])
    return path


@st.composite
def good_runs(draw):
    """Up to three targets of any size, each of which may be away, and come back under a new id."""
    frames = [{} for _ in range(draw(st.integers(20, 150)))]
    for target in range(draw(st.integers(1, 3))):
        first = Box(10, 400 * target, draw(st.integers(4, 200)), draw(st.integers(4, 200)))
        leaves = draw(st.integers(1, len(frames)))
        returns, is_renamed = draw(st.integers(leaves, len(frames))), draw(st.booleans())
        for number, box in enumerate(drift(len(frames), draw(st.floats(-3, 3)), 0, first)):
            if not leaves <= number < returns:
                frames[number][f"{target}{'b' * (is_renamed and number >= returns)}"] = box
    return frames


def spoilt(boxes, draw):
    kind = draw(st.sampled_from(["dropped", "shifted", "renamed", "invented"][0 if boxes else 3 :]))
    if kind == "invented":
        return {**boxes, draw(st.sampled_from(["new", *({"0"} - set(boxes))])): FAR}
    name = draw(st.sampled_from(sorted(boxes)))
    box, others = boxes[name], {other: boxes[other] for other in boxes if other != name}
    if kind == "shifted":  # a third of its width leaves an IoU of 0.5
        return {**others, name: moved(box, box.width * draw(st.floats(0.34, 3)))}
    return {**others, **({f"{name}?": box} if kind == "renamed" else {})}


def by_the_recipe(run, baseline):
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        files = [
            write_run(Path(folder, name), each) for name, each in (("a", run), ("b", baseline))
        ]
        return main(["compare", *map(str, files), *RECIPE])


def id_pattern(frames):
    """Which boxes share an id, whatever its name is."""
    boxes_by_id = {}
    for number, boxes in enumerate(frames):
        for name, box in boxes.items():
            boxes_by_id.setdefault(name, set()).add((number, box))
    return set(map(frozenset, boxes_by_id.values()))


@settings(max_examples=300, deadline=None, derandomize=True)
@given(good_runs(), st.data())
def test_a_run_that_is_spoilt_on_over_a_tenth_of_its_frames_fails(baseline, data):
    count = len(baseline) // 10 + 1 + data.draw(st.integers(0, 8))
    first = data.draw(st.integers(0, len(baseline) - count))
    scattered = st.permutations(range(len(baseline))).map(lambda numbers: numbers[:count])
    chosen = data.draw(st.just(range(first, first + count)) | scattered)
    run = [spoilt(boxes, data.draw) if n in chosen else boxes for n, boxes in enumerate(baseline)]
    # Renaming all that a target has is no change. Such frames are not spoilt.
    whole = id_pattern(run) & id_pattern(baseline)
    kept = {number for boxes in whole for number, _ in boxes}
    unspoilt = [
        n for n in chosen if n in kept and set(run[n].values()) == set(baseline[n].values())
    ]
    if count - len(unspoilt) > len(baseline) / 10:
        assert by_the_recipe(run, baseline) == 1


@settings(max_examples=100, deadline=None, derandomize=True)
@given(good_runs(), st.randoms(use_true_random=True))
def test_a_run_that_differs_by_a_pixel_and_in_its_names_passes(baseline, random):
    def nudged(box):
        left, top, right, bottom = (random.choice([-1, 0, 1]) for _ in range(4))
        return Box(box.x + left, box.y + top, box.width + right - left, box.height + bottom - top)

    run = [{f"n{name}": nudged(box) for name, box in boxes.items()} for boxes in baseline]
    assert by_the_recipe(run, baseline) == 0


@pytest.fixture
def compare(capfd, tmp_path):
    def compare(run, reference, *options):
        if isinstance(reference, str):
            (tmp_path / "reference").write_text(reference)
        else:
            write_run(tmp_path / "reference", reference)
        write_run(tmp_path / "run.csv", run)
        return patchcsk(capfd, "compare", tmp_path / "run.csv", tmp_path / "reference", *options)

    return compare


def row(box):
    return f"{box.x + 1},{box.y + 1},{box.width},{box.height}"


@pytest.mark.parametrize("reference", [STILL, f"{row(START)}\n" * 100])
def test_a_missing_box_scores_nothing(compare, reference):
    outcome = compare(STILL[:1] + [{}] * 99, reference, "--min-auc", 0.5)
    assert (outcome.code, "AUC: 0.010" in outcome.out) == (1, True)


@pytest.mark.parametrize(
    ("invented", "options", "code"), [(2, [], 0), (3, [], 1), (3, ["--max-wrong", 0.03], 0)]
)
def test_boxes_where_the_baseline_has_none(compare, invented, options, code):
    baseline = STILL[invented:] + [{}] * invented
    assert compare(STILL, baseline, "--min-auc", 0.5, *options).code == code


def test_only_the_pattern_of_ids_counts(compare):
    def changing(at, first, second):
        return [{first: START}] * at + [{second: START}] * (100 - at)

    assert compare(changing(50, "a", "b"), changing(50, "2", "1")).code == 0
    for run, baseline in [(changing(99, "1", "2"), STILL), (STILL, changing(99, "1", "2"))]:
        outcome = compare(run, baseline, "--min-auc", 0.5)
        assert (outcome.code, "differs: 99" in outcome.out) == (1, True)
        assert compare(run, baseline, "--max-id-changes", 1).code == 0


def test_targets_that_cross_keep_their_ids(compare):
    ways = zip(drift(41, 2, 0), drift(41, -2, 0, moved(START, 80)), strict=True)
    baseline = [{"1": a, "2": b} for a, b in ways]
    run = [{"1": moved(boxes["1"], 3), "2": moved(boxes["2"], -3)} for boxes in baseline]
    assert compare(run, baseline, *RECIPE).code == 0


@pytest.mark.parametrize(
    "truth",
    [
        "".join(f"{row(START)}\n" if n % 20 == 5 else "NaN,NaN,NaN,NaN\n" for n in range(100)),
        "".join(f"{row(START)}\n" if n % 20 == 5 else ",,,\n" for n in range(100)),
        "".join(f"{n + 1},7,{row(START)},1,1,1.0\n" for n in range(5, 100, 20)),
        "".join(f"{n + 1},7,{row(START)},1,1\n" for n in range(5, 100, 20)),
        "".join(f"{n + 1} -1 {row(START).replace(',', ' ')}\n" for n in range(5, 100, 20)),
    ],
)
def test_ground_truth_for_only_some_frames(compare, truth):
    outcome = compare(STILL, truth, "--min-auc", 0.95)
    assert (outcome.code, "frames with ground truth: 5" in outcome.out) == (0, True)
    assert compare(STILL, truth, "--absent").code == 1
    assert (
        compare([STILL[n] if n % 20 == 5 else {} for n in range(100)], truth, "--absent").code == 0
    )
    assert compare([*STILL[:25], {"1": FAR}, *STILL[26:]], truth).code == 1


def test_mot_rows_with_several_objects(compare):
    other, ignored = moved(START, 100), moved(START, 0, 100)
    objects = (1, START, 1), (2, other, 1), (3, ignored, 0)
    truth = "".join(f"{n},{k},{row(b)},{use},1,1\n" for n in range(1, 101) for k, b, use in objects)
    assert compare([{"a": other, "b": START, "c": ignored}] * 100, truth, *RECIPE).code == 0
    assert compare([{"a": other, "b": START, "c": FAR}] * 100, truth, *RECIPE).code == 1
    assert compare(STILL, truth, *RECIPE).code == 1
    assert compare(STILL, truth, *RECIPE, "--id", 1).code == 0
    assert "wrong: 1.000" in compare(STILL, truth, "--id", 2).out
    assert compare(STILL, truth, "--id", 9).is_refusal("no id 9")
    assert compare(STILL[:50], truth).is_refusal("its frame 51")


def test_masks_are_named(compare):
    assert compare(STILL[:2], "m10,20,30,40,5,8,22\n" * 2).is_refusal("VOT's ground truth as masks")


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "frames", map(picture, drift(20)))


def test_a_failure_says_if_the_versions_differ(capfd, folder, tmp_path):
    run, baseline = tmp_path / "run.csv", tmp_path / "baseline.csv"
    patchcsk(capfd, "track", folder, "--roi", "100,80,64,48", "--out", baseline)
    patchcsk(capfd, "track", folder, "--roi", "103,80,64,48", "--out", run)
    assert "libraries" not in patchcsk(capfd, "compare", run, baseline).out
    notes = tmp_path / "baseline.csv.versions"
    notes.write_text(notes.read_text().replace(f"=={cv2.__version__}", "==3.4.0"))
    outcome = patchcsk(capfd, "compare", run, baseline)
    assert f"opencv-python-headless {cv2.__version__} against 3.4.0" in outcome.out
    assert outcome.code == 1
    notes.write_text(notes.read_text().replace("patchcsk_ros==", "patchcsk_ros==0"))
    assert "different versions of patchcsk_ros" in patchcsk(capfd, "compare", run, baseline).out


def test_part_of_a_recording_is_held_against_that_part(capfd, folder, tmp_path):
    run, truth, boxes = tmp_path / "run.csv", tmp_path / "truth.txt", drift(20)
    part = ["--start", 5, "--end", 14, "--roi", ",".join(map(str, boxes[5]))]
    patchcsk(capfd, "track", folder, *part, "--out", run)
    whole = write_run(tmp_path / "whole.csv", [{"1": box} for box in boxes])
    assert patchcsk(capfd, "compare", run, whole, "--tolerance", 1).code == 0
    for rows in (boxes, boxes[5:15]):
        truth.write_text("".join(f"{row(box)}\n" for box in rows))
        assert patchcsk(capfd, "compare", run, truth, "--tolerance", 1).code == 0
    run.write_text("".join(run.read_text().splitlines(True)[:-1]))
    assert patchcsk(capfd, "compare", run, whole).is_refusal("the run has frames 5 to 13")


@pytest.mark.parametrize("end", [[], ["--end", 25]])
def test_part_of_a_recording_that_ends_early_does_not_pass(capfd, folder, tmp_path, end):
    run, boxes = tmp_path / "run.csv", drift(30)
    roi = ",".join(map(str, boxes[2]))
    assert (
        patchcsk(capfd, "track", folder, "--start", 2, *end, "--roi", roi, "--out", run).code == 0
    )
    write_run(tmp_path / "baseline", [{"1": box} for box in boxes])
    (tmp_path / "otb").write_text("".join(f"{row(box)}\n" for box in boxes))
    (tmp_path / "mot").write_text("".join(f"{n},1,{row(box)}\n" for n, box in enumerate(boxes, 1)))
    for name in ("baseline", "otb", "mot"):
        assert patchcsk(capfd, "compare", run, tmp_path / name, *RECIPE).code == 2


def test_a_box_that_goes_over_to_an_object_that_is_not_asked_about_is_wrong(compare):
    other = moved(START, 100)
    truth = f"1,1,{row(START)}\n" + "".join(f"{n},2,{row(other)}\n" for n in (1, 2))
    options = "--id", 1, "--absent"
    assert compare([{"a": START}, {"a": other}], truth, *options).code == 1
    assert compare([{"a": START, "b": other}, {"b": other}], truth, *options).code == 0


def test_a_reference_may_come_through_a_pipe(tmp_path):
    run = write_run(tmp_path / "run.csv", STILL)
    assert patchcsk_apart("compare", run, "/dev/stdin", input=run.read_text()).code == 0


def test_the_plot_and_the_picture_of_a_failure(compare, folder, tmp_path):
    baseline = [{"1": box} for box in drift(20)]
    run = [*baseline[:12], *[{"1": Box(220, 170, 64, 48)}] * 8]
    plot, shot = tmp_path / "plot.png", tmp_path / "shot.png"
    for _ in range(2):  # its own may be overwritten
        assert (
            compare(run, baseline, "--plot", plot, "--picture", shot, "--source", folder).code == 1
        )
    assert cv2.imread(str(plot)).std() > 5
    pixels = cv2.imread(str(shot))[60:].astype(int)  # below the legend

    def middle(colour):
        rows, columns = (abs(pixels - colour).max(axis=2) < 3).nonzero()
        return complex(columns.min() + columns.max(), rows.min() + rows.max()) / 2

    apart = complex(*run[12]["1"].centre) - complex(*baseline[12]["1"].centre)
    assert middle((192, 48, 255)) - middle((255, 224, 48)) == pytest.approx(
        apart * 1000 / 320, abs=3
    )
    assert compare(run, baseline, "--picture", shot).is_refusal("needs --source")
    assert compare(run, baseline, "--plot", folder / "3.png").is_refusal("--force")
