"""The three views as dense matrices, straight from their definitions."""

import numpy as np


def maps(A):
    """I, M and P for symmetric weights A."""
    eye, degrees = np.eye(len(A)), A.sum(axis=1)
    S = (A + eye) / np.sqrt(np.outer(degrees + 1, degrees + 1))
    P = eye
    for _ in range(10):
        P = 0.9 * S @ P + 0.1 * eye
    return eye, A / np.where(degrees > 0, degrees, 1)[:, None], P


def grams(A, X, over=slice(None)):
    """Each view's Gram matrix on all nodes, centred and scaled over some."""
    if X is None:
        P = maps(A)[2]
        return [P @ P.T / (P @ P.T).diagonal()[over].mean()]
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    views = [T @ (X / np.where(lengths > 0, lengths, 1)) for T in maps(A)]
    views = [Z - Z[over].mean(axis=0) for Z in views]
    return [Z @ Z.T / (Z[over] ** 2).sum(axis=1).mean() for Z in views]


def random_weights(n, rng, density=0.15):
    """Symmetric, and the last node has no edge."""
    upper = np.triu(rng.uniform(0.2, 4, (n, n)) * (rng.random((n, n)) < density), 1)
    upper[:, -1] = 0
    return upper + upper.T


def blocks(n, rng, within, between, n_classes=2):
    """A stochastic block model, with about so many neighbours of the same class and of others."""
    y = np.arange(n) % n_classes
    chances = np.where(y[:, None] == y, within, between / (n_classes - 1)) * n_classes / n
    upper = np.triu(rng.random((n, n)) < chances, 1)
    return (upper + upper.T) * 1.0, y
