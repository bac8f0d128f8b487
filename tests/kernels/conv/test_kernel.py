from itertools import product

import numpy as np
import pytest
from joblib import parallel_config
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import truncnorm
from sklearn.datasets import load_digits

import probkern as pk

IMAGES = np.random.default_rng(0).normal(size=(7, 11, 9, 2))


def bell(size, pool):
    if pool == 1:
        return np.eye(size)
    edges, spacing = np.linspace(0, size, -(-size // pool) + 1, retstep=True)
    centres = edges[:-1, None] + spacing / 2
    weights = truncnorm.pdf(np.arange(size) + 0.5, -2.999, 2.999, centres, spacing / 2)
    return weights / weights.sum(axis=1, keepdims=True)


def by_loops(image, layer, filters, floor=0.0):
    (h, w), (down, across), (p, q) = layer.patch, layer.stride, layer.pool
    tops, lefts = range(0, len(image) - h + 1, down), range(0, image.shape[1] - w + 1, across)
    patches = np.array([[image[i : i + h, j : j + w].ravel() for j in lefts] for i in tops])
    if floor:
        patches -= patches.mean(axis=2, keepdims=True)
        patches /= np.sqrt(patches.var(axis=2, keepdims=True) + floor)
    z = patches @ filters[:, :-1].T + filters[:, -1]
    z = (np.concatenate([z, -z], axis=2) if layer.both_signs else z) - layer.threshold
    z = np.maximum(z, 0) if layer.activation == "relu" else z > 0
    if layer.pooling == "gaussian":
        return np.einsum("iy,jx,yxc->ijc", bell(len(z), p), bell(len(lefts), q), z)
    pool = np.mean if layer.pooling == "average" else np.max
    cells = [
        [z[i : i + p, j : j + q] for j in range(0, len(lefts), q)] for i in range(0, len(z), p)
    ]
    return np.array([[pool(cell, axis=(0, 1)) for cell in row] for row in cells], float)


@pytest.mark.parametrize(
    ("activation", "pooling", "from_data"),
    [*product(["relu", "step"], ["average", "max", "gaussian"], [0, 1])],
)
def test_two_layers_equal_plain_loops(activation, pooling, from_data):
    options = {"activation": activation, "pooling": pooling}
    layers = [
        pk.ConvLayer((3, 2), stride=(1, 2), pool=(2, 1), channels=3, both_signs=True, **options),
        pk.ConvLayer((2, 3), pool=3, channels=5, threshold=0.1, **options),
    ]
    k = pk.ConvKernel((11, 9, 2), layers, n_draws=3)
    k = k.with_patches(IMAGES) if from_data else k
    expected = 0
    for first, second in zip(*k.draw_weights(range(3), 0), strict=True):
        hidden = [
            by_loops(image, layers[0], first, from_data and k.patches.floor) for image in IMAGES
        ]
        F = np.array([by_loops(z, layers[1], second).ravel() for z in hidden])
        expected += F @ F.T / F.shape[1] / 3
    np.testing.assert_allclose(k(IMAGES), expected, atol=1e-12)
    np.testing.assert_allclose(k(IMAGES.reshape(7, -1)), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("shape", "patch", "stride"),
    [((8, 8, 16), (3, 3), 1), ((30, 31, 24), (2, 3), (2, 1)), ((2, 9, 50), (1, 3), 1)],
)
@pytest.mark.parametrize("contrast", [False, True])
def test_many_channels_equal_plain_loops(shape, patch, stride, contrast):
    """Without contrast these go by Winograd's method, on even and odd widths."""
    images = np.random.default_rng(2).normal(1, size=(17, *shape))
    layer = pk.ConvLayer(patch, stride=stride, pool=3, channels=250, both_signs=True)
    k = pk.ConvKernel(shape, layer, n_draws=3).with_patches(images, contrast=contrast)
    weights = k.draw_weights(range(3), 0)
    maps = k.evaluate_model(images.reshape(17, -1), weights)[-1]
    expected = [by_loops(images[-1], layer, own, k.patches.floor).ravel() for own in weights[0]]
    np.testing.assert_allclose(maps * np.sqrt(maps.shape[1]), expected, atol=1e-11)


def test_a_step_stays_off_on_blank_patches_of_many_channels():
    images = np.random.default_rng(3).normal(size=(1, 4, 6, 16))
    images[:, :, 1:4] = 0
    k = pk.ConvKernel((4, 6, 16), pk.ConvLayer(pool=1, activation="step"), n_draws=1)
    fired = pk.RandomFeatures(k).fit_transform(images).reshape(2, 4, -1).any(axis=(0, 2))
    assert fired.tolist() == [True, False, True, True]


@pytest.mark.parametrize("pooling", ["average", "gaussian"])
def test_many_filters_go_in_groups(pooling):
    images = np.random.default_rng(1).normal(size=(2, 40, 40, 1))
    layer = pk.ConvLayer(pool=99, pooling=pooling)
    k = pk.ConvKernel((40, 40), layer, n_draws=5)
    filters = k.draw_weights(range(5), 0)[0].reshape(320, -1)
    expected = [by_loops(image, layer, filters).ravel() / np.sqrt(320) for image in images]
    np.testing.assert_allclose(pk.RandomFeatures(k).fit_transform(images), expected, atol=1e-12)


def test_pooling_over_a_whole_sequence_finds_a_motif_anywhere():
    rng = np.random.default_rng(0)
    letters, y = rng.integers(4, size=(200, 30)), np.arange(200) % 2
    for row in letters[1::2]:
        row[np.arange(6) + rng.integers(25)] = [0, 1, 2, 3, 3, 1]
    X, layer = np.eye(4)[letters], pk.ConvLayer((6,), pool=30, pooling="max")
    svm = pk.SVMClassifier(pk.ConvKernel((30, 4), layer)).fit(X[:150], y[:150])
    assert svm.score(X[150:], y[150:]) > 0.9


def test_patch_filters_whiten_and_follow_the_scale_of_the_data():
    walks = np.random.default_rng(0).normal(size=(200, 40)).cumsum(axis=1)
    base = pk.ConvKernel((40,), pk.ConvLayer((5,)))
    bank = base.with_patches(walks, contrast=False).patches.bank
    responses = (
        sliding_window_view(walks, 5, axis=1).reshape(-1, 5) @ bank[:99, :-1].T + bank[:99, -1]
    )
    assert abs(responses.mean(axis=0)).max() < 0.03
    assert responses.std(axis=0).max() < 1.02
    np.testing.assert_allclose(
        base.with_patches(255 * walks)(255 * walks[:5]),
        base.with_patches(walks)(walks[:5]),
        rtol=1e-5,
    )
    assert base.patches is None


def test_clustering_finds_the_shapes_of_which_the_data_is_made():
    rng = np.random.default_rng(0)
    shapes = np.linalg.qr(rng.normal(size=(6, 6)))[0]
    X = shapes[rng.integers(6, size=4000)] * rng.choice([-1, 1], (4000, 1))
    X += rng.normal(scale=0.15, size=X.shape)
    base = pk.ConvKernel((6,), pk.ConvLayer((6,), channels=12), n_draws=2)

    def best_cosines(cluster):
        k = base.with_patches(X, contrast=False, cluster=cluster)
        filters = k.draw_weights(range(2), 0)[0][..., :-1].reshape(24, 6)
        return (abs(filters @ shapes.T) / np.linalg.norm(filters, axis=1)[:, None]).max(axis=1)

    assert best_cosines(True).mean() > 0.97
    assert best_cosines(False).mean() < 0.96


def test_each_centroid_is_drawn_once_on_any_number_of_threads():
    base = pk.ConvKernel((11, 9, 2), pk.ConvLayer(channels=20), n_draws=3)
    images = np.random.default_rng(4).normal(size=(80, 11, 9, 2))
    with parallel_config(n_jobs=1):
        k = base.with_patches(images, cluster=True)
    with parallel_config(n_jobs=3):
        assert base.with_patches(images, cluster=True) == k
    drawn = np.concatenate([k.draw_weights(draws, 0)[0] for draws in (range(1), range(1, 3))])
    np.testing.assert_array_equal(abs(drawn).reshape(60, -1), abs(k.patches.bank))


def test_there_may_be_more_centroids_than_patches():
    X = np.random.default_rng(5).normal(size=(3, 4))
    K = pk.ConvKernel((4,), pk.ConvLayer((4,))).with_patches(X, cluster=True)(X)
    assert np.linalg.matrix_rank(K) == 3


def test_learners_take_images_of_bytes():
    digits = load_digits()
    X, y = digits.images[:300].astype(np.uint8), digits.target[:300]
    k = pk.ConvKernel((8, 8, 1), n_draws=2).with_patches(X)
    assert pk.SVMClassifier(k).fit(list(X[:200]), y[:200]).score(X[200:], y[200:]) > 0.9


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pk.ConvLayer(3), "patch must be like"),
        (lambda: pk.ConvLayer((3,), pool=(2, 2)), r"pool is \(2, 2\)"),
        (lambda: pk.ConvKernel((9,)), r"shape must be \(height, width\)"),
        (lambda: pk.ConvKernel((5, 5), [pk.ConvLayer()] * 2), r"layer 1, .* size \(2, 2\)"),
        (lambda: pk.ConvKernel((5, 5), []), "layers must be"),
        (lambda: pk.ConvKernel((11, 9, 2))(IMAGES.transpose(0, 3, 1, 2)), "Channels come last"),
        (lambda: pk.ConvKernel((5, 5))(np.ones((5, 5))), "25 values each"),
        (lambda: pk.ConvKernel((5, 5)).with_patches(np.ones((3, 5, 5))), "all alike"),
        (lambda: pk.ConvKernel((11, 9, 2)).with_patches(IMAGES, cluster=64), "cluster must be"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(ValueError, match=message):
        build()
