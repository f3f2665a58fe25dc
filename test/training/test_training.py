"""The shipped network, its examples, and with PyTorch its training."""

from importlib import resources

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.sim.painting import clutter
from patchcsk_ros.tracking.frame import ArrayFrame
from patchcsk_ros.tracking.network import inputs
from patchcsk_ros.tracking.network.inference import Network, shipped
from support.scenes import drift, picture
from training import layers, reference
from training.examples import KINDS, SAMPLES, Examples
from training.figures import figure
from training.footage import is_for_validation, read_clip

WEIGHTS = resources.files("patchcsk_ros.tracking.network") / "weights.npz"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("video")
    for seed, name in enumerate(["one_a", "one_b", "two"]):
        (root / name / "img").mkdir(parents=True)
        boxes = drift(6, 2, 1)
        for index, box in enumerate(boxes):
            cv2.imwrite(str(root / name / f"img/{index}.png"), picture(box, seed=seed))
        rows = (f"{b.x + 1},{b.y + 1},{b.width},{b.height}\n" for b in boxes)
        (root / name / "groundtruth_rect.txt").write_text("".join(rows))
    return root


def test_the_shipped_inference_gives_the_trained_models_answers():
    with WEIGHTS.open("rb") as file:
        recorded = np.load(file)["reference"]
    np.testing.assert_allclose(reference.answers(shipped()), recorded, atol=2e-3)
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
def test_examples_depend_on_their_seed_alone(folder, kind):
    clips, figures = list(map(read_clip, find_targets([folder]))), [figure(0), figure(1)]
    first, again, other = (Examples(clips, figures, [seed]).group(kind) for seed in (0, 0, 1))
    assert first.channels.shape == (2 + SAMPLES, inputs.PIXELS, inputs.PIXELS, inputs.CHANNELS)
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first.channels, other.channels)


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
        model(torch.from_numpy(reference.channels())[None])
    expected = model.answers(reference.channels())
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
