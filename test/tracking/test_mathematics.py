"""The fast forms, held against slow and independent ones."""

import math

import cv2
import numpy as np
import pytest

from patchcsk_ros.tracking.appearance.keyframe import Keyframe
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.camera_motion import CameraMotion
from patchcsk_ros.tracking.dcf import csk
from patchcsk_ros.tracking.dcf.antialiasing import SmoothedFrame
from patchcsk_ros.tracking.dcf.features import FeatureParameters, describe
from patchcsk_ros.tracking.dcf.fit import FitParameters, fit_growth, robust_fit
from patchcsk_ros.tracking.dcf.fourier import FourierGrid, batched, unbatched
from patchcsk_ros.tracking.dcf.memory_filter import FilterParameters, MemoryFilter
from patchcsk_ros.tracking.dcf.patch_grid import TARGET_PIXELS, PatchGrid, grid_offsets
from patchcsk_ros.tracking.dcf.sampling import sample_bgr, sample_grey
from patchcsk_ros.tracking.frame import ArrayFrame, take_window
from patchcsk_ros.tracking.paper import PATCHES
from patchcsk_ros.tracking.region import Region
from support.scenes import START, moved, picture

RANDOM = np.random.default_rng(0)


def spectra_of(grid, maps):
    return grid.forward(batched(maps)[0])


def maps_of(grid, spectra, count):
    return unbatched(grid.inverse(spectra), count)


def dense_responses(window, probe, label):
    """Eq. 2 and 4 with the whole kernel matrix written out."""

    def kernel(a, b):
        squared = ((a[:, None] - b[None]) ** 2).sum(axis=2)
        return np.exp(-squared / (a.shape[1] * csk.KERNEL_SIGMA**2))

    def shifts_of(values):
        return np.array([np.roll(values.astype(float), -shift) for shift in range(len(values))])

    samples = shifts_of(window)
    ridge = kernel(samples, samples) + csk.REGULARISATION * np.eye(len(window))
    return kernel(shifts_of(probe), samples) @ np.linalg.solve(ridge, label)


def test_the_fft_solution_is_the_dense_ridge_regression():
    fourier = FourierGrid(8, 12)
    windows = RANDOM.uniform(-0.3, 0.3, (3, fourier.size)).astype(np.float32)
    probes = np.roll(windows, 14, axis=1) + RANDOM.normal(0, 0.03, windows.shape).astype(np.float32)
    label = fourier.gaussian(1.0)
    filters = csk.CskFilters(fourier, batched(windows), label)
    responses = maps_of(fourier, filters.respond(batched(probes)), 3)
    assert responses.dtype == np.float32
    for response, window, probe in zip(responses, windows, probes, strict=True):
        np.testing.assert_allclose(response, dense_responses(window, probe, label), atol=1e-4)
        assert fourier.shifts[response.argmax()].tolist() == [2, 1]


def test_each_filter_learns_at_its_own_rate():
    fourier = FourierGrid(8, 8)
    old, new = RANDOM.uniform(-0.3, 0.3, (2, 2, 64)).astype(np.float32)
    label = fourier.gaussian(1.0)
    filters = csk.CskFilters(fourier, batched(old), label)
    filters.train(batched(new), np.arange(16) == 1)
    kept, replaced = maps_of(fourier, filters.respond(batched(new)), 2)
    np.testing.assert_allclose(kept, dense_responses(old[0], new[0], label), atol=1e-4)
    np.testing.assert_allclose(replaced, dense_responses(new[1], new[1], label), atol=1e-4)


@pytest.mark.parametrize("shift", [(0.3, 0), (0, -0.45), (-3.2, 2.7), (4.5, -1.1)])
def test_peaks_and_phase_shifts_are_exact_on_a_gaussian(shift):
    fourier = FourierGrid(20, 24)
    bump = np.exp(-((fourier.shifts - shift) ** 2).sum(axis=1) / 4.5).astype(np.float32)[None]
    assert fourier.refine(bump[0], bump.argmax()) == pytest.approx(shift, abs=1e-3)
    centred = maps_of(fourier, fourier.recentred(spectra_of(fourier, bump), shift), 1)
    np.testing.assert_allclose(centred[0], fourier.gaussian(1.5), atol=1e-3)


@pytest.mark.parametrize("trusted", [range(12), [0, 1, 5, 11], [2, 7]])
def test_the_scale_fit_recovers_exact_points(trusted):
    offsets = grid_offsets(4, 3)[list(trusted)]
    assert fit_growth(offsets, offsets * [0.2, -0.1] + [0.03, -0.05]) == pytest.approx((1.2, 0.9))


def test_the_scale_fit_is_a_line_through_the_column_means():
    offsets = grid_offsets(3, 3)[[0, 1, 2, 3, 6, 7]]
    shifts = RANDOM.normal(0, 0.05, offsets.shape)
    columns = np.unique(offsets[:, 0])
    means = [shifts[offsets[:, 0] == column, 0].mean() for column in columns]
    assert fit_growth(offsets, shifts)[0] == pytest.approx(1 + np.polyfit(columns, means, 1)[0])


def test_one_column_holds_the_width():
    offsets = grid_offsets(3, 3)[[0, 3, 6]]
    assert fit_growth(offsets, offsets * 0.1) == pytest.approx((1.0, 1.1))


def test_the_robust_fit_shrugs_off_a_stray_patch():
    offsets = grid_offsets(3, 3)
    shifts = offsets * 0.04 + [0.01, -0.02]
    shifts[2] = [-0.25, 0.3]
    shift, growth, *_ = robust_fit(offsets, shifts, np.ones(9), 1, FitParameters())
    assert growth == pytest.approx((1.04, 1.04), abs=0.003)
    assert shift == pytest.approx((0.01, -0.02), abs=0.001)


def test_confidence_is_the_bhattacharyya_coefficient_with_peaks_aligned():
    grid = PatchGrid(ArrayFrame(picture(START)), Region.of(START), 3, 3, PATCHES)
    matches = grid.match(ArrayFrame(picture(moved(START, 3, -2))), Region.of(START), 6)
    side = TARGET_PIXELS // 3
    fourier = FourierGrid(2 * side, 2 * side)
    label = fourier.gaussian(side / 16).astype(float)
    expected = [
        np.sqrt(np.roll(response / response.sum(), -response.argmax()) * label / label.sum()).sum()
        for response in maps_of(fourier, matches.spectra, 9).clip(0)
    ]
    np.testing.assert_allclose(matches.confidences, expected, atol=1e-3)
    assert set(matches.trusted) == set(np.argsort(expected)[-6:])


def test_the_vote_agrees_with_the_intercepts_of_eq_7_and_9():
    grid = PatchGrid(ArrayFrame(picture(START)), Region.of(START), 3, 3, PATCHES)
    matches = grid.match(ArrayFrame(picture(moved(START, 2, 1).grown(1.05))), Region.of(START), 6)
    offsets, shifts = grid.offsets[matches.trusted], matches.shifts[matches.trusted]
    intercepts = [np.polyfit(offsets[:, axis], shifts[:, axis], 1)[1] for axis in (0, 1)]
    assert grid.vote(matches, fit_growth(offsets, shifts)) == pytest.approx(intercepts, abs=0.004)


@pytest.mark.parametrize("width", [8.0, 40.0, 150.0])
def test_a_sample_is_centred_on_its_pose_at_any_size(width):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    sample = sample_grey(ArrayFrame(ramp), Region(120.25, 128, width, width), 16, 16)
    expected = 120.25 - 0.5 + (np.arange(16) - 7.5) * width / 16
    np.testing.assert_allclose(sample[8], expected, atol=0.7)


@pytest.mark.parametrize("step", [1, 2, 3, 5, 7, 10, 49, 200])
def test_taking_a_window_is_slicing(step):
    image = RANDOM.integers(0, 256, (90, 401, 3), dtype=np.uint8)
    rows, columns = slice(3, 90, 2), slice(step, 401, step)
    np.testing.assert_array_equal(take_window(image, rows, columns), image[rows, columns])


@pytest.mark.parametrize("aspect", [0.4, 1, 2.5])
def test_the_robust_fit_tells_a_roll_from_a_growth(aspect):
    offsets, before = grid_offsets(3, 3), Region(0, 0, 100 * aspect, 100)
    after = before.turned(0.02).scaled(1.02, 1.02)
    shifts = np.array([before.offset_to(after.shifted(*offset)) for offset in offsets]) - offsets
    limp = FitParameters(size_stiffness=0, aspect_stiffness=0, roll_stiffness=0)
    fit = robust_fit(offsets, shifts, np.ones(9), aspect, limp)
    assert (*fit.growth, fit.roll) == pytest.approx((1.02, 1.02, 0.02), abs=5e-4)


@pytest.mark.parametrize("averaged", [1, 2])
@pytest.mark.parametrize("roll", [0, 0.5, math.pi / 2, -2.5])
@pytest.mark.parametrize("size", [(10, 14), (100, 50), (170, 170)])
def test_a_turned_sample_lies_along_its_regions_axes(averaged, roll, size):
    y, x = np.indices((256, 256), np.uint8)
    region = Region(127.3, 128.6, *size, roll)
    sample = sample_bgr(ArrayFrame(np.dstack([x, y, y])), region, 12, 8, averaged)
    expected = [[*region.shifted(*offset)][:2] for offset in grid_offsets(12, 8)]
    np.testing.assert_allclose(
        sample[..., :2].reshape(-1, 2) + 0.5, expected, atol=1.5
    )  # two roundings


def test_the_upright_box_of_a_turned_region():
    disc, plank = Region(0, 0, 40, 40, math.pi / 4), Region(0, 0, 40, 10, math.pi / 2)
    assert disc.box() == pytest.approx((-20, -20, 40, 40))
    assert disc.box(squareness=1)[2:] == pytest.approx([40 * 2**0.5] * 2)
    assert plank.box() == pytest.approx((-5, -20, 10, 40))
    assert [*plank.fitted_to(Box(0, 0, 20, 60))] == pytest.approx((10, 30, 60, 20, math.pi / 2))


def test_a_smoothed_window_is_the_mean_of_what_thinning_passes_over():
    image = RANDOM.integers(0, 256, (120, 200, 3), dtype=np.uint8)
    rows, columns = slice(10, 110, 5), slice(0, 200, 7)
    window = SmoothedFrame(ArrayFrame(image)).window(rows, columns)
    np.testing.assert_array_equal(window, cv2.blur(image, (7, 5))[rows, columns])


def test_edge_channels_are_binned_gradients():
    for degrees in range(0, 360, 30):
        y, x = np.indices((24, 24)) - 12
        ramp = 128 + 7 * (x * math.cos(math.radians(degrees)) + y * math.sin(math.radians(degrees)))
        channels = describe(np.dstack([ramp.round().astype(np.uint8)] * 3), FeatureParameters())
        cell, expected = channels[4 * 8 + 4], np.zeros(12)
        expected[[degrees // 30 % 6, 6 + degrees // 30 % 6]] = (0.4 if degrees < 180 else -0.4), 0.4
        np.testing.assert_allclose(cell[:12], expected, atol=0.05)
        np.testing.assert_allclose(cell[13:], 0, atol=1e-3)


@pytest.mark.parametrize("hinge", [0, 0.9])
def test_the_memory_filter_minimises_its_loss(hinge):
    grid, maps = FourierGrid(10, 10), RANDOM.normal(0, 0.3, (5, 2, 100)).astype(np.float32)
    parameters = FilterParameters(views=4, view_seconds=0, hinge=hinge, label_sigma=0.2)
    learner = MemoryFilter(grid, spectra_of(grid, maps[0]), 2, (4, 4), parameters)
    for view in maps[1:]:
        learner.add(spectra_of(grid, view), 1)
        learner.descend()
    for _ in range(20):
        learner.descend(5)
    # Weighted least squares over every shift of every view, with the hinge settled by repeating.
    cells = np.flatnonzero(learner.support)
    views = [maps_of(grid, view, 2) for view in learner.views]
    design = np.array([np.roll(v, -s, axis=1)[:, cells].ravel() for v in views for s in range(100)])
    labels, taps = np.tile(learner.label, 4), np.zeros(2 * len(cells))
    for _ in range(20):
        counted = learner.weights.repeat(100) * (
            1 - np.tile(learner.forgiven, 4) * (design @ taps < 0)
        )
        normal = (design.T * counted) @ design + np.diag(np.tile(learner.penalty[cells], 2))
        taps = np.linalg.solve(normal, design.T @ (counted * labels))
    np.testing.assert_allclose(learner.taps[cells, :2].T.ravel(), taps, atol=2e-4)
    np.testing.assert_allclose(
        learner.respond(learner.views[0], grid), design[:100] @ taps, atol=1e-3
    )


def test_the_memory_merges_its_closest_views_and_keeps_the_first():
    grid = FourierGrid(10, 10)
    first, a, b, c = (
        spectra_of(grid, m) for m in RANDOM.normal(size=(4, 2, 100)).astype(np.float32)
    )
    learner = MemoryFilter(grid, first, 2, (4, 4), FilterParameters(views=4))
    for view in (a, b, 1.1 * a):
        learner.add(view, 1)
    before = learner.copy()
    learner.add(c, 1)
    np.testing.assert_allclose(learner.views, [first, 1.05 * a, b, c], rtol=1e-4)
    np.testing.assert_allclose(learner.weights, [0.28, 0.36, 0.18, 0.18], rtol=1e-4)
    np.testing.assert_allclose(before.views[3], 1.1 * a, rtol=1e-4)


@pytest.mark.parametrize("shift", [(0, 0), (13.5, -6), (-40, 25.5)])
def test_the_camera_shift_is_that_of_the_background(shift):
    image = picture(size=(640, 480))
    camera = CameraMotion(ArrayFrame(image), Region(320, 240, 20, 20))
    after = cv2.warpAffine(image, np.column_stack([np.eye(2), shift]), (640, 480))
    step = camera.update(ArrayFrame(after), Region(320, 240, 20, 20))
    assert step.shift == pytest.approx(complex(*shift), abs=0.6)
    step = camera.update(ArrayFrame(picture(size=(640, 480), seed=1)), Region(320, 240, 20, 20))
    assert (step.shift, step.is_lost) == (0, True)


def test_the_keyframe_undoes_a_drift():
    frame, true = ArrayFrame(picture(START)), Region.of(START)
    keyframe = Keyframe(frame, true, np.zeros(4), 0)
    region = true.shifted(0.01, -0.01).scaled(1.03, 0.98).turned(0.03)
    for _ in range(10):
        step = keyframe.drift(keyframe.compare(frame, region).view, 0.8)
        region = region.shifted(*step.shift).scaled(*step.growth).turned(step.roll)
    assert [*region][:4] == pytest.approx([*true][:4], abs=0.15)
    assert region.roll == pytest.approx(0, abs=0.003)
