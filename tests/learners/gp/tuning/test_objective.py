import numpy as np
import pytest

from probkern.columns.design.matrix import Design, read_table
from probkern.learners.gp.indicators import Indicators
from probkern.learners.gp.likelihoods.gaussian import GaussianLikelihood
from probkern.learners.gp.likelihoods.student import StudentNoise
from probkern.learners.gp.observations import Observations
from probkern.learners.gp.tuning.learnt_prior import LearntPrior
from probkern.learners.gp.tuning.objective import Block, Objective


@pytest.mark.parametrize("model", [StudentNoise(0.0, 1.0), Indicators(np.full(3, 1 / 3))])
def test_the_gradient_over_blocks_equals_finite_differences(model):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(40) < 0.2, np.nan, rng.normal(size=40))
    frame, named = read_table({"x": x, "kind": rng.choice(list("abc"), 40), "z": rng.random(40)})
    design = Design.fit(frame, named)
    X = design.matrix(frame, [])
    observed = Observations(
        X, rng.integers(3, size=40), rng.integers(1, 4, 40), 0.5 + rng.random(40)
    )
    prior = LearntPrior(design, X, tune=True)
    blocks = [
        Block(GaussianLikelihood(model, part, None, None), part.X[:, prior.active], part.weights)
        for part in map(observed.take, np.split(np.arange(40), [15]))
    ]
    objective = Objective(prior, blocks)
    point = np.r_[0.3, -1, prior.start().theta + rng.normal(size=prior.start().theta.size)]
    for block, K in zip(blocks, objective.grams(point[2:]).matrices, strict=True):
        block.likelihood.refine(K, point[:2])

    def at(point):
        return objective.with_gradient(point[:2], point[2:])

    steps = 1e-5 * np.eye(point.size)
    differences = [(at(point + step)[0] - at(point - step)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(at(point)[1], differences, atol=1e-4)
    searched, _ = prior.gram(point[2:], X[:, prior.active])
    np.testing.assert_allclose(prior.kernel_at(point[2:])(X), searched)
