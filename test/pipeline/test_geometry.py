import itertools
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.pipeline.geometry.camera import Camera
from patchcsk_ros.pipeline.geometry.depth import DepthImage
from patchcsk_ros.tracking.region import Region
from support.encodings import fields, message
from support.rig import PERIOD, Rig, stamp
from support.scenes import START, picture

K = np.array([[420.0, 0, 331.2], [0, 415.0, 236.7], [0, 0, 1]])
P = np.array([[350.0, 0, 325.0, 0], [0, 352.0, 241.0, 0], [0, 0, 1, 0]])
BARREL = [-0.3, 0.11, 0.002, -0.001, -0.015]
RATIONAL = [0.5, 0.05, 0.001, 0.002, 0.002, 0.8, 0.12, 0.01]
FISHEYE = [0.05, -0.02, 0.004, -0.001]
NOWHERE = np.zeros(3)


def info(d=(), model="plumb_bob", k=K, binning=(0, 0), roi=(0, 0, 0, 0), size=(640, 480)):
    return SimpleNamespace(
        width=size[0],
        height=size[1],
        k=k.ravel(),
        p=P.ravel(),
        d=d,
        distortion_model=model,
        binning_x=binning[0],
        binning_y=binning[1],
        roi=SimpleNamespace(
            **dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
        ),
    )


@pytest.mark.parametrize(
    ("d", "model", "rectified", "project", "matrix"),
    [
        ([0.0] * 5, "plumb_bob", None, cv2.projectPoints, K),
        (BARREL, "plumb_bob", False, cv2.projectPoints, K),
        (RATIONAL, "rational_polynomial", False, cv2.projectPoints, K),
        (FISHEYE, "equidistant", False, cv2.fisheye.projectPoints, K),
        (BARREL, "plumb_bob", True, cv2.projectPoints, P[:, :3].copy()),
    ],
)
@pytest.mark.parametrize(
    ("binning", "roi"), [((1, 1), (0, 0, 640, 480)), ((2, 4), (100, 60, 400, 320))]
)
def test_bearings_project_back_within_a_tenth_of_a_pixel(
    d, model, rectified, project, matrix, binning, roi
):
    camera = Camera(info(d, model, binning=binning, roi=roi), rectified)
    width, height = roi[2] // binning[0], roi[3] // binning[1]
    camera.check_size(width, height)
    points = np.array(list(itertools.product(np.linspace(0, width, 9), np.linspace(0, height, 7))))
    rays = np.array([camera.ray(*point) for point in points])
    distortion = np.zeros(5) if rectified else np.array(d)
    on_sensor = project(rays[:, None], NOWHERE, NOWHERE, matrix, distortion)[0].reshape(-1, 2)
    np.testing.assert_allclose((on_sensor + 0.5 - roi[:2]) / binning, points, atol=0.001)
    np.testing.assert_allclose(np.linalg.norm(rays, axis=1), 1)


@pytest.mark.parametrize(
    ("calibration", "rectified", "reason"),
    [
        (info(k=0 * K), False, "uncalibrated"),
        (info(BARREL), None, "set the parameter rectified"),
        (info([0.0] * 4, "equidistant"), None, "set the parameter rectified"),
        (info(BARREL, "omni"), False, "'omni'"),
        (info([np.nan] * 5), False, "invalid"),
    ],
)
def test_a_doubtful_calibration_is_refused(calibration, rectified, reason):
    with pytest.raises(ValueError, match=reason):
        Camera(calibration, rectified)


def test_a_fisheye_sees_past_a_right_angle():
    angle, squared = 1.7, 1.7**2
    radius = angle * (1 + sum(k * squared**power for power, k in enumerate(FISHEYE, 1)))
    camera = Camera(info(FISHEYE, "equidistant"), False)
    ray = camera.ray(K[0, 2] + 0.5 + K[0, 0] * radius, K[1, 2] + 0.5)
    assert ray == pytest.approx((np.sin(angle), 0, np.cos(angle)), abs=1e-6)


def test_no_ray_where_the_lens_model_folds_back():
    with pytest.raises(ValueError, match="outside the part"):
        Camera(info([-0.9, 0, 0, 0, 0]), False).ray(0, 0)


@pytest.mark.parametrize("roll", [0, 0.8, np.pi / 2])
def test_depth_from_width_off_the_axis(roll):
    half = 0.2 * np.array([np.cos(roll), np.sin(roll), 0])
    edges = np.array([[-half], [half]]) + np.array([1.1, 0.3, 2.0])
    left, right = cv2.projectPoints(edges, NOWHERE, NOWHERE, K, np.array(BARREL))[0][:, 0] + 0.5
    across = complex(*right - left)
    region = Region(*(left + right) / 2, abs(across), 30, np.angle(across))
    assert 0.4 / Camera(info(BARREL), False).spans(region)[0] == pytest.approx(2, rel=0.005)


def right_camera(frame_id, rotation=NOWHERE):
    calibration = info()
    calibration.header = SimpleNamespace(frame_id=frame_id)
    calibration.p = np.c_[K, (-K[0, 0] * 0.12, 0, 0)].ravel()
    calibration.r = cv2.Rodrigues(np.array(rotation))[0].ravel()
    return calibration


@pytest.mark.parametrize(
    ("rectified", "rotation"), [(True, (0.0, 0.02, 0.0)), (None, NOWHERE), (False, (0.01, 0.02, 0))]
)
def test_the_right_camera_of_a_pair_gives_the_position_in_the_pairs_frame(rectified, rotation):
    calibration, point = right_camera("stereo_left_optical", rotation), np.array([0.4, -0.2, 1.5])
    own = point - (0.12, 0, 0)
    own = own if rectified else calibration.r.reshape(3, 3).T @ own
    camera = Camera(calibration, rectified, "stereo_left_optical")
    ray = camera.ray(*(K @ own / own[2])[:2] + 0.5)
    assert camera.point(ray, own[2]) == pytest.approx(point)


@pytest.mark.parametrize(
    ("of_images", "of_calibration"),
    [("zed_right_camera_optical_frame",) * 2, ("camera_infra2_optical_frame",) * 2, ("b", "a")],
)
def test_a_right_camera_with_a_frame_of_its_own_is_not_shifted(of_images, of_calibration):
    camera = Camera(right_camera(of_calibration), True, of_images)
    assert camera.point(camera.ray(*K[:2, 2] + 0.5), 2) == pytest.approx((0, 0, 2))


def depth_map(metres=2.0):
    depth = np.full((240, 320), 6.0, np.float32)
    depth[80:128, 100:164] = metres
    return depth


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
@pytest.mark.parametrize("background_share", [0, 0.25, 0.55])
def test_depth_is_within_two_percent_with_holes_and_background(encoding, background_share):
    random = np.random.default_rng(0)
    depth = depth_map() * random.normal(1, 0.01, (240, 320)).astype(np.float32)
    depth[random.random(depth.shape) < background_share] = 6
    depth[random.random(depth.shape) < 1 / 3] = np.nan
    samples = np.nan_to_num(depth * 1000).astype("u2") if encoding == "16UC1" else depth
    image = DepthImage(message(fields(samples, encoding, 4, big_endian=True)))
    assert np.exp(image.around(START).likeliest.level) == pytest.approx(2, rel=0.02)


class Located:
    def __init__(self, **settings):
        self.rig = Rig(initial_roi=START, **settings)
        self.locator = self.rig.locator
        self.locator.set_camera_info(info(size=(320, 240)))

    def frame(self, at, *boxes):
        result = self.rig.send(picture(*(boxes or [START])), at)
        self.ray = result.selected.bearing
        return self.poses(result.positions)

    def depth(self, at, samples):
        return self.poses(self.rig.add_depth(message(fields(samples, "32FC1"), at)))

    def poses(self, positions):
        return [(each.stamp_ns, round(each.point.z, 2)) for each in positions]


def test_each_target_has_its_own_bearing_and_position():
    located, other = Located(max_targets=2), Box(220, 150, 64, 48)
    located.rig.requests.add(other, name="far")
    samples = depth_map()
    samples[150:198, 220:284] = 3
    located.depth(stamp(0), samples)
    near, far = located.rig.send(picture(START, extra=[(7, other)]), stamp(0)).targets
    assert (near.position.z, far.position.z) == pytest.approx((2, 3), rel=0.02)
    assert far.bearing.x / far.bearing.z == pytest.approx((252 - 0.5 - K[0, 2]) / K[0, 0])


def test_depth_may_come_after_its_frame_and_is_matched_to_it():
    located = Located()
    for index in range(4):
        assert located.frame(stamp(index)) == []
        metres = round(2 + index / 50, 2)
        assert located.depth(stamp(index), depth_map(metres)) == [(stamp(index), metres)]


def test_depth_may_come_first_and_slightly_off():
    located = Located()
    assert located.depth(stamp(0) - PERIOD // 2, depth_map()) == []
    assert located.frame(stamp(0)) == [(stamp(0), 2)]


@pytest.mark.parametrize(
    ("at", "samples", "reason"),
    [
        (stamp(-3), depth_map(), "depth_tolerance"),
        (stamp(3), depth_map(), "depth_tolerance"),
        (stamp(0), depth_map(np.nan), "no valid depth"),
        (stamp(0), depth_map()[:200], "depth is 320x200"),
    ],
)
def test_no_pose_from_stale_invalid_or_unaligned_depth(at, samples, reason):
    located = Located()
    assert located.depth(at, samples) + located.frame(stamp(0)) == []
    assert located.depth(stamp(9), samples) == []
    assert reason in located.rig.warnings[0]


def test_zero_stamps_do_not_keep_old_depth_alive():
    located = Located()
    located.depth(0, depth_map())
    assert [located.frame(0) for _ in range(3)] == [[(0, 2)], [], []]


def test_no_late_pose_once_the_target_is_lost():
    located = Located()
    located.frame(stamp(0))
    located.frame(stamp(1), Box(900, 900, 9, 9))
    assert located.depth(stamp(0), depth_map()) == []


def test_target_width_gives_range_without_depth():
    assert Located(target_width=0.32).frame(stamp(0)) == [(stamp(0), 2.1)]


@pytest.mark.parametrize("width", [0, 0.32, 0.3])
def test_target_height_gives_it_too(width):
    located = Located(target_height=48 * 2.1 / K[1, 1], target_width=width)
    assert located.frame(stamp(0)) == [(stamp(0), 2.1)]


def test_a_width_and_a_height_that_the_box_cannot_both_have_give_no_pose():
    located = Located(target_height=0.24, target_width=0.9)
    assert located.frame(stamp(0)) == []
    assert "different ranges" in located.rig.warnings[0]


def test_a_calibration_for_another_size_gives_no_bearing():
    located = Located(target_width=0.3)
    located.locator.set_camera_info(info())
    assert (located.frame(stamp(0)), located.ray) == ([], None)
    assert "describes a 640x480 image" in located.rig.warnings[0]


def test_when_depth_stops_the_width_takes_over_without_old_poses():
    located = Located(target_width=0.32)
    located.depth(stamp(0), depth_map())
    poses = [located.frame(stamp(index)) for index in range(30)]
    assert poses[20:] == [[(stamp(index), 2.1)] for index in range(20, 30)]
    assert max(map(len, poses)) == 1
    assert "range comes from the target's size" in located.rig.warnings[-1]
