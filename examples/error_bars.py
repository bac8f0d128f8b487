"""Fit a noisy curve with three priors over networks, and let the marginal likelihood choose."""

import math

import numpy as np

import probkern as pk

rng = np.random.default_rng(0)
X = rng.uniform(-3, 3, (60, 1))
y = np.sin(2 * X[:, 0]) + 0.15 * rng.normal(size=60)

KERNELS = {
    "4 layers of 4 step units": pk.DeepKernel((4, 4, 4, 4), bias=1.0),
    "4 layers of 1,024 step units": pk.DeepKernel((1024,) * 4, bias=1.0),
    "2 infinite ReLU layers": pk.DeepKernel((math.inf,) * 2, activation="relu", bias=1.0),
}
models = {name: pk.GPRegressor(kernel).fit(X, y) for name, kernel in KERNELS.items()}

if __name__ == "__main__":
    print(f"At x = 1 the curve is {math.sin(2):.2f}, and the noise is 0.15.")
    for name, gp in models.items():
        (mean,), (std,) = gp.predict([[1.0]], return_std=True, include_noise=False)
        print(
            f"{name:30} log p(y) = {gp.log_marginal_likelihood_:6.1f}   noise = {gp.noise_:.2f}   "
            f"f(1) = {mean:.2f} ± {std:.2f}"
        )
