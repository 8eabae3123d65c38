"""Sets of images, and faults to give them. Images are bytes of shape (n, height, width, 1 or 3)."""

import io

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from analytic.files import read_matrix

FASHION = "/usr/share/datasets/fashion-mnist/train-{}-ubyte.gz"


def fashion():
    images, labels = (
        read_matrix(FASHION.format(x)).samples for x in ("images-idx3", "labels-idx1")
    )
    return images[..., None], labels.ravel()


def scenes(n, side=32, seed=0):
    """Polygons of ten classes on a cloudy ground. A class has its corners and its rough hue."""
    rng = np.random.default_rng(seed)
    labels, images = rng.integers(10, size=n), np.empty((n, side, side, 3), np.uint8)
    for image, label in zip(images, labels, strict=True):
        clouds = rng.normal(110 + rng.normal(0, 15, 3), 25, (5, 5, 3))
        picture = Image.fromarray(rounded(clouds)).resize((2 * side,) * 2, Image.Resampling.BICUBIC)
        hue = 2 * np.pi * (label + rng.normal(0, 0.3)) / 10
        colour = rounded(140 + 100 * np.cos(hue + np.array([0, 2.1, 4.2])) + rng.normal(0, 10))
        circle = (*(side * rng.uniform(0.8, 1.2, 2)), side * rng.uniform(0.5, 0.8))
        ImageDraw.Draw(picture).regular_polygon(
            circle, 3 + int(label) % 5, rng.uniform(0, 360), tuple(colour.tolist())
        )
        image[:] = rounded(np.asarray(picture.reduce(2)) + rng.normal(0, 2, image.shape))
    return images, labels


def rounded(x):
    return np.clip(np.rint(x), 0, 255).astype(np.uint8)


def moved(images, rng, reach=1, flips=0.0):
    """Each shifted by up to `reach` pixels with its edge repeated, and some mirrored."""
    padded = np.pad(images, [(0, 0), (reach, reach), (reach, reach), (0, 0)], "edge")
    _, height, width, _ = images.shape
    steps = [(y, x) for y in range(2 * reach + 1) for x in range(2 * reach + 1)]
    steps = [step for step in steps if step != (reach, reach)] or steps
    chosen = rng.choice(steps, len(images))
    out = np.array(
        [p[y : y + height, x : x + width] for p, (y, x) in zip(padded, chosen, strict=True)]
    )
    return np.where(rng.random((len(out), 1, 1, 1)) < flips, out[:, :, ::-1], out)


def jpeg(images, quality):
    def one(image):
        file = io.BytesIO()
        Image.fromarray(image.squeeze()).save(file, "JPEG", quality=quality)
        return np.asarray(Image.open(file)).reshape(image.shape)

    return np.array([*map(one, images)])


class Draw:
    """Real images, and as many others to spoil. Each fault is a method."""

    def __init__(self, images, labels, n, seed):
        self.rng, self.n, self.seed = np.random.default_rng(seed), n, seed
        order = self.rng.permutation(len(images))[: 3 * n]
        self.real, self.real_labels = images[order[:n]], labels[order[:n]]
        self.spare, self.spare_labels = images[order[n:]], labels[order[n:]]
        self.fresh, self.labels = self.spare[:n], self.spare_labels[:n]

    def noise(self, spread, images=None):
        images = self.fresh if images is None else images
        return rounded(images + self.rng.normal(0, spread, images.shape))

    def blur(self, width):
        return rounded(gaussian_filter(self.fresh.astype(float), (0, width, width, 0)))

    def checkerboard(self, height):
        signs = (-1) ** np.indices(self.fresh.shape[1:3]).sum(axis=0)
        return rounded(self.fresh + height * signs[..., None])

    def levels(self, count):
        step = 255 / (count - 1)
        return rounded(step * np.rint(self.fresh / step))

    def gaussians(self):
        out = np.empty_like(self.fresh)
        for label in np.unique(self.labels):
            own = self.real[self.real_labels == label].astype(np.float32)
            weights = self.rng.normal(size=(np.sum(self.labels == label), len(own)))
            offsets = np.tensordot(weights, own - own.mean(axis=0), 1) / np.sqrt(len(own))
            out[self.labels == label] = rounded(own.mean(axis=0) + offsets)
        return out

    def without(self, label):
        return self.spare[self.spare_labels != label][: self.n]

    def mixed(self, share, others):
        count = round(share * self.n)
        return self.rng.permutation(np.concatenate([others[:count], self.fresh[count:]]))

    def painted(self, rows, columns, value):
        out, unit = self.fresh.copy(), self.fresh.shape[1] / 32
        (top, bottom), (left, right) = (
            np.rint(unit * np.array(x)).astype(int) for x in (rows, columns)
        )
        out[:, top:bottom, left:right] = value
        return out


# Each with the cause that should come first, or None if any will do. "pass" is no fault.
FAULTS = {
    "held-out images": ("pass", lambda d: d.fresh),
    "noise of 1 grey level": ("pass", lambda d: d.noise(1)),
    "one Gaussian for each class": (None, Draw.gaussians),
    "noise of 25 grey levels": ("noise", lambda d: d.noise(25)),
    "checkerboard of 20 grey levels": ("checkerboard", lambda d: d.checkerboard(20)),
    "training images moved by a pixel": ("copies", lambda d: moved(d.real, d.rng)),
    "blur of 0.7 pixels": ("blur", lambda d: d.blur(0.7)),
    "JPEG quality 10": ("compression", lambda d: jpeg(d.fresh, 10)),
    "four grey levels": ("levels", lambda d: d.levels(4)),
    "a class dropped": ("modes", lambda d: d.without(d.seed % 10)),
    "5% copied with a shift or flip": (
        "copies",
        lambda d: d.mixed(0.05, moved(d.real, d.rng, 2, 0.5)),
    ),
    "5% copied with a flip and noise of 8": (
        "copies",
        lambda d: d.mixed(0.05, d.noise(8, d.real[:, :, ::-1])),
    ),
    "red raised by 12 grey levels": ("colour", lambda d: rounded(d.fresh + np.array([12, 0, 0]))),
    "a dead square, an eighth wide": ("dead", lambda d: d.painted((14, 18), (14, 18), 0)),
    "noise of 6 grey levels": ("noise", lambda d: d.noise(6)),
    "checkerboard of 4 grey levels": ("checkerboard", lambda d: d.checkerboard(4)),
    "blur of 0.5 pixels": ("blur", lambda d: d.blur(0.5)),
    "JPEG quality 50": ("compression", lambda d: jpeg(d.fresh, 50)),
    "contrast lowered by 15%": (
        "contrast",
        lambda d: rounded(d.fresh.mean() + 0.85 * (d.fresh - d.fresh.mean())),
    ),
    "3% are pure noise": (
        None,
        lambda d: d.mixed(0.03, d.rng.integers(256, size=d.fresh.shape, dtype=np.uint8)),
    ),
    "10% are two images blended": (
        None,
        lambda d: d.mixed(0.1, rounded(d.fresh / 2 + d.spare[-d.n :] / 2)),
    ),
    "lower halves swapped": (
        None,
        lambda d: np.concatenate([d.fresh[:, :14], d.spare[-d.n :, 14:]], axis=1),
    ),
    "brighter by 15 grey levels": ("brightness", lambda d: rounded(d.fresh + 15.0)),
    "only 300 different images": (None, lambda d: d.fresh[d.rng.integers(300, size=d.n)]),
}
