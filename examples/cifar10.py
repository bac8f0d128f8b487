"""Classify photographs with four kernels on the same convolutional features.

Usage: python cifar10.py ARCHIVE [--dev]

ARCHIVE is an .npz file with X_train, y_train, X_test and y_test. Images have shape (n, height, width,
channels), of any size. --dev scores the last fifth of the training part, at several ridges, and
leaves the test part unread.
"""

import math
import os
import sys
import time

import numpy as np
from scipy import linalg

import probkern as pk


def rbf(A, B):
    K = A @ B.T
    K -= np.einsum("ij,ij->i", A, A)[:, None] / 2
    K -= np.einsum("ij,ij->i", B, B) / 2
    return np.exp(np.divide(K, A.shape[1], out=K), out=K)


KERNELS = {  # each with its ridge, chosen with --dev
    "deep": (pk.DeepKernel((64, 64)), 0.01),
    "RBF": (rbf, 0.01),
    "CS0": (pk.DeepKernel((math.inf,)), 0.01),
    "CS1": (pk.DeepKernel((math.inf,), activation="relu"), 0.01),
}


class Features:
    """1,024 whitened patches as filters, ReLU of both signs, pooling to 3 × 3, and a square root."""

    def __init__(self, images):
        images = np.asarray(images, np.float32)
        sides = images.shape[1:3]
        patch, stride = max(2, round(min(sides) * 6 / 32)), max(1, min(sides) // 32)
        pool = [math.ceil(((side - patch) // stride + 1) / 3) for side in sides]
        layer = pk.ConvLayer(
            (patch, patch), pool=pool, stride=stride, threshold=0.5, both_signs=True
        )
        kernel = pk.ConvKernel(images.shape[1:], layer, n_draws=16).with_patches(images)
        self.transformer, self.mean, self.std = pk.RandomFeatures(kernel).fit(images), 0.0, 1.0
        self.training = self(images)
        self.mean, self.std = self.training[0].mean(axis=0), self.training[0].std(axis=0)
        self.std += self.std.mean() / 100
        for Z in self.training:
            Z -= self.mean
            Z /= self.std

    def __call__(self, images):
        """The features of the images, and those of their mirror images."""
        images = np.asarray(images, np.float32)
        views = (self.transformer.transform(view) for view in (images, images[:, :, ::-1]))
        return [(np.sqrt(Z, out=Z) - self.mean) / self.std for Z in views]


class Classifier:
    """Kernel ridge regression on the classes, with the kernel summed over mirror images."""

    def __init__(self, features, labels, name):
        (self.kernel, self.ridge), self.features = KERNELS[name], features
        self.classes, self.codes = np.unique(np.ravel(labels), return_inverse=True)

    def gram(self):
        plain, mirrored = self.features.training
        K = self.kernel(plain, mirrored)
        K += K.T
        K += self.kernel(plain, plain)
        K += self.kernel(mirrored, mirrored)
        return K

    def solve(self, K, ridge):
        K.flat[:: len(K) + 1] += ridge * (K.diagonal().mean() - K.mean())
        targets = np.eye(self.classes.size, dtype=K.dtype)[self.codes] - 1 / self.classes.size
        self.weights = linalg.cho_solve(linalg.cho_factor(K.T, overwrite_a=True), targets)
        return self

    def against(self, views):
        return sum(self.kernel(A, B) for A in views for B in self.features.training)

    def decide(self, K):
        return self.classes[(K @ self.weights).argmax(axis=1)]

    def predict(self, images):
        batches = (images[i : i + 2000] for i in range(0, len(images), 2000))
        return np.concatenate([self.decide(self.against(self.features(b))) for b in batches])


def fit(images, labels, kernel="CS1"):
    """Return an object with predict(images)."""
    model = Classifier(Features(images), labels, kernel)
    return model.solve(model.gram(), model.ridge)


def main(path, dev):
    with np.load(path) as archive:
        X, y = archive["X_train"], archive["y_train"]
        if dev:
            (X, X_test), (y, y_test) = (np.split(a, [len(X) * 4 // 5]) for a in (X, y))
        else:
            X_test, y_test = archive["X_test"], archive["y_test"]
    start, features = time.perf_counter(), Features(X)
    views = features(X_test)
    print(f"Features: {time.perf_counter() - start:.0f} s")
    for name in KERNELS:
        start, model = time.perf_counter(), Classifier(features, y, name)
        K, new = model.gram(), model.against(views)
        for ridge in (0.01, 0.1, 0.3) if dev else (model.ridge,):
            right = model.solve(K.copy() if dev else K, ridge).decide(new) == y_test.ravel()
            seconds = time.perf_counter() - start
            print(f"{name}, ridge {ridge}: {right.mean():.1%} after {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not os.path.isfile(sys.argv[1]):
        sys.exit(__doc__)
    main(sys.argv[1], "--dev" in sys.argv)
