import numpy as np
import pytest

from patchcsk_ros.io.image_folder import image_files
from patchcsk_ros.sim.scene import LAP_FRAMES, PILLAR, Scene, true_box


@pytest.mark.parametrize(
    "names",
    [
        [f"{index}.png" for index in range(1, 12)],
        ["frame2.JPG", "Frame10.jpg", "frame100.jpeg"],
        ["12.05.png", "12.25.png", "12.5.png", "13.png"],
        ["img_9.9.png", "img_12.05.png", "img_12.1.png", "img_13.png"],
        ["1700000000.000000009.png", "1700000000.00000001.png"],
        ["10.59.9.png", "10.59.10.png", "11.0.1.png"],
        [f"t_{second}_{part}.png" for second in (58, 59) for part in range(10)][7:],
        ["1_a83f.png", "2_b0c.png", "3_ff.png", "10_e2e2.png"],
        ["a.png", "b.png"],
        [f"cam0.{index}.png" for index in range(1, 22)],
    ],
)
def test_frames_come_in_numeric_order_without_the_litter(tmp_path, names):
    for name in [*names, "._1.png", "Thumbs.db", "notes.txt"]:
        (tmp_path / name).touch()
    assert [file.name for file in image_files(tmp_path)] == names


@pytest.mark.parametrize(
    "patterns",
    [
        ("left_{}.png", "right_{}.png"),
        ("{}.png", "{}_mask.png"),
        ("{}.jpg", "{}.png"),
        ("cam0_{}.png", "cam1_{}.png"),
        ("{}_0.png", "{}_1.png"),
    ],
)
def test_two_series_are_refused_until_one_is_chosen(tmp_path, patterns):
    series = [[tmp_path / pattern.format(index) for index in range(12)] for pattern in patterns]
    for file in (*series[0], *series[1]):
        file.touch()
    with pytest.raises(ValueError, match="2 series") as refusal:
        image_files(tmp_path)
    assert all(files[0].name in str(refusal.value) for files in series)
    assert [image_files(tmp_path, files[5].name) for files in series] == series
    assert len(image_files(tmp_path, "*")) == 24
    with pytest.raises(ValueError, match="no image that is named"):
        image_files(tmp_path, "other.png")


def test_the_scene_is_seeded():
    np.testing.assert_array_equal(Scene(3).frame(50), Scene(3).frame(50))
    assert not np.array_equal(Scene(3).frame(50), Scene(4).frame(50))


def test_the_scene_stretches_unequally_and_hides_the_target():
    boxes = [true_box(index) for index in range(LAP_FRAMES)]
    aspects = [box.width / box.height for box in boxes]
    assert max(aspects) > 2 * min(aspects)
    assert any(box.intersection(PILLAR).area > 0.999 * box.area for box in boxes)
