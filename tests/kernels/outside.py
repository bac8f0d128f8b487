"""Kernels as a user would write them, from public names alone."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Hyperparameter

import probkern as pk


class WaveKernel(pk.PriorKernel):
    """Waves of Gaussian frequency: the RBF kernel of length scale 1 / std."""

    hyperparameter_std = Hyperparameter("std", "numeric", (1e-3, 1e3))

    def __init__(self, std=1.0, *, normalize=False, n_draws=None):
        self.std = std
        self.normalize = normalize
        self.n_draws = n_draws

    def check_parameters(self):
        if self.std <= 0:
            raise ValueError("std must be positive.")

    def draw_weights(self, draws, n_columns):
        prior = pk.Normal(std=self.std, shape=n_columns)
        return prior.sample(draws, random_state=self.random_state)

    def evaluate_model(self, rows, weights):
        return np.cos(rows @ weights.T) + np.sin(rows @ weights.T)

    def closed_form(self, rows, others):
        return np.exp(-(self.std**2) * cdist(rows, others, "sqeuclidean") / 2)

    def closed_form_gradient(self, rows, others):
        squares = self.std**2 * cdist(rows, others, "sqeuclidean")
        return (-squares * np.exp(-squares / 2))[:, :, None]


class AffineKernel(pk.PriorKernel):
    """x·x′ + bias², on rows that are prepared as unit vectors, with their lengths as factors."""

    hyperparameter_bias = Hyperparameter("bias", "numeric", (1e-3, 1e3))

    def __init__(self, bias=1.0, *, normalize=False, n_draws=None):
        self.bias = bias
        self.normalize = normalize
        self.n_draws = n_draws

    def prepare_rows(self, X):
        rows = np.c_[X, np.full(len(X), self.bias)]
        lengths = np.linalg.norm(rows, axis=1)
        return rows / lengths[:, None], lengths

    def draw_weights(self, draws, n_columns):
        return pk.Normal(shape=n_columns).sample(draws, random_state=self.random_state)

    def evaluate_model(self, rows, weights):
        return rows @ weights.T

    def closed_form(self, rows, others):
        return rows @ others.T

    def closed_form_diag(self, rows):
        return np.ones(len(rows))

    def closed_form_gradient(self, rows, others):
        return 2 * np.outer(rows[:, -1], others[:, -1])[:, :, None]
