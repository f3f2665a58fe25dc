import struct
import zlib

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.drawing import Painter
from patchcsk_ros.pipeline.images.compressed import decode_compressed
from patchcsk_ros.pipeline.images.exposure import Exposure
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.pipeline.images.raw import decode_raw
from support.encodings import BAYER, GREY, PACKED, YUV, compressed, encode, fields, message
from support.rig import Rig
from support.scenes import START, drift, picture

BOXES = drift(15)
FRAMES = [picture(box) for box in BOXES]
JPEG = compressed(FRAMES[0])["data"]


def shown(image_fields):
    decode = decode_raw if "encoding" in image_fields else decode_compressed
    return Painter().plain(decode(message(image_fields)))


def track(images, start=START):
    return np.array([answer.sighting.box for answer in Rig(initial_roi=start).play(images)])


def thermal(frame, low=7000, span=400):
    return low + cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) * (span / 255)


@pytest.mark.parametrize("encoding", [*GREY, *PACKED, *YUV, *BAYER])
@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (7, True)])
def test_every_encoding_gives_the_plain_frames_track(encoding, padding, big_endian):
    images = [encode(frame, encoding, padding, big_endian) for frame in FRAMES]
    np.testing.assert_allclose(track(images), track(FRAMES), atol=1)


@pytest.mark.parametrize("encoding", ["bayer_grbg8", "bayer_bggr16", "nv21", "yuyv", "rgb8"])
def test_a_large_target_read_in_steps_gives_the_same_track(encoding):
    boxes = drift(10, 3, 2, Box(400, 200, 260, 220))
    frames = [picture(box, size=(1280, 720)) for box in boxes]
    images = [encode(frame, encoding) for frame in frames]
    np.testing.assert_allclose(track(images, boxes[0]), track(frames, boxes[0]), atol=1)


@pytest.mark.parametrize("encoding", [*PACKED, *YUV, *BAYER])
@pytest.mark.parametrize("step", [1, 2, 3, 6])
def test_any_window_has_the_right_colours(encoding, step):
    smooth = cv2.GaussianBlur(FRAMES[0], (0, 0), 3)
    image = Exposure().apply(decode_raw(message(encode(smooth, encoding, padding=2))))
    rows, columns = slice(71, 140, step), slice(93, 171, step)
    # Chroma and mosaic sites lie up to a pixel away, which is all the error there may be.
    expected, neighbours = smooth[rows, columns].astype(int), smooth[1:, 1:][rows, columns]
    error = np.abs(image.window(rows, columns) - expected).mean()
    assert error <= (0 if encoding in PACKED else np.abs(neighbours - expected).mean())


@pytest.mark.parametrize(
    ("encoding", "code"),
    [
        ("uyvy", cv2.COLOR_YUV2BGR_UYVY),
        ("yuyv", cv2.COLOR_YUV2BGR_YUY2),
        ("nv12", cv2.COLOR_YUV2BGR_NV12),
        ("nv21", cv2.COLOR_YUV2BGR_NV21),
    ],
)
def test_yuv_agrees_with_opencv(encoding, code):
    image = encode(FRAMES[0], encoding)
    shape = (360, 320) if encoding.startswith("nv") else (240, 320, 2)
    expected = cv2.cvtColor(np.frombuffer(image["data"], np.uint8).reshape(shape), code)
    np.testing.assert_allclose(shown(image), expected, atol=2)


@pytest.mark.parametrize(("encoding", "step"), [("nv12", 480), ("nv24", 960)])
def test_a_step_that_counts_chroma_in_is_understood(encoding, step):
    image = encode(FRAMES[0], encoding)
    np.testing.assert_array_equal(shown({**image, "step": step}), shown(image))


def test_padded_rows_are_not_sheared():
    pixels = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    image = fields(pixels, "bgr8", padding=2)
    assert image["step"] == 8
    np.testing.assert_array_equal(shown(image), pixels)


def test_big_endian_bytes_01_02_are_258():
    image = {**fields(np.zeros((1, 1), np.uint16), "mono16", big_endian=True), "data": b"\x01\x02"}
    assert decode_raw(message(image)).samples[0, 0] == 258


def test_decoding_copies_nothing():
    image = encode(FRAMES[0])
    assert np.shares_memory(decode_raw(message(image)).samples, np.frombuffer(image["data"], "u1"))


@pytest.mark.parametrize(
    ("encoding", "dtype"), [("mono16", "u2"), ("16UC1", "u2"), ("32FC1", "f4")]
)
def test_thermal_contrast_is_kept_and_steady_beside_a_hot_spot(encoding, dtype):
    frames = [thermal(frame).astype(dtype) for frame in FRAMES]
    for frame in frames[7:]:
        frame[190:, :90] = 30000
    answers = Rig(initial_roi=START).play(fields(frame, encoding) for frame in frames)
    np.testing.assert_allclose([answer.sighting.box for answer in answers], BOXES, atol=1)
    exposure = Exposure()
    images = [exposure.apply(answer.image, answer.sighting.box) for answer in answers]
    views = np.array([image.window(np.s_[20:60:1], np.s_[200:300:1]) for image in images])
    assert views[0].std() > 15
    assert np.abs(np.diff(views.astype(int), axis=0)).max() <= 1


def test_nan_and_infinite_pixels_do_not_disturb_the_track():
    random = np.random.default_rng(0)
    frames = [thermal(frame).astype("f4") for frame in FRAMES]
    for frame in frames:
        frame[random.random(frame.shape) < 0.05] = np.nan
        frame[::50, ::50] = np.inf
    np.testing.assert_allclose(track(fields(frame, "32FC1") for frame in frames), BOXES, atol=1)


def test_a_thermal_camera_may_recalibrate():
    frames = [thermal(f, 7000 if i < 8 else 9000).astype("u2") for i, f in enumerate(FRAMES)]
    np.testing.assert_allclose(track(fields(frame, "mono16") for frame in frames), BOXES, atol=1)


def test_ten_bit_colour_in_sixteen_bits_is_not_dark():
    np.testing.assert_array_equal(shown(fields(FRAMES[0].astype("u2") * 4, "bgr16")), FRAMES[0])


@pytest.mark.parametrize("extension", [".png", ".tiff", ".bmp", ".ppm", ".webp"])
def test_the_bytes_win_over_the_format(extension):
    np.testing.assert_array_equal(shown(compressed(FRAMES[0], extension, "jpeg")), FRAMES[0])


def test_a_compressed_mosaic_is_demosaiced():
    mosaic = decode_raw(message(encode(FRAMES[0], "bayer_rggb8"))).samples
    image = compressed(mosaic, ".png", "bayer_rggb8; png compressed ")
    np.testing.assert_array_equal(shown(image), shown(encode(FRAMES[0], "bayer_rggb8")))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({**encode(FRAMES[0]), "data": b"123"}, "buffer is short"),
        ({**encode(FRAMES[0], "nv12"), "data": bytes(320 * 240)}, "buffer is short"),
        ({**encode(FRAMES[0]), "encoding": "h264"}, "'h264' is unknown"),
        ({**encode(FRAMES[0]), "step": 5}, "step is 5"),
        ({**encode(FRAMES[0]), "width": 0}, "empty"),
        ({**encode(FRAMES[0]), "width": 20000}, "over the limit"),
        ({"format": "jpeg", "data": JPEG[:2000]}, "JPEG is broken"),
        ({"format": "jpeg", "data": b"not a picture"}, "broken"),
        ({"format": "h264", "data": b"\0\0\0\1gB"}, "h264 is not read"),
        ({"format": "jpeg", "data": b""}, "broken"),
    ],
)
def test_a_bad_frame_is_skipped_with_one_warning_and_the_track_goes_on(bad, cause):
    rig = Rig(initial_roi=START)
    answers = rig.play([FRAMES[0], *[bad] * 20, FRAMES[1]])
    assert answers[1:-1] == [None] * 20
    assert answers[-1].sighting.box.iou(BOXES[1]) > 0.9
    assert rig.refused_frames == 20
    assert len(rig.warnings) == 1
    assert cause in rig.warnings[0]


@pytest.mark.parametrize(("side", "cause"), [(9000, "9000x9000, over"), (16000, "far over")])
def test_a_huge_compressed_image_is_refused_by_its_header(side, cause):
    png = bytearray(compressed(FRAMES[0], ".png")["data"])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    jpeg = bytearray(JPEG)
    at = JPEG.index(b"\xff\xc0") + 5
    jpeg[at : at + 4] = struct.pack(">HH", side, side)
    for data in (png, jpeg):
        with pytest.raises(FrameError, match=f"{cause} the limit"):
            decode_compressed(message({"format": "", "data": data}))


@pytest.mark.parametrize(
    ("claimed", "is_red_first"),
    [
        ("rgb8; png compressed rgb8", True),
        ("bgr8; png compressed rgb8", True),
        ("rgb8; png compressed ", True),
        ("rgb8; png compressed bgr8", False),
        ("bgra8; png compressed bgr8", False),
        ("png", False),
    ],
)
def test_compressed_colours_are_in_the_order_that_image_transport_takes(claimed, is_red_first):
    stored = FRAMES[0][..., ::-1] if is_red_first else FRAMES[0]
    image = decode_compressed(message(compressed(stored, ".png", claimed)))
    np.testing.assert_array_equal(image.window(slice(0, 240, 1), slice(0, 320, 1)), FRAMES[0])


def test_nv12_with_a_step_of_twice_the_width_is_read_rightly_or_refused():
    everything, tight = (slice(0, 240, 1), slice(0, 320, 1)), encode(FRAMES[0], "nv12")
    padded = decode_raw(message(encode(FRAMES[0], "nv12", padding=320)))
    np.testing.assert_array_equal(
        padded.window(*everything), decode_raw(message(tight)).window(*everything)
    )
    for data in (tight["data"], tight["data"].ljust(640 * 240, b"\0")):
        with pytest.raises(ValueError, match="nv12 with a step of 640 needs"):
            decode_raw(message({**tight, "step": 640, "data": data}))
