"""Each compiled kernel against its plain reference, on random sizes and at the edges."""

import copy
import math
import pickle
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from patchcsk_ros.tracking import exact, kernels
from patchcsk_ros.tracking.appearance.colours import ColourModel, colour_bins
from patchcsk_ros.tracking.appearance.localizer import Localizer, LocalizerParameters
from patchcsk_ros.tracking.appearance.picture import Picture, view_of
from patchcsk_ros.tracking.appearance.thumbnail import Thumbnail
from patchcsk_ros.tracking.dcf import phase_correlation
from patchcsk_ros.tracking.dcf.csk import CskFilters
from patchcsk_ros.tracking.dcf.features import FeatureParameters, describe
from patchcsk_ros.tracking.dcf.fit import FitParameters, robust_fit
from patchcsk_ros.tracking.dcf.fourier import FourierGrid, batched, fourier_grid, unbatched
from patchcsk_ros.tracking.dcf.patch_grid import PatchGrid, PatchParameters, grid_offsets
from patchcsk_ros.tracking.dcf.sampling import sample_bgr, sample_grey, to_bgr, to_grey
from patchcsk_ros.tracking.frame import ArrayFrame
from patchcsk_ros.tracking.network import inputs
from patchcsk_ros.tracking.network.inference import Network
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.scoring import Classifier
from support import references

BUILDS = kernels.builds()
PATCHES = PatchParameters(0.035, 0.4, tolerance=0.03)


@pytest.fixture(params=BUILDS, ids=lambda build: build.__name__.rpartition("_")[2])
def build(request, monkeypatch):
    """Puts each build that this processor can run in the place of the widest."""
    for name, each in vars(request.param).items():
        if not name.startswith("_"):
            monkeypatch.setattr(kernels, name, each)
    for cached in (caches := (fourier_grid, phase_correlation.tables)):
        cached.cache_clear()
    yield
    for cached in caches:
        cached.cache_clear()


@pytest.fixture(params=range(6))
def random(request, build):
    return np.random.default_rng(request.param)


def texture(random, rows, columns):
    noise = cv2.GaussianBlur(random.normal(size=(rows, columns, 3)), (0, 0), 2)
    return (128 + 300 * noise).clip(0, 255).astype(np.uint8)


def any_layout(random, image):
    """Grey or colour, with any order and spacing in memory, and read-only."""
    view = [
        image,
        image[..., 0].copy(),
        image[..., 1],
        image[::-1, ::-1],
        image[..., ::-1],
        image.swapaxes(0, 1),
        np.asfortranarray(image),
        np.dstack([image, image[..., :1]])[..., :3],
        np.broadcast_to(image[:1, :1], image.shape),
    ][random.integers(9)].view()
    view.flags.writeable = False
    return view


def test_samples_at_and_beyond_the_edge(random):
    for _ in range(60):
        size = np.int64(np.exp(random.uniform(0, 5, 2)))
        image = any_layout(random, texture(random, *size))
        centre, sides = random.uniform(-0.5, 1.5, 2) * size[::-1], np.exp(random.uniform(-1, 6, 2))
        region = Region(*centre, *sides, random.choice([0, random.uniform(-7, 7)]))
        shape = *random.integers(1, 40, 2), random.integers(1, 4)
        for sample, convert in ((sample_bgr, to_bgr), (sample_grey, to_grey)):
            expected = references.sample(convert(image.copy()), region, *shape)
            found = np.atleast_3d(sample(ArrayFrame(image), region, *shape))
            # Three roundings, and a 64th of a pixel along each axis.
            assert_allclose(found, expected, atol=1.5 + 255 / 32)
            assert np.abs(found - expected).mean() < 1.5


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 0, -5, 1e-300, 1e30, -1e300])
def test_any_region_gives_a_sample_or_an_error(build, value):
    frame = ArrayFrame(np.full((20, 30, 3), 7, np.uint8))
    for field in range(5):
        region = Region(*np.where(np.arange(5) == field, value, (10, 10, 8, 8, 0.3)))
        if math.isfinite(value) and region.width * region.height:
            assert (sample_bgr(frame, region, 9, 5, averaged=2) == 7).all()
        else:
            with pytest.raises(ValueError, match="cannot sample"):
                sample_bgr(frame, region, 9, 5)


def test_a_window_of_an_array_is_not_a_copy():
    image = np.zeros((20, 30, 3), np.uint8)
    assert np.shares_memory(image, ArrayFrame(image).window(slice(1, 9, 2), slice(2, 29, 3)))


def test_elementary_functions(build):
    x = np.linspace(-40, 40, 1001)
    assert_allclose(kernels.exponentials_of(x), np.exp(x), rtol=1e-7)
    assert_allclose(kernels.sines_of(x / 7), np.sin(2 * np.pi * x / 7), atol=1e-13)


def test_transforms_of_any_even_size(random):
    for shape in [(1, 2), (2, 2), (36, 36), *(random.integers(1, 24, (8, 2)) * [1, 2]).tolist()]:
        grid, shift = FourierGrid(*shape), random.uniform(-9, 9, 2)
        maps = random.normal(size=(grid.size, 16))
        expected = np.fft.rfft(maps, axis=0)
        spectra = grid.forward(maps)
        assert_allclose(spectra[:, 0] + 1j * spectra[:, 1], expected, atol=2e-4)
        assert_allclose(grid.inverse(spectra), maps, atol=1e-5)
        moved = np.fft.irfft(expected * references.recentring(grid, shift)[:, None], axis=0)
        assert_allclose(grid.inverse(grid.recentred(spectra, shift)), moved, atol=1e-5)
        line, cell = maps[:, 0].astype(np.float32), random.integers(grid.size)
        assert_allclose(grid.refine(line, cell), references.refine(grid, line, cell), atol=1e-4)


def test_csk_responds_and_learns_beyond_its_tolerance(random):
    grid, count = FourierGrid(*(2 * random.integers(2, 12, 2)).tolist()), random.integers(1, 40)
    label, rates = grid.gaussian(0.7), random.uniform(0, 1, (count, 1))
    old, probes = random.uniform(-0.3, 0.3, (2, count, grid.size))
    new = old + random.uniform(0, 0.05, (count, 1)) * random.normal(size=old.shape)
    filters = CskFilters(grid, batched(old), label, tolerance=0.03)
    filters.train(batched(new), batched(rates))
    novelty = (np.abs(np.fft.rfft(new - old)) ** 2).sum(axis=1) / grid.size
    rates *= (novelty / (0.03 * (old**2).sum(axis=1) / 2) - 1).clip(0, 1)[:, None]
    alphas = (1 - rates) * references.csk_alphas(old, label)
    alphas += rates * references.csk_alphas(new, label)
    expected = np.fft.irfft(alphas * references.csk_kernel(probes, old + rates * (new - old)))
    found = np.array([grid.inverse(each) for each in filters.respond(batched(probes))])
    assert_allclose(unbatched(found, count), expected, atol=2e-4)


def test_patches_match_and_vote_on_any_grid(random):
    columns, rows = random.integers(1, 8, 2).tolist()
    frame, region = ArrayFrame(texture(random, 90, 120)), Region(*random.uniform(20, 90, 4))
    patches = PatchGrid(frame, region, columns, rows, PATCHES)
    first, region = patches.match(frame, region, 1), region.shifted(0.03, -0.02)
    matches = patches.match(frame, region, random.integers(1, 12))
    width, height = (max(round(30 / count), 8) for count in (columns, rows))
    grid, pixels = fourier_grid(2 * height, 2 * width), np.array([width * columns, height * rows])
    window = region.scaled(1 + 1 / columns, 1 + 1 / rows)
    grey = sample_grey(frame, window, (columns + 1) * width, (rows + 1) * height)
    windows = references.patch_windows(grey, columns, rows, grid.hann())
    assert_allclose(matches.windows, windows, atol=1e-5)
    cosine = (windows * first.windows).sum() / np.sqrt(
        (windows**2).sum() * (first.windows**2).sum()
    )
    assert matches.correlation(first) == pytest.approx(cosine, abs=1e-5)

    responses = unbatched(np.array([grid.inverse(s) for s in matches.spectra]), columns * rows)
    shifts = [references.refine(grid, each, each.argmax()) / pixels for each in responses]
    label = grid.gaussian(math.sqrt(width * height) / 16)
    aligned = np.array([np.roll(r, -r.argmax()) / r.sum() for r in responses.clip(0)])
    assert_allclose(matches.shifts, shifts, atol=1e-5)
    assert_allclose(matches.heights, responses.max(axis=1))
    assert_allclose(matches.confidences, np.sqrt(aligned * label / label.sum()).sum(1), atol=1e-3)
    order = np.argsort(-matches.confidences, kind="stable")
    assert_array_equal(matches.trusted, order[: len(matches.trusted)])

    spreads = patches.offsets * [0.05, -0.03] * pixels
    votes = (
        np.fft.rfft(responses[i]) * references.recentring(grid, spreads[i]) for i in matches.trusted
    )
    total = np.fft.irfft(sum(votes))
    expected = references.refine(grid, total, total.argmax()) / pixels
    assert_allclose(patches.vote(matches, (1.05, 0.97)), expected, atol=1e-5)


def test_the_robust_fit(random):
    for _ in range(10):
        offsets = random.permutation(grid_offsets(*random.integers(1, 5, 2)))[
            : random.integers(1, 9)
        ]
        shifts, weights = random.normal(0, 0.04, offsets.shape), random.uniform(0, 1, len(offsets))
        arguments = offsets, shifts, weights, random.uniform(0.2, 5), FitParameters()
        assert_allclose(
            np.hstack([*robust_fit(*arguments)]), references.robust_fit(*arguments), atol=1e-9
        )


def network_weights(widths, draw):
    stem, trunk, values, merge, cells, summary, hidden = widths
    shapes = {
        "stem": (45, stem),
        "down": (9 * stem, trunk),
        "trunk": (9 * trunk, trunk),
        "keys": (trunk, trunk),
        "values": (trunk, values),
        "merge": (trunk + 2 * values, merge),
        "reduce": (9 * merge, cells),
        "context1": (9 * cells, cells),
        "context2": (9 * cells, cells),
        "votes": (cells, 8),
        "summary": (9 * cells, summary),
        "hidden": (16 * summary, hidden),
        "outputs": (hidden, 6),
    }
    weights = {name: draw(shape) * 2 / math.sqrt(shape[0]) for name, shape in shapes.items()}
    weights |= {f"{name}_bias": draw(shape[1:]) / 4 for name, shape in shapes.items()}
    return weights | {"places": draw((64, values)), "stretch": draw((cells,))}


def test_a_network_of_any_widths(random):
    def draw(shape):
        return random.uniform(-1, 1, shape)

    weights = network_weights((8 * random.integers(1, 7, 7)).tolist(), draw)
    network, (channels, *templates) = Network(weights), draw((3, 64, 64, 5))
    found = network.estimate(channels, *map(network.template, templates), 0.3)
    expected = references.Network(weights).estimate(channels, *templates, 0.3)
    # Each layer rounds its inputs to 13 bits.
    assert_allclose(np.hstack([*found]), expected, rtol=2e-3, atol=2e-3)


def test_the_light_of_a_sample(random):
    pixels, earlier = texture(random, *random.integers(1, 70, 2))[::-1], random.uniform(10, 99, 70)
    levels, even = kernels.row_levels(pixels)
    assert_allclose(levels, pixels[..., 1].mean(axis=1) + 10, rtol=1e-6)
    assert_allclose(even, 100 * (pixels[..., 1] / levels[:, None]), rtol=1e-6)
    few = pixels[::4, ::4].astype(int)
    expected = few.mean() + 10, np.abs(np.diff(few)).mean()
    assert_allclose(kernels.level_and_colour(pixels), expected)
    ratios, count = np.sort(levels / earlier[: len(levels)]), len(levels)
    expected = ratios[3 * count // 4] / ratios[count // 4]
    assert kernels.quartile_ratio(levels, earlier[:count]) == pytest.approx(expected, rel=1e-5)


def test_fixed_ridges_in_windows_of_any_size(random):
    for shape in random.integers(1, 40, (12, 2)):
        before = random.integers(0, 256, shape, dtype=np.uint8)
        after = np.where(random.random(shape) < 0.5, before, before[::-1])
        kind = random.integers(1, (12, 100, 40)).tolist()
        ridges, *sums = kernels.fixed_ridges(before, after, *kind)
        expected, expected_sums = references.fixed_ridges(before, after, *kind)
        assert (ridges.tolist(), sums) == (expected.tolist(), expected_sums)


def test_the_networks_channels(random):
    pixels = texture(random, 64, 64) // random.integers(1, 200, dtype=np.uint8)
    models = [inputs.colours_of(each) for each in (pixels, pixels.T.reshape(64, 64, 3))]
    maps = [2 * model.likelihood(references.bins(pixels)) - 1 for model in models]
    expected = np.dstack([(pixels - pixels.mean()) / (pixels.std() + 8), *maps])
    assert_allclose(inputs.channels(pixels, *models), expected, atol=1e-5)


def test_features(random):
    parameters = FeatureParameters(orientations=int(random.integers(1, 4)) * 2)
    for cells in (2, *random.integers(3, 37, 3)):
        pixels = texture(random, 3 * cells, 3 * cells)
        found = describe(pixels, parameters).T
        assert_allclose(
            found[: parameters.channels], references.features(pixels, parameters), atol=1e-5
        )
        assert not found[parameters.channels :].any()


def test_colours_in_areas_at_and_beyond_the_edge(random):
    for _ in range(10):
        pixels = texture(random, *random.integers(1, 50, 2))[:, ::-1]
        bins = colour_bins(pixels)
        assert_array_equal(bins, references.bins(pixels))
        first, area = ((*random.uniform(-20, 70, 2), *random.uniform(0, 60, 2)) for _ in range(2))
        model = ColourModel(bins, first)
        model.learn(bins, area, 0.3)
        old, new = (references.histograms(bins, each) for each in (first, area))
        target, background = 0.7 * old + 0.3 * new
        likelihood = (target / (target + background + 1e-3))[bins] ** 2
        shares = np.bincount(bins.ravel(), minlength=4096) / bins.size
        contrast = references.inside(likelihood, area, 0.8).mean() - likelihood.mean()
        assert_allclose(model.likelihood(bins), likelihood, atol=1e-4)
        assert_allclose(
            model.rarity(bins), (target / (target + 3 * shares + 1e-3))[bins] ** 2, atol=1e-4
        )
        assert model.contrast(bins, area) == pytest.approx(contrast, abs=1e-4)
        assert model.match(bins, area) == pytest.approx(np.sqrt(target * new[0]).sum(), abs=1e-4)


def test_the_localizer_finds_the_cell_with_the_most_merit(random):
    cells = 2 * int(random.integers(8, 15))
    parameters = LocalizerParameters(window_cells=cells)
    frame = ArrayFrame(texture(random, 150, 200))
    region = Region(*random.uniform(0, 150, 2), *random.uniform(8, 60, 2), random.uniform(-1, 1))
    localizer = Localizer(frame, region, parameters)
    there, avoided = region.shifted(0.3, -0.2), region.shifted(*random.uniform(-1, 1, 2))
    for candidate in (
        localizer.find(frame, there, [avoided]),
        localizer.scan(frame, there, [avoided]),
    ):
        view, grid = candidate.view, candidate.view.grid
        pixels = sample_bgr(frame, view.window, 3 * grid.rows, 3 * grid.rows, 2)
        shrunk = cv2.resize(pixels.astype(np.float32), (2 * grid.rows,) * 2)
        assert_array_equal(view.bins, references.bins(shrunk + 0.501))
        features = references.features(pixels, parameters.features)
        features -= features.mean(axis=1, keepdims=True)
        assert_allclose(unbatched(grid.inverse(view.spectra), 15), features, atol=1e-4)

        taps = unbatched(localizer._filter.taps, 15).reshape(15, cells, cells)
        taps = np.pad(taps, [(0, 0), *[((grid.rows - cells) // 2,) * 2] * 2]).reshape(15, -1)
        response = np.fft.irfft((np.fft.rfft(features) * np.fft.rfft(taps).conj()).sum(axis=0))
        assert_allclose(localizer.response(view), response, atol=1e-4)
        sides = np.array(localizer.area(view, region)[2:]) / 2
        bumps = [np.hanning(2 * int(side * 1.25 / 2) + 2)[1:-1] for side in sides]
        likelihood = cv2.resize(localizer.colours.likelihood(view.bins), (grid.rows,) * 2)
        shares = cv2.sepFilter2D(likelihood, -1, *(b / b.sum() for b in bumps)).take(
            grid.from_middle
        )
        assert_allclose(localizer.colour_shares(view, localizer.colours), shares, atol=1e-5)

        merit = response + 0.6 * shares
        preferred = merit * (grid.gaussian(1.3 * 7) if grid.rows == cells else response > 0.1)
        preferred[(np.abs(grid.shifts - view.cells_to(avoided)) < sides / 2).all(axis=1)] = -1
        cell = preferred.argmax()
        assert [*candidate][2:] == pytest.approx((cell, response[cell], merit[cell]), abs=1e-4)
        assert_allclose(
            view.cells_to(candidate.region), references.refine(grid, merit, cell), atol=0.01
        )
        if grid.rows == cells:
            around = np.roll(response, -cell).clip(0)
            here = around[np.abs(grid.shifts).sum(axis=1) <= 1].max()
            elsewhere = around[(np.abs(grid.shifts) > 0.55 * sides).any(axis=1)].max()
            assert localizer.peaks(candidate) == pytest.approx((here, elsewhere), abs=1e-4)


def test_phase_correlation(random):
    image, (x, y) = texture(random, 100, 100)[..., 0], random.integers(8, 28, 2)
    before, after = image[18:82, 18:82], image[y : y + 64, x : x + 64].astype(np.float32)
    shift, height = phase_correlation.shift_between(
        phase_correlation.spectrum_of(before), phase_correlation.spectrum_of(after)
    )
    expected = references.phase_correlation(fourier_grid(64, 64), before, after)
    assert_allclose([shift.real, shift.imag, height], expected, atol=1e-3)


def test_pictures(random):
    frame, region = ArrayFrame(texture(random, 80, 80)), Region(*random.uniform(10, 70, 4))
    first, later = (view_of(frame, each) for each in (region, region.shifted(0.03, 0.01)))
    pixels = sample_bgr(frame, region, 24, 24, averaged=2).astype(np.float32)
    assert_allclose(first, cv2.GaussianBlur(pixels, (3, 3), 0), atol=1e-4)
    picture, old, new = Picture(first, 1.7), references.Picture(first), references.Picture(later)
    for name in ("correlation", "pattern_fit", "differences"):
        assert_allclose(getattr(picture, name)(later), getattr(old, name)(new), atol=1e-4)
    assert_allclose(picture.drift(later), old.drift(new, 1.7), atol=2e-5)


def test_a_thumbnail_is_found_where_it_correlates_best(random):
    def unit(pixels):
        centred = (pixels - pixels.mean(axis=(0, 1))).ravel()
        return centred / math.sqrt(centred @ centred + 4 * centred.size)

    size, reach, hole = 2 * random.integers(6, 24), random.integers(0, 20), random.choice([0, 2.5])
    area, (x, y) = texture(random, size, size), random.integers(-20, 20, 2).tolist()
    pixels, middle = texture(random, 12, 12), (size - 12) // 2
    found = {
        (right, down): unit(area[middle + down :, middle + right :][:12, :12]) @ unit(pixels)
        for right in range(-middle, middle + 1)
        for down in range(-middle, middle + 1)
        if hole <= max(abs(right - x), abs(down - y)) <= reach
    }
    own = Thumbnail.of(ArrayFrame(pixels), Region(6, 6, 12, 12)).unit
    best, *place = kernels.thumbnail_match(area, own, x, y, reach + 0.1, hole)
    assert best == pytest.approx(max(found.values(), default=0), abs=1e-4)
    assert place == pytest.approx(max(found, key=found.get, default=(x, y)), abs=0.51)
    assert kernels.thumbnail_match(area, own, math.nan, math.inf, reach, hole)[0] == 0


def test_the_classifier(random):
    cues, units = random.integers(1, 90), 16 * random.integers(1, 5)
    shapes = {
        "hidden": (cues, units),
        "hidden_bias": units,
        "outputs": (units, 2),
        "outputs_bias": 2,
    }
    weights = {name: random.normal(size=shape) for name, shape in shapes.items()}
    row = random.normal(size=cues)
    active = np.maximum(row @ weights["hidden"] + weights["hidden_bias"], 0)
    expected = active @ weights["outputs"] + weights["outputs_bias"]
    assert_allclose([*Classifier(weights).score(row, None)][:2], expected, atol=1e-3)


def test_the_exact_functions_are_those_of_math(random):
    for value in random.normal(0, 8, 200).tolist():
        found = (
            exact.exp(value),
            exact.log(abs(value)),
            *exact.cos_and_sin(value),
            exact.hypot(value, 3),
        )
        expected = (
            math.exp(value),
            math.log(abs(value)),
            math.cos(value),
            math.sin(value),
            math.hypot(value, 3),
        )
        assert found == pytest.approx(expected, rel=1e-12, abs=1e-12)


def test_arrays_that_do_not_fit_are_refused(build):
    grid, nothing = FourierGrid(4, 4), np.full(16, np.nan)
    with pytest.raises(ValueError, match="expected an array"):
        grid.forward(np.zeros((15, 16)))
    with pytest.raises(ValueError, match="cannot transform"):
        FourierGrid(3, 5)
    with pytest.raises(IndexError):
        grid.refine(nothing, 16)
    with pytest.raises(ValueError, match="channels"):
        describe(np.zeros((9, 9, 3), np.uint8), FeatureParameters(orientations=7))
    assert np.isnan(grid.refine(nothing, 0)).all()
    model = ColourModel(np.array([[-1, 10**9]]), (math.nan, math.inf, -3, math.nan))
    assert np.isfinite(model.table).all()


def test_a_localizer_can_be_copied_and_pickled(random):
    frame, region = ArrayFrame(texture(random, 80, 80)), Region(40, 40, 20, 20)
    localizer = Localizer(frame, region, LocalizerParameters())
    twins = [localizer.copy(), copy.deepcopy(localizer), pickle.loads(pickle.dumps(localizer))]
    before = [*localizer.find(frame, region)][2:]
    localizer.force(frame, region.shifted(1, 0), 0.5)
    assert [[*twin.find(frame, region)][2:] for twin in twins] == [before] * 3


def scrambled(shape):
    """Bytes that whole numbers alone make, so that no library can change them."""
    index = np.arange(math.prod(shape), dtype=np.int64).reshape(shape)
    return (index * index % 65521 * 31421 % 65521 % 256).astype(np.uint8)


def test_every_build_on_every_machine_gives_the_same_bits(build):
    """After a change to a kernel's arithmetic, record the new checksum here."""
    image = scrambled((24, 32, 3)).repeat(7, axis=0).repeat(7, axis=1) // 2
    frame, first = ArrayFrame(image + scrambled(image.shape) // 8), Region(100, 80, 42, 30)
    localizer = Localizer(frame, first, LocalizerParameters())
    patches, picture = PatchGrid(frame, first, 3, 3, PATCHES), Picture(view_of(frame, first), 1.4)
    network = Network(network_weights([16, 24, 8, 32, 40, 8, 16], lambda s: scrambled(s) / 128 - 1))
    colours = inputs.colours_of(sample_bgr(frame, first, 64, 64))
    spectrum, results = phase_correlation.spectrum_of(sample_grey(frame, first, 64, 64)), []
    for step in range(12):
        region = Region(100 + step / 3, 80 - step / 5, 42 + step, 30, step / 50)
        view = localizer.view(frame, region.turned(-region.roll))
        localizer.learn(view, first, 0.3, 1)
        matches, seen = patches.match(frame, region, 6), view_of(frame, region)
        patches.train(frame, region, matches.trusted)
        fit = robust_fit(patches.offsets, matches.shifts, matches.confidences, 1.4, FitParameters())
        channels = inputs.channels(sample_bgr(frame, region, 64, 64, 2), colours, colours)
        moved = phase_correlation.spectrum_of(sample_grey(frame, region, 64, 64))
        shift, height = phase_correlation.shift_between(spectrum, moved)
        results += [localizer.response(view), localizer.colour_shares(view, localizer.colours)]
        results += [[*localizer.scan(frame, first, [])][2:], localizer.colour_contrast(view, first)]
        results += [*fit, patches.vote(matches, fit.growth), shift.real, shift.imag, height]
        results += [*network.estimate(channels, *[network.template(channels)] * 2)]
        results += [picture.drift(seen), picture.pattern_fit(seen), *picture.differences(seen)]
    assert zlib.crc32(np.hstack(results).astype("<f8").tobytes()) == 1559849846


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("kernels/*.so", "not built"),
        ("_step*.so", "not built"),
        ("kernels/fit.py", "have changed"),
        ("motion.py", "motion.py has changed"),
    ],
)
def test_compiled_code_that_is_missing_or_stale_says_so(tmp_path, pattern, words):
    package = shutil.copytree(Path(kernels.__file__).parents[2], tmp_path / "patchcsk_ros")
    for path in package.glob(f"tracking/{pattern}"):
        path.unlink() if path.suffix == ".so" else path.write_text("")
    command = [sys.executable, "-c", "import patchcsk_ros.tracking"]
    assert words in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
