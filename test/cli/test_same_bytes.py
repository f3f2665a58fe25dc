"""`patchcsk track` writes the same bytes on every processor, and with every library."""

import json
import zlib

import numpy as np

from patchcsk_ros.drawing import Painter
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.geometry.apparent_size import ApparentSize
from patchcsk_ros.pipeline.geometry.camera import Camera
from patchcsk_ros.pipeline.geometry.depth import DepthImage
from patchcsk_ros.tracking.region import Region
from support import bags
from support.command import patchcsk
from support.encodings import compressed, encode, fields, message
from support.older_processor import output_on_an_older_processor
from support.rig import stamp
from support.scenes import START, drift, noisy, picture
from support.videos import encode_video

ROI = ("--roi", "100,80,64,48")
LENSES = {"plumb_bob": [-0.3, 0.11, 0.002, -0.001, -0.015], "equidistant": [0.05, -0.02, 0.004, 0]}


def calibration(model):
    info = bags.camera_info()
    info.distortion_model, info.d = model, np.array(LENSES[model])
    return info


def test_an_older_processors_code_paths_write_the_same_rows(capfd, tmp_path):
    random = np.random.default_rng(0)
    boxes = [box.grown(1 + 0.01 * index) for index, box in enumerate(drift(12))]
    frames = [noisy(picture(box), 4, random) for box in boxes]
    depths = (fields(random.integers(1990, 2010, (240, 320), "u2"), "16UC1") for _ in frames)
    depth = bags.camera(depths, "/camera/depth", lambda image: image)
    (config := tmp_path / "p.yaml").write_text(
        "/**: {ros__parameters: {rectified: false, target_width: 0.3}}"
    )
    sources = [
        encode_video(tmp_path / "h264.mp4", frames),
        encode_video(tmp_path / "mpeg4.mp4", frames, "mpeg4"),
    ]
    for encoding, model, more in [
        ("nv12", "plumb_bob", depth),
        ("bayer_rggb16", "equidistant", []),
    ]:
        camera = bags.camera((encode(frame, encoding) for frame in frames), encoder=lambda i: i)
        records = [("/camera/camera_info", stamp(-1), calibration(model)), *camera, *more]
        sources.append(bags.write_bag(tmp_path / encoding, sorted(records, key=lambda r: r[1])))
    commands = [["track", str(source), *ROI, "--config", str(config)] for source in sources]
    outcomes = [patchcsk(capfd, *command) for command in commands]
    assert [bool(each.rows[-1]["position_z"]) for each in outcomes] == [False, False, True, True]
    program = """
import json, sys
from patchcsk_ros.cli.main import main
sys.exit(max(main(command) for command in json.loads(sys.argv[1])))
"""
    there = output_on_an_older_processor(program, json.dumps(commands))
    assert there == "".join(each.out for each in outcomes)


def random_images():
    """Whole random numbers, so that making them rounds nothing."""
    random = np.random.default_rng(0)

    def samples(dtype, *shape, highest=256):
        return random.integers(0, highest, shape).astype(dtype)

    with_holes = samples("f4", 48, 70, highest=9000) / np.float32(7)
    with_holes[samples("u1", 48, 70) < 40] = np.nan
    return [
        {**fields(samples("u1", 72, 70), "nv12"), "height": 48},
        fields(samples("u1", 48, 70, 2), "yuyv"),
        fields(samples("u1", 48, 70), "bayer_grbg8"),
        fields(samples("u2", 48, 70, highest=4096), "bayer_rggb16"),
        fields(samples("u2", 48, 70, 4, highest=1025), "rgba16"),
        fields(samples("u2", 48, 70, highest=700), "mono16"),
        fields(with_holes, "32FC1"),
        compressed(samples("u1", 48, 70, 3)),
    ]


def images_checksum():
    images = (feed.decode_image(message(image)) for image in random_images())
    return zlib.crc32(np.array([Painter().plain(image) for image in images]))


def geometry_checksum():
    random, numbers, size = np.random.default_rng(0), [], ApparentSize()
    for index in range(40):
        x, y, width, height = (random.integers(100, 1000, 4) / 5).tolist()
        for model in LENSES:
            camera = Camera(calibration(model), rectified=False)
            numbers += [*camera.ray(x, y), *camera.spans(Region(x, y, width / 9, height / 9, 0.3))]
        numbers += size.update(index / 30, width / 999, height / 999)
        depth = fields(random.integers(900, 1100, (240, 320)).astype("u2"), "16UC1")
        numbers += DepthImage(message(depth)).around(START).likeliest
    return zlib.crc32(np.array(numbers, "<f8"))


# Record these again after a change to pipeline/images or pipeline/geometry.
CHECKSUMS = [2434780257, 2837083295]


def test_pictures_and_geometry_have_the_recorded_bits():
    assert [images_checksum(), geometry_checksum()] == CHECKSUMS


def test_an_older_processors_code_paths_give_them_too():
    program = f"""
import runpy
own = runpy.run_path({__file__!r})
print([own["images_checksum"](), own["geometry_checksum"]()])
"""
    assert output_on_an_older_processor(program) == f"{CHECKSUMS}\n"
