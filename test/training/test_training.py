"""The shipped network, its examples, and with PyTorch its training."""

import argparse
from importlib import resources

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.pipeline import scoring as pair_scoring
from patchcsk_ros.sim.painting import clutter
from patchcsk_ros.tracking import scoring
from patchcsk_ros.tracking.frame import ArrayFrame
from patchcsk_ros.tracking.network import inputs
from patchcsk_ros.tracking.network.inference import Network, shipped
from support.scenes import drift, picture
from training import layers, reference
from training.association import examples as pairs
from training.association.crowds import staged
from training.classifier.examples import run
from training.examples import KINDS, SAMPLES, Examples, Material
from training.figures import figure
from training.footage import is_for_validation, read_clip
from training.photos import Pose, posed, read_photos
from training.scenes import mix
from training.scenes.sources import add_arguments, read_sources

WEIGHTS = resources.files("patchcsk_ros.tracking.network") / "weights.npz"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("video")
    for seed, name in enumerate(["one_a", "one_b", "two"]):
        (root / name / "img").mkdir(parents=True)
        boxes = drift(30, 2, 1)
        for index, box in enumerate(boxes):
            cv2.imwrite(str(root / name / f"img/{index}.png"), picture(box, seed=seed))
        rows = (f"{b.x + 1},{b.y + 1},{b.width},{b.height}\n" for b in boxes)
        (root / name / "groundtruth_rect.txt").write_text("".join(rows))
    return root


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folders = tmp_path_factory.mktemp("pictures"), tmp_path_factory.mktemp("masks")
    for seed in range(3):
        mask = cv2.ellipse(
            np.zeros((240, 320), np.uint8), ((150, 110), (120, 70), 30 * seed), 255, -1
        )
        for place, pixels in zip(folders, (clutter(320, 240, seed), mask), strict=True):
            cv2.imwrite(str(place / f"{seed}.png"), pixels)
    return folders


def test_the_shipped_inference_gives_the_trained_models_answers():
    with WEIGHTS.open("rb") as file:
        recorded = np.load(file)["reference"]
    answers = reference.answers(shipped())
    np.testing.assert_allclose(answers[:, :8], recorded[:, :8], atol=2e-3)
    # Log odds reach 10 and more, and each layer rounds its inputs to 13 bits.
    np.testing.assert_allclose(answers[:, 8:], recorded[:, 8:], atol=1e-2)
    assert len(WEIGHTS.read_bytes()) <= 500_000


def test_an_example_is_sampled_as_the_tracker_samples():
    image, box = cv2.GaussianBlur(clutter(320, 240, 1), (0, 0), 1.5), Box(101.3, 80.6, 50, 37)
    layer = layers.Layer(image, Box(100, 80, 40, 20), Box(0, 0, 1, 1))
    in_the_scene = Box(1.3 / 40, 0.6 / 20, 50 / 40, 37 / 20)
    assert (
        cv2.absdiff(layers.seen([layer], in_the_scene), inputs.sample(ArrayFrame(image), box)).max()
        <= 3
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_figures_box_is_tight_and_holds_what_is_left_of_its_first_view(seed):
    for side in figure(seed):
        assert Box(*cv2.boundingRect(side.surface[..., 3].copy())) == side.box
        assert side.remnant.intersection(side.box).area == side.remnant.area > 0


@pytest.mark.parametrize("kind", KINDS)
def test_examples_depend_on_their_seed_alone(folder, photos, kind):
    clips, figures = list(map(read_clip, find_targets([folder]))), [figure(0), figure(1)]
    material = Material(clips, figures, read_photos(*photos))
    first, again, other = (Examples(material, [seed]).group(kind) for seed in (0, 0, 1))
    assert first.channels.shape == (2 + SAMPLES, inputs.PIXELS, inputs.PIXELS, inputs.CHANNELS)
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first.channels, other.channels)


def test_a_photos_box_is_around_its_object_however_it_bends(photos):
    random = np.random.default_rng(0)
    for photo in read_photos(*photos):
        pixels, box, _ = posed(photo, Pose().wandered(1, random))
        assert Box(*cv2.boundingRect(pixels[..., 3] // 128)).iou(box) > 0.85


def test_a_photo_without_a_mask_is_refused(photos, tmp_path):
    with pytest.raises(ValueError, match=r"0\.png needs a mask"):
        read_photos(photos[0], tmp_path)


@pytest.mark.parametrize("kind", [mix.RECORDED, mix.STAGED])
def test_a_scenes_truth_is_where_the_tracker_finds_the_target(folder, photos, tmp_path, kind):
    add_arguments(parser := argparse.ArgumentParser())
    options = [str(each) for each in (folder, "--photos", *photos, "--work", tmp_path)]
    sources = read_sources(parser.parse_args(options))
    runs = [run(mix.scene(sources, seed, kind), scoring.shipped()) for seed in [*range(8), 0]]
    assert np.median([each.measures.precision for each in runs]) > 0.8
    np.testing.assert_equal(runs[0].rows, runs[-1].rows)


def test_the_shipped_pair_classifier_tells_new_scenes_apart(folder, photos, tmp_path):
    add_arguments(parser := argparse.ArgumentParser())
    options = [str(each) for each in (folder, "--photos", *photos, "--work", tmp_path)]
    sources, classifier = read_sources(parser.parse_args(options)), pair_scoring.shipped()
    randoms = [np.random.default_rng(seed) for seed in [*range(12), 0]]
    runs = [pairs.run(staged(sources, random, True), classifier, random) for random in randoms]
    np.testing.assert_equal(runs[0], runs[-1])
    rows, label = np.vstack(runs), pairs.COLUMNS.index("label")
    taken = np.array([classifier.log_odds(row[:label], None, None) > 0 for row in rows])
    assert taken[rows[:, label] == 1].mean() > 0.9
    assert taken[rows[:, label] == 0].mean() < 0.1


def test_fitted_pair_weights_give_the_same_answers_in_the_pipeline():
    pytest.importorskip("sklearn")
    from training.association import fitting

    label = pairs.COLUMNS.index("label")
    rows = np.random.default_rng(0).uniform(2, 5, (4000, len(pairs.COLUMNS))).astype(np.float32)
    rows[:, label] = rows[:, 0] > rows[:, 1]
    classifier = pair_scoring.PairClassifier(weights := fitting.fit(rows))
    found = np.array([classifier.log_odds(row[:label], None, None) for row in rows])
    np.testing.assert_allclose(found, fitting.log_odds(weights, rows), atol=1e-3)
    assert np.mean((found > 0) == rows[:, label]) > 0.9


def test_targets_that_share_footage_are_validated_together():
    for number in range(30):
        names = [f"street{number}{end}" for end in (".1", ".2", "_visible", "-launch", "")]
        assert len({is_for_validation(name) for name in names}) == 1


def test_a_model_that_is_exported_gives_the_same_answers():
    torch = pytest.importorskip("torch")
    from training.model import Model

    torch.manual_seed(0)
    model = Model()
    for _ in range(20):  # so that the normalisation has something to fold in
        model(torch.from_numpy(reference.channels())[None], torch.zeros(SAMPLES))
    expected = model.answers(reference.channels(), reference.STRETCHES)
    np.testing.assert_allclose(reference.answers(Network(model.exported())), expected, atol=0.01)


def test_training_gives_the_same_file_with_any_number_of_workers(folder, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from training.__main__ import main

    for workers in "01":
        options = ["--steps", "2", "--figures", "4", "--validate", "two", "--workers", workers]
        monkeypatch.setattr(
            "sys.argv", ["", str(folder), *options, "--out", f"{tmp_path}/{workers}.npz"]
        )
        main()
    np.testing.assert_equal(*(dict(np.load(tmp_path / f"{workers}.npz")) for workers in "01"))
