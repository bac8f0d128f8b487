"""Classify photographs with a kernel on two layers of convolutional features.

Usage: python cifar10.py ARCHIVE [--dev] [KERNEL...]

ARCHIVE is an .npz file with X_train, y_train, X_test and y_test. Images have shape (n, height, width)
or (n, height, width, channels), of any size. --dev scores the last fifth of the training part, and
leaves the test part unread. The kernels are deep, RBF, CS0 and CS1. By default all four are compared,
but more than 14,000 training images get CS1 alone.
"""

import math
import os
import sys
import time

import numpy as np
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import normalize

import probkern as pk

FIRST_FILTERS, SECOND_FILTERS = 256, 1024
FIRST_AXES, EVEN_AXES, ODD_AXES = 48, 384, 96  # principal components kept of each cell's channels
CENTRES = 14_000  # memory grows with their square
RIDGE = 0.03
SAMPLE = 2000  # images from which the filters and the principal components are learnt
BATCH = 128


def rbf(A, B):
    """The Gaussian kernel of length scale 1."""
    K = A @ B.T
    K -= np.einsum("ij,ij->i", A, A)[:, None] / 2
    K -= np.einsum("ij,ij->i", B, B) / 2
    return np.exp(K, out=K)


KERNELS = {
    "deep": pk.DeepKernel((64, 64)),
    "RBF": rbf,
    "CS0": pk.DeepKernel((math.inf,)),
    "CS1": pk.DeepKernel((math.inf,), activation="relu"),
}


def in_batches(function, images):
    """function(images), without holding what it computes on the way for all of them."""
    out = None
    for start in range(0, len(images), BATCH):
        values = function(np.asarray(images[start : start + BATCH], np.float32))
        if out is None:
            out = np.empty((len(images), *values.shape[1:]), np.float32)
        out[start : start + BATCH] = values
    return out


def principal_axes(maps, count):
    """A matrix that takes each cell's channels to their leading principal components."""
    cells = maps.reshape(-1, maps.shape[-1])
    with np.errstate(invalid="ignore"):  # cells may have no variance to share out
        return PCA(min(count, *cells.shape), random_state=0).fit(cells).components_.T


def project(maps, axes):
    return np.tensordot(maps, axes, axes=1)


class Layer:
    """Centroids of patches as filters, ReLU of both signs, Gaussian pooling and a square root."""

    def __init__(self, maps, *, filters, patch, stride, cells, threshold, contrast):
        positions = [(side - patch) // stride + 1 for side in maps.shape[1:3]]
        pool = [math.ceil(count / cells) for count in positions]
        self.grid = [math.ceil(count / size) for count, size in zip(positions, pool, strict=True)]
        n_patches = len(maps) * math.prod(positions)
        layer = pk.ConvLayer(
            (patch, patch),
            channels=min(filters, 32 + n_patches // 16),
            stride=stride,
            threshold=threshold,
            both_signs=True,
            pool=pool,
            pooling="gaussian",
        )
        kernel = pk.ConvKernel(maps.shape[1:], layer, n_draws=1)
        kernel = kernel.with_patches(maps, contrast=contrast, cluster=True)
        self.transformer = pk.RandomFeatures(kernel).fit(maps)

    def __call__(self, maps):
        """Shape (images, down, across, channels)."""
        Z = self.transformer.transform(maps)
        return np.sqrt(Z, out=Z).reshape(len(maps), *self.grid, -1)


class Features:
    """Rows of unit length, learnt without labels. Mirroring an image multiplies its row by `signs`.

    A row has an even part, the sum of the features of an image and of its mirror image, and an odd
    part, their difference.
    """

    def __init__(self, images):
        chosen = np.random.default_rng(0).permutation(len(images))[:SAMPLE]
        sample = np.asarray(images)[chosen].astype(np.float32)
        side = min(sample.shape[1:3])
        self.first = Layer(
            sample,
            filters=FIRST_FILTERS,
            patch=max(2, round(side * 5 / 32)),
            stride=max(1, side // 32),
            cells=16,
            threshold=0.25,
            contrast=True,
        )
        maps = self.first(sample[: 2 * BATCH])
        self.first_axes = principal_axes(maps, FIRST_AXES)
        self.first_mean = project(maps, self.first_axes).mean(axis=(0, 1, 2))
        self.second = Layer(
            in_batches(self.hidden, sample),
            filters=SECOND_FILTERS,
            patch=3,
            stride=1,
            cells=4,
            threshold=0.5,
            contrast=False,
        )
        even, odd = in_batches(self.even_and_odd, sample).swapaxes(0, 1)
        self.even_axes = principal_axes(even, EVEN_AXES)
        self.odd_axes = 1.5 * principal_axes(odd, ODD_AXES)
        self.even_mean = project(even.mean(axis=0), self.even_axes)
        n_odd = math.prod(self.second.grid) * self.odd_axes.shape[1]
        self.signs = np.repeat(np.float32([1, -1]), [self.even_mean.size, n_odd])

    def hidden(self, images):
        maps = project(self.first(images), self.first_axes) - self.first_mean
        rows = 2 if maps.shape[1] == 1 else 1  # ConvKernel would take a height of 3 for colours
        return np.pad(maps, [(0, 0), (rows, rows), (1, 1), (0, 0)])

    def even_and_odd(self, images):
        plain, mirrored = (self.second(self.hidden(view)) for view in (images, images[:, :, ::-1]))
        return np.stack([plain + mirrored, plain - mirrored], axis=1)

    def rows(self, images):
        even, odd = self.even_and_odd(images).swapaxes(0, 1)
        parts = project(even, self.even_axes) - self.even_mean, project(odd, self.odd_axes)
        return normalize(np.hstack([part.reshape(len(images), -1) for part in parts]))

    def __call__(self, images):
        return in_batches(self.rows, images)


class MirrorKernel(pk.PriorKernel):
    """One of `KERNELS`, summed over an image and its mirror image, which thus get the same class."""

    def __init__(self, name, signs):
        self.name = name
        self.signs = signs

    def closed_form(self, rows, others):
        kernel = KERNELS[self.name]
        return kernel(rows, others) + kernel(rows, others * self.signs)


class Classifier:
    """Kernel ridge regression on the classes, with a sample of the images as centres."""

    def __init__(self, features, rows, labels, kernel):
        if kernel not in KERNELS:
            raise ValueError(f"kernel must be one of {list(KERNELS)}, got {kernel!r}.")
        self.features = features
        self.classes, codes = np.unique(np.ravel(labels), return_inverse=True)
        self.model = pk.NystromClassifier(
            MirrorKernel(kernel, features.signs), n_centers=CENTRES, ridge=RIDGE
        )
        if self.classes.size == 1:
            self.model = DummyClassifier()
        self.model.fit(rows, codes)

    def predict_rows(self, rows):
        return self.classes[self.model.predict(rows)]

    def predict(self, images):
        batches = (images[start : start + 4096] for start in range(0, len(images), 4096))
        return np.concatenate([self.predict_rows(self.features(batch)) for batch in batches])


def fit(images, labels, kernel="CS1"):
    """Return an object with predict(images)."""
    features = Features(images)
    return Classifier(features, features(images), labels, kernel)


def main(path, dev, kernels):
    with np.load(path) as archive:
        X, y = archive["X_train"], archive["y_train"]
        if dev:
            (X, X_test), (y, y_test) = (np.split(a, [len(X) * 4 // 5]) for a in (X, y))
        else:
            X_test, y_test = archive["X_test"], archive["y_test"]
    start, features = time.perf_counter(), Features(X)
    rows, test_rows = features(X), features(X_test)
    print(f"Features: {time.perf_counter() - start:.0f} s", flush=True)
    for name in kernels or (KERNELS if len(X) <= CENTRES else ["CS1"]):
        start = time.perf_counter()
        right = Classifier(features, rows, y, name).predict_rows(test_rows) == y_test.ravel()
        print(f"{name}: {right.mean():.1%} after {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    names = [word for word in sys.argv[2:] if word != "--dev"]
    if len(sys.argv) < 2 or not os.path.isfile(sys.argv[1]) or not set(names) <= set(KERNELS):
        sys.exit(__doc__)
    main(sys.argv[1], "--dev" in sys.argv, names)
