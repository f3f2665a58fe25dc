"""What each kernel computes, in plain NumPy and OpenCV, and mostly in double precision."""

import math

import cv2
import numpy as np

from patchcsk_ros.tracking.network.inference import CELL_PLACES, CELLS, LEAST_SIDE

NEIGHBOURS = np.array([0.5, 1, 0.5])


def sample(image, region, columns, rows, averaged):
    """Unrounded, as (rows, columns, channels)."""
    x, y, width, height, roll = region
    cos, sin, across, down = math.cos(roll), math.sin(roll), width / columns, height / rows
    u, v = np.meshgrid(np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2)
    axes = (
        (y, sin, cos, y + sin * across * u + cos * down * v),
        (x, cos, sin, x + cos * across * u - sin * down * v),
    )
    pixels, places = np.atleast_3d(image).astype(float), []
    for axis, (centre, a, b, place) in enumerate(axes):
        extent, limit = abs(a * width) + abs(b * height), image.shape[axis]
        pitch = across * down / math.hypot(a * down, b * across)
        whole = max(int(max(pitch, extent / (3 * max(columns, rows))) + 1e-9), 1)
        step = -(-whole // averaged)
        block = -(-whole // step)
        stride = step * block
        start = int(np.clip(centre - extent / 2 - block, 0, limit - 1)) // stride * stride
        stop = int(np.clip(centre + extent / 2 + 2 * stride - step + 1, start + 1, limit))
        read = np.arange(start, stop, step)
        block = min(block, len(read))
        blocks = read[: len(read) // block * block].reshape(-1, block)
        pixels = pixels.take(blocks, axis).mean(axis + 1)
        places.append(((place - 0.5 - blocks[0].mean()) / (step * block)).clip(0, len(blocks) - 1))
    (top, left), pixels = np.int64(places), np.pad(pixels, ((0, 1), (0, 1), (0, 0)), "edge")
    lower, right = (np.array(places) % 1)[..., None]
    above, below = (
        pixels[row, left] * (1 - right) + pixels[row, left + 1] * right for row in (top, top + 1)
    )
    return above * (1 - lower) + below * lower


def refine(grid, response, peak):
    cross = response.take(peak + np.array([0, -1, -grid.columns, 1, grid.columns]), mode="wrap")
    floor = max(0.02 * cross[0], 1e-12)
    top, *around = np.log(np.maximum(np.minimum(cross, cross[0]).astype(float), floor))
    before, after = np.reshape(around, (2, 2))
    return grid.shifts[peak] + (after - before) / np.maximum(4 * top - 2 * (before + after), 1e-3)


def recentring(grid, shift):
    k = np.arange(grid.size // 2 + 1)
    aliased = (k + grid.rows // 2) % grid.rows - grid.rows // 2
    return np.exp(2j * np.pi * (shift[0] * k / grid.size + shift[1] * aliased / grid.rows))


def patch_windows(grey, columns, rows, taper):
    height, width = len(grey) // (rows + 1), grey.shape[1] // (columns + 1)
    corners = [(y * height, x * width) for y in range(rows) for x in range(columns)]
    windows = np.array([grey[y : y + 2 * height, x : x + 2 * width].ravel() for y, x in corners])
    centred = windows - windows.mean(axis=1, keepdims=True)
    return centred * 0.25 / (centred.std(axis=1, keepdims=True) + 5) * taper


def csk_kernel(a, b):
    products = np.fft.irfft(np.fft.rfft(a) * np.fft.rfft(b).conj())
    distances = (a * a + b * b).sum(axis=1, keepdims=True) - 2 * products
    return np.fft.rfft(np.exp(-distances / (a.shape[1] * 0.2**2)))


def csk_alphas(windows, label):
    return np.fft.rfft(label).real / (np.abs(csk_kernel(windows, windows).real) + 0.01)


def robust_fit(offsets, shifts, weights, aspect, parameters):
    rows = [[(1, 0, x, x, -y / aspect), (0, 1, y, -y, x * aspect)] for x, y in offsets]
    design, misses = np.reshape(rows, (-1, 5)), shifts
    for tolerance in (2 * parameters.outlier_shift, parameters.outlier_shift):
        says = (weights / (1 + ((misses / tolerance) ** 2).sum(axis=1))) ** 2
        weighted = design.T * says.repeat(2)
        normal = weighted @ design + np.diag(parameters.stiffness)
        solution = np.linalg.solve(normal, weighted @ shifts.ravel())
        misses = shifts - (design @ solution).reshape(-1, 2)
    x, y, shared, difference, roll = solution
    growth = 1 + np.array([shared + difference, shared - difference]) * offsets.any(axis=0)
    return x, y, *growth, roll, np.sqrt((misses**2).mean())


class Network:
    def __init__(self, weights):
        self.weights = weights

    def dense(self, name, features):
        return features @ self.weights[name] + self.weights[f"{name}_bias"]

    def convolved(self, name, features, stride=1):
        side, padded = len(features), np.pad(features, ((1, 1), (1, 1), (0, 0)))
        taps = [padded[y : y + side : stride, x : x + side : stride] for y, x in np.ndindex(3, 3)]
        return self.dense(name, np.dstack(taps)).clip(0)

    def trunk(self, channels):
        quarter = self.convolved("down", self.convolved("stem", channels, 2), 2)
        return quarter + self.convolved("trunk", quarter)

    def matched(self, features, channels):
        pooled = self.trunk(channels).reshape(CELLS, 2, CELLS, 2, -1).mean(axis=(1, 3))
        pooled = pooled.reshape(CELLS**2, -1)
        values = self.dense("values", pooled) + self.weights["places"]
        likeness = np.exp((features @ self.dense("keys", pooled).T).clip(-30, 75))
        return likeness @ values / (1 + likeness.sum(axis=2, keepdims=True))

    def estimate(self, channels, first, recent, stretch):
        features = self.trunk(channels)
        merged = np.dstack([features, *(self.matched(features, each) for each in (first, recent))])
        cells = self.convolved("reduce", self.dense("merge", merged).clip(0), 2)
        cells = cells + stretch * self.weights["stretch"]
        for name in ("context1", "context2"):
            cells = cells + self.convolved(name, cells)
        votes = self.dense("votes", cells.reshape(CELLS**2, -1))
        edges = np.average(CELL_PLACES + votes[:, :4], axis=0, weights=np.exp(votes[:, 4:]))
        sides = np.maximum(edges[2:] - edges[:2], LEAST_SIDE)
        hidden = self.dense("hidden", self.convolved("summary", cells, 2).ravel()).clip(0)
        outputs = self.dense("outputs", hidden)
        return *(edges[:2] + edges[2:]) / 2, *np.log(sides), *np.exp(outputs[:4]), *outputs[4:]


def features(pixels, parameters):
    """(channels, cells²)"""
    cells, count = len(pixels) // 3, parameters.orientations
    grey = (pixels @ np.array([3735, 19235, 9798]) + 16384) >> 15
    dx, dy = (cv2.Sobel(grey.astype(float), -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    nearest = np.round(np.arctan2(dy, dx) * 4 * count / (2 * np.pi)) / 2
    apart = (nearest - np.arange(2 * count)[:, None, None]) % (2 * count)
    signed = np.hypot(dx, dy) * (1 - np.minimum(apart, 2 * count - apart)).clip(0)
    rising, falling = signed.reshape(2, count, cells, 3, cells, 3).sum(axis=(3, 5))
    energy = cv2.sepFilter2D(((rising + falling) ** 2).sum(axis=0), -1, NEIGHBOURS, NEIGHBOURS)
    edges = np.vstack([rising - falling, rising + falling])
    edges /= np.sqrt(energy + (9 * parameters.noise_gradient) ** 2)
    blue, green, red = pixels.reshape(cells, 3, cells, 3, 3).mean(axis=(1, 3)).transpose(2, 0, 1)
    colours = [
        parameters.luma_weight * (0.114 * blue + 0.587 * green + 0.299 * red) / 255,
        parameters.chroma_weight * (-0.081 * blue - 0.419 * green + 0.5 * red) / 255,
        parameters.chroma_weight * (0.5 * blue - 0.331 * green - 0.169 * red) / 255,
    ]
    return np.vstack([edges.clip(-parameters.clip, parameters.clip), colours]).reshape(-1, cells**2)


def bins(pixels):
    return (np.int64(pixels) >> 4) @ np.array([256, 16, 1])


def inside(values, area, factor, margin=0):
    def span(centre, side, limit):
        half = (side * factor + margin) / 2
        start = min(max(round(centre - half), 0), limit - 1)
        return slice(start, max(round(centre + half), start + 1))

    return values[span(*area[1::2], len(values)), span(*area[::2], values.shape[1])]


def histograms(bins, area):
    """Of the target and of the background."""
    core, box, wide = (
        np.bincount(inside(bins, area, *growth).ravel(), minlength=4096)
        for growth in ((0.8, 0), (1, 0), (1, (area[2] + area[3]) / 2))
    )
    return np.array([core / core.sum(), (wide - box) / max((wide - box).sum(), 1)])


def phase_correlation(grid, before, after):
    old, new = (np.fft.rfft((a - a.mean()).ravel() * np.sqrt(grid.hann())) for a in (before, after))
    product = new * old.conj()
    smoothing = np.fft.rfft(grid.gaussian(0.8)).real
    response = np.fft.irfft(product * smoothing / (np.abs(product) + 1e-3))
    return *refine(grid, response, response.argmax()), response.max()


class Picture:
    def __init__(self, view):
        self.view = view.astype(float)
        self.x, self.y = np.meshgrid(*[(np.arange(24) + 0.5) / 24 - 0.5] * 2, [0] * 3)[:2]
        self.radii = np.hypot(self.x, self.y)
        self.weights = (8 * (0.46 - self.radii)).clip(0, 1)
        self.weights /= self.weights.sum()
        self.spread = np.sqrt((self.centred(view) ** 2 * self.weights).sum()) + 1e-3
        self.normalised = self.centred(view) / self.spread
        detail = self.view - cv2.GaussianBlur(self.view, (11, 11), 1.2)
        self.pattern = detail / np.sqrt(cv2.GaussianBlur(detail**2, (11, 11), 1.2) + 1)

    def centred(self, values):
        return values - 3 * (values * self.weights).sum(axis=(0, 1))

    def correlation(self, other):
        return (self.normalised * other.normalised * self.weights).sum()

    def pattern_fit(self, other, part=1):
        a, b, weights = self.pattern, other.pattern, self.weights * part
        powers = (a * a * weights).sum() * (b * b * weights).sum()
        return (a * b * weights).sum() / np.sqrt(powers + 1e-9)

    def differences(self, other):
        apart = np.ma.array(np.abs(self.view - other.view), mask=self.radii >= 0.48)
        rows, columns = (apart.mean(axis=(axis, 2))[1:-1] for axis in (1, 0))
        return [rows, rows[::-1], columns, columns[::-1]]

    def drift(self, other, aspect):
        dy, dx = np.array(np.gradient(self.view, axis=(0, 1))) * 24 / self.spread
        motions = dx, dy, dx * self.x, dy * self.y, dy * self.x * aspect - dx * self.y / aspect
        slopes = np.array([self.centred(each).ravel() for each in motions])
        unit, weights = self.normalised.ravel(), self.weights.ravel()
        slopes -= np.outer(slopes @ (unit * weights), unit)
        normal = slopes * weights @ slopes.T + 0.1 * np.eye(5)
        return np.linalg.solve(normal, slopes * weights @ (unit - other.normalised.ravel()))


def fixed_ridges(before, after, across, least_height, most_error):
    low_side, middle, high_side = (
        slice(-2 * across),
        slice(across, -across),
        slice(2 * across, None),
    )

    def agreed(a, b):
        return np.where(a * b > 0, np.sign(a) * np.minimum(abs(a), abs(b)), 0)

    def ridges(pixels):
        return agreed(pixels[middle] - pixels[low_side], pixels[middle] - pixels[high_side])

    shared, sums = np.zeros(before.shape, np.uint8), np.zeros(3, int)
    for marks, old, new in ((shared, before, after), (shared.T, before.T, after.T)):
        old, new = old.astype(int), new.astype(int)
        was, now, change = ridges(old), ridges(new), new - old
        low, own, high = change[low_side], change[middle], change[high_side]
        marks[middle] |= (abs(was) > least_height) & (2 * was * now > was * was)
        side = agreed(low, high)
        heights = abs(was) * (abs(was) > least_height) * (abs(side) > 8)
        error = np.minimum(abs(own), abs(own - (low + high) / 2))
        kept = heights * (error < np.minimum(heights / 4, np.minimum(abs(side), most_error)))
        sums += kept[side > 0].sum(), kept[side < 0].sum(), heights.sum()
    return shared, sums.tolist()
