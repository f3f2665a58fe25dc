"""A video gives the right pictures, and the same bytes on every machine."""

import subprocess
import sys
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from patchcsk_ros.drawing import Painter
from patchcsk_ros.io.video_file import read_video
from patchcsk_ros.io.video_frames import Orientation, image_of
from patchcsk_ros.pipeline.images.limits import FrameError
from support.command import boxes_of, patchcsk
from support.older_processor import output_on_an_older_processor
from support.scenes import drift, noisy, picture
from support.videos import encode_video, with_display_matrix, write_video

BOXES = drift(12)
FRAMES = [picture(box) for box in BOXES]
SMOOTH = cv2.GaussianBlur(FRAMES[0], (0, 0), 4)
ROI = ("--roi", "100,80,64,48")


def pictures(path):
    return [Painter().plain(shot.image) for shot in read_video(path).shots]


def checksum(path):
    return zlib.crc32(np.array(pictures(path)))


@pytest.mark.parametrize(
    ("codec", "layout"),
    [
        *[("ffv1", f"yuv{kind}p") for kind in (444, 440, 422, 420, 411, 410, "a420")],
        *[("ffv1", layout) for layout in ("yuv420p10le", "yuv444p16le", "bgr0")],
        *[("rawvideo", layout) for layout in ("nv12", "yuyv422", "uyvy422", "bgr24")],
        ("mjpeg", "yuvj420p"),
        ("mjpeg", "yuvj422p"),
        ("png", "rgb24"),
    ],
)
def test_every_pixel_format_has_the_right_colours(tmp_path, codec, layout):
    video = encode_video(tmp_path / "a.nut", [SMOOTH], codec, layout, {"qmax": "2"})
    assert cv2.absdiff(pictures(video)[0], SMOOTH).mean() < 2.5


@pytest.mark.parametrize(("layout", "sample"), [("gray", "u1"), ("gray16le", "<u2")])
def test_a_grey_video_keeps_its_samples(tmp_path, layout, sample):
    samples = SMOOTH[..., 1].astype(sample) + (7000 if sample == "<u2" else 0)
    frame = av.VideoFrame(320, 240, layout)
    frame.planes[0].update(samples.tobytes())
    (shot,) = read_video(encode_video(tmp_path / "a.mkv", [frame], "ffv1", layout)).shots
    np.testing.assert_array_equal(shot.image.samples, samples)


def test_an_uncompressed_avi_with_its_rows_bottom_up(tmp_path):
    video = encode_video(tmp_path / "a.avi", [SMOOTH[::-1].copy()], "rawvideo", "bgr24")
    downward, upward = (np.array([320, height], "<i4").tobytes() for height in (-240, 240))
    assert downward in video.read_bytes()
    video.write_bytes(video.read_bytes().replace(downward, upward, 1))
    np.testing.assert_array_equal(pictures(video)[0], SMOOTH)


@pytest.mark.parametrize(
    ("tags", "pure_red"),
    [
        ({}, (81, 90, 240)),
        ({"colorspace": "bt709"}, (63, 102, 240)),
        ({"colorspace": "bt2020nc"}, (74, 97, 240)),
        ({"colorspace": "bt709", "color_range": "pc"}, (54, 99, 255)),
    ],
)
def test_the_files_own_matrix_and_range_count(tmp_path, tags, pure_red):
    frame = av.VideoFrame(64, 64, "yuv420p")
    for plane, value in zip(frame.planes, pure_red, strict=True):
        plane.update(bytes([value]) * plane.buffer_size)
    video = encode_video(tmp_path / "a.mp4", [frame], "libx264", "yuv420p", {"qp": "0", **tags})
    np.testing.assert_allclose(pictures(video)[0][9, 9], (0, 0, 255), atol=1)


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p", "yuv410p"])
@pytest.mark.parametrize("orientation", [Orientation(), Orientation(True, -1, 1)])
def test_any_window_is_that_part_of_the_whole(layout, orientation):
    random, frame = np.random.default_rng(0), av.VideoFrame(75, 51, layout)
    for plane in frame.planes:
        plane.update(random.bytes(plane.buffer_size))
    image = image_of(frame, orientation)
    whole = Painter().plain(image)
    for _ in range(60):
        starts = random.integers(whole.shape[:2])
        stops, steps = random.integers(starts, whole.shape[:2]) + 1, random.integers(1, 4, 2)
        window = tuple(map(slice, starts.tolist(), stops.tolist(), steps.tolist()))
        np.testing.assert_array_equal(image.window(*window), whole[window])


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((0, 1, -1, 0), np.rot90),  # a phone that is held upright
        ((-1, 0, 0, -1), lambda pixels: np.rot90(pixels, 2)),
        ((0, -1, 1, 0), lambda pixels: np.rot90(pixels, 3)),
        ((-1, 0, 0, 1), np.fliplr),
        ((0, 1, 1, 0), lambda pixels: pixels.swapaxes(0, 1)),
    ],
)
def test_a_video_is_turned_as_its_header_says(capfd, tmp_path, matrix, stored):
    video = write_video(tmp_path / "a.mp4", [stored(frame).copy() for frame in FRAMES])
    outcome = patchcsk(capfd, "track", with_display_matrix(video, *matrix), *ROI)
    np.testing.assert_allclose(boxes_of(outcome.rows), BOXES, atol=1)
    assert cv2.absdiff(pictures(video)[0], FRAMES[0]).mean() < 8


@pytest.mark.parametrize("name", ["seen.mp4", "seen.mkv", "seen.avi"])
@pytest.mark.parametrize("is_turned", [False, True])
def test_the_annotated_video_keeps_the_shape_of_the_pixels(capfd, tmp_path, name, is_turned):
    video = encode_video(tmp_path / "a.mp4", FRAMES[:3], aspect=Fraction(4, 3))
    if is_turned:
        with_display_matrix(video, 0, 1, -1, 0)
    assert patchcsk(capfd, "track", video, *ROI, "--video", tmp_path / name).code == 0
    with av.open(str(tmp_path / name)) as container:
        aspect = container.streams.video[0].sample_aspect_ratio
    assert aspect == (Fraction(3, 4) if is_turned else Fraction(4, 3))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_av1_is_tracked(capfd, tmp_path, name):
    encoders = {"libsvtav1": {"preset": "12"}, "libaom-av1": {"usage": "realtime", "cpu-used": "8"}}
    codec = next(codec for codec in encoders if codec in av.codecs_available)
    video = encode_video(tmp_path / name, FRAMES, codec, options={"crf": "20", **encoders[codec]})
    outcome = patchcsk(capfd, "track", video, *ROI)
    assert outcome.code == 0
    np.testing.assert_allclose(boxes_of(outcome.rows), BOXES, atol=1)


@pytest.mark.parametrize(("suffix", "size"), [(".ts", (640, 480)), (".h264", (160, 120))])
def test_a_change_of_size_drops_the_track_and_says_so(capfd, tmp_path, suffix, size):
    halves = FRAMES[:6], [cv2.resize(frame, size) for frame in FRAMES[6:]]
    parts = (encode_video(tmp_path / f"part{suffix}", half).read_bytes() for half in halves)
    (video := tmp_path / f"whole{suffix}").write_bytes(b"".join(parts))
    outcome = patchcsk(capfd, "track", video, *ROI, "--video", tmp_path / "seen.mp4")
    assert [row["state"] for row in outcome.rows] == ["tracking"] * 6 + ["idle"] * 6
    assert [int(row["stamp_ns"]) for row in outcome.rows] == [n * 4 * 10**7 for n in range(12)]
    assert "the frame size changed from 320x240 to {}x{}".format(*size) in outcome.err


def test_a_frame_that_cannot_be_decoded_keeps_its_number(tmp_path):
    video = encode_video(tmp_path / "a.avi", FRAMES, "mjpeg", "yuvj420p")
    with av.open(str(video)) as container:
        fifth = bytes(list(container.demux())[4])
    video.write_bytes(video.read_bytes().replace(fifth, bytes(len(fifth))))
    shots = list(read_video(video).shots)
    assert [isinstance(shot.image, FrameError) for shot in shots] == [n == 4 for n in range(12)]
    assert [shot.stamp_ns for shot in shots] == [n * 4 * 10**7 for n in range(12)]


def test_a_file_with_only_sound_has_no_frames(capfd, tmp_path):
    header = b"RIFF$\x10\0\0WAVEfmt \x10\0\0\0\1\0\1\0@\x1f\0\0@\x1f\0\0\1\0\x08\0data\0\x10\0\0"
    (tmp_path / "a.wav").write_bytes(header + bytes(4096))
    assert patchcsk(capfd, "track", tmp_path / "a.wav", *ROI).is_refusal("has no frames")


def test_an_older_processor_decodes_the_same_pictures(tmp_path):
    random = np.random.default_rng(0)
    frames = [noisy(frame, 6, random) for frame in FRAMES[:4]]
    kinds = [("mjpeg", "yuvj420p"), *((c, "yuv420p") for c in ("mpeg4", "mpeg2video", "libx264"))]
    videos = [encode_video(tmp_path / f"{kind[0]}.avi", frames, *kind) for kind in kinds]
    program = f"""
import pathlib, runpy, sys
checksum = runpy.run_path({__file__!r})["checksum"]
print([checksum(pathlib.Path(name)) for name in sys.argv[1:]])
"""
    assert output_on_an_older_processor(program, *videos) == f"{list(map(checksum, videos))}\n"


def test_real_video_gives_the_recorded_pictures(videos):
    assert checksum(videos / "otb/Jumping/video.mp4") == 1670295812


def test_the_nodes_play_a_phones_video_upright_without_pyav(tmp_path):
    program = """
import pathlib, sys
sys.modules["av"] = None
from patchcsk_ros.io.footage import open_footage
for shot in open_footage(pathlib.Path(sys.argv[1])).shots:
    sys.stdout.buffer.write(shot.image.samples.tobytes())
"""
    video = write_video(tmp_path / "a.mp4", [np.rot90(frame).copy() for frame in FRAMES])
    command = [sys.executable, "-c", program, with_display_matrix(video, 0, 1, -1, 0)]
    played = np.frombuffer(subprocess.check_output(command), np.uint8)
    assert cv2.absdiff(played, np.ravel(FRAMES)).mean() < 8


def test_a_tag_that_is_not_utf_8_does_no_harm(tmp_path):
    video = encode_video(tmp_path / "a.mkv", FRAMES, "ffv1", "yuv420p")
    plain = checksum(video)
    video.write_bytes(video.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert checksum(video) == plain
