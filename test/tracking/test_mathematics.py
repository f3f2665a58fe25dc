"""The fast forms, held against slow and independent ones."""

import numpy as np
import pytest

from patchcsk_ros.tracking.dcf import csk
from patchcsk_ros.tracking.dcf.fit import RobustFit, fit_growth
from patchcsk_ros.tracking.dcf.fourier import FourierGrid
from patchcsk_ros.tracking.dcf.patch_grid import TARGET_PIXELS, PatchGrid, grid_offsets
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.frame import ArrayFrame, take_window
from patchcsk_ros.tracking.paper import STYLE
from patchcsk_ros.tracking.region import Region
from support.scenes import START, moved, picture

RANDOM = np.random.default_rng(0)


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
    responses = fourier.inverse(csk.CskFilters(fourier, windows, label).respond(probes))
    assert responses.dtype == np.float32
    for response, window, probe in zip(responses, windows, probes, strict=True):
        np.testing.assert_allclose(response, dense_responses(window, probe, label), atol=1e-4)
        assert fourier.shifts[response.argmax()].tolist() == [2, 1]


def test_each_filter_learns_at_its_own_rate():
    fourier = FourierGrid(8, 8)
    old, new = RANDOM.uniform(-0.3, 0.3, (2, 2, 64)).astype(np.float32)
    label = fourier.gaussian(1.0)
    filters = csk.CskFilters(fourier, old, label)
    filters.train(new, np.array([0.0, 1.0]))
    kept, replaced = fourier.inverse(filters.respond(new))
    np.testing.assert_allclose(kept, dense_responses(old[0], new[0], label), atol=1e-4)
    np.testing.assert_allclose(replaced, dense_responses(new[1], new[1], label), atol=1e-4)


def test_the_transform_is_numpys():
    maps = RANDOM.normal(size=(3, 120)).astype(np.float32)
    np.testing.assert_allclose(FourierGrid(10, 12).forward(maps), np.fft.rfft(maps), atol=1e-4)


@pytest.mark.parametrize("shift", [(0.3, 0), (0, -0.45), (-3.2, 2.7), (4.5, -1.1)])
def test_peaks_and_phase_shifts_are_exact_on_a_gaussian(shift):
    fourier = FourierGrid(20, 24)
    bump = np.exp(-((fourier.shifts - shift) ** 2).sum(axis=1) / 4.5).astype(np.float32)[None]
    assert fourier.refine(bump[0], bump.argmax()) == pytest.approx(shift, abs=1e-3)
    assert fourier.refine_all(bump, bump.argmax(axis=1))[0] == pytest.approx(shift, abs=1e-3)
    centred = fourier.inverse(fourier.forward(bump) * fourier.recentring(np.array(shift)))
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
    shift, growth = RobustFit(offsets)(shifts, np.ones(9), np.arange(9))
    assert growth == pytest.approx((1.04, 1.04), abs=0.003)
    assert shift == pytest.approx((0.01, -0.02), abs=0.001)


def test_confidence_is_the_bhattacharyya_coefficient_with_peaks_aligned():
    grid = PatchGrid(ArrayFrame(picture(START)), Region.of(START), 3, 3, STYLE)
    matches = grid.match(ArrayFrame(picture(moved(START, 3, -2))), Region.of(START), 6)
    side = TARGET_PIXELS // 3
    fourier = FourierGrid(2 * side, 2 * side)
    label = fourier.gaussian(side / 16).astype(float)
    expected = [
        np.sqrt(np.roll(response / response.sum(), -response.argmax()) * label / label.sum()).sum()
        for response in fourier.inverse(matches.spectra).clip(0)
    ]
    np.testing.assert_allclose(matches.confidences, expected, atol=1e-3)
    assert set(matches.trusted) == set(np.argsort(expected)[-6:])


def test_the_vote_agrees_with_the_intercepts_of_eq_7_and_9():
    grid = PatchGrid(ArrayFrame(picture(START)), Region.of(START), 3, 3, STYLE)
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
