import numpy as np
import pytest

from patchcsk_ros.io.footage import image_files
from patchcsk_ros.sim.scene import LAP_FRAMES, PILLAR, Scene, true_box


@pytest.mark.parametrize(
    "names",
    [
        [f"{index}.png" for index in range(1, 12)],
        ["frame2.JPG", "Frame10.jpg", "frame100.jpeg"],
        ["12.05.png", "12.25.png", "12.5.png", "13.png"],
    ],
)
def test_frames_come_in_numeric_order_without_the_litter(tmp_path, names):
    for name in [*names, "._1.png", "Thumbs.db", "notes.txt"]:
        (tmp_path / name).touch()
    assert [file.name for file in image_files(tmp_path)] == names


def test_the_scene_is_seeded():
    np.testing.assert_array_equal(Scene(3).frame(50), Scene(3).frame(50))
    assert not np.array_equal(Scene(3).frame(50), Scene(4).frame(50))


def test_the_scene_stretches_unequally_and_hides_the_target():
    boxes = [true_box(index) for index in range(LAP_FRAMES)]
    aspects = [box.width / box.height for box in boxes]
    assert max(aspects) > 2 * min(aspects)
    assert any(box.intersection(PILLAR).area > 0.999 * box.area for box in boxes)
