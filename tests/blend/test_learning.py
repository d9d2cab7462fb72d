import numpy as np
import pytest

from oovimpute import impute
from oovimpute.blend import features, network, ranker, ridge
from oovimpute.blend.product_kernels import multiply
from oovimpute.blend.space import Space, normalised, principal_axes


def test_ridge_leaves_each_row_out(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", [2.0])
    inputs, targets = np.split(np.random.default_rng(0).standard_normal((30, 8), np.float32), [5], axis=1)
    expected = np.linalg.solve(inputs[1:].T @ inputs[1:] + 2 * np.eye(5), inputs[1:].T @ targets[1:])
    np.testing.assert_allclose(ridge.fit_ridge(inputs[1:], targets[1:]), expected, atol=1e-5)
    np.testing.assert_allclose(ridge.fit_ridge_leaving_out(inputs, targets, 1)[1][0], inputs[0] @ expected, atol=1e-5)


def plain_network(layers, inputs):
    return (np.maximum(inputs @ layers[0].astype(float) + layers[1], 0) @ layers[2] + layers[3])[..., 0]


def random_layers(rng):
    return tuple(0.2 * rng.standard_normal(shape, np.float32) for shape in network.layer_shapes(6))


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 7, 16), (3, 70, 63), (66, 9, 64), (7, 300, 300)])
def test_products_match_numpys_whatever_the_batch(shape):
    left, right = (np.random.default_rng(0).standard_normal(part, np.float32) for part in (shape[:2], shape[1:]))
    np.testing.assert_allclose(product := multiply(left, right), left.astype(float) @ right, atol=1e-4)
    assert multiply(left[-1:], right).tobytes() == product[-1].tobytes()


def test_the_rankers_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    layers, inputs, real = random_layers(rng), 0.3 * rng.random((30, 4, 6), np.float32), rng.random((30, 4)) < 0.8
    directions, truth = normalised(rng.standard_normal((30, 5, 7))), normalised(rng.standard_normal((30, 7)))
    np.testing.assert_allclose(network.forward(layers, inputs), plain_network(layers, inputs), atol=1e-5)

    def loss(layers):
        weights = np.exp(plain_network(layers, inputs) + 7 * inputs[..., 0] - 3 * inputs[:, :1, 0] - 2) * real
        return -(normalised(np.einsum("nk,nkd->nd", weights, directions[:, :-1]) + directions[:, -1]) * truth).sum()

    grams, cosines = directions @ directions.transpose(0, 2, 1), np.einsum("nkd,nd->nk", directions, truth)
    gradients, layers = ranker.loss_gradient(layers, inputs, real, grams, cosines), [x.astype(float) for x in layers]
    before = loss(layers)
    for layer, gradient in zip(layers, gradients, strict=True):
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-6
            assert (loss(layers) - before) / 1e-6 == pytest.approx(gradient[place], abs=1e-4)
            layer[place] -= 1e-6


@pytest.mark.parametrize("dim", [3, 50])
def test_the_direction_kernels_match_their_plain_twins(dim):
    rng = np.random.default_rng(0)
    table, contexts, truth = (rng.standard_normal((count, dim), np.float32) + 0.3 for count in (30, 4, 4))
    space, donors, votes = (
        Space.around(table, np.arange(30)),
        rng.integers(-1, 30, (4, 6)),
        0.1 + rng.random((4, 6), np.float32),
    )
    plain = normalised(normalised(table) - space.centre)[donors] * (donors >= 0)[..., None]
    consensus, rows = (votes[..., None] * plain).sum(axis=1), np.concatenate([plain, contexts[:, None]], axis=1)
    probes = np.array([contexts, truth, np.tile(normalised(space.centre), (4, 1)), consensus, plain[:, 0]])
    found = space.compare(donors, votes, contexts, truth, grams := np.empty((4, 7, 7), np.float32))
    np.testing.assert_allclose(space.sums(donors, votes), consensus, atol=1e-5)
    np.testing.assert_allclose(found, np.einsum("pnd,nkd->pnk", probes, rows), atol=1e-4)
    np.testing.assert_allclose(grams, rows @ rows.transpose(0, 2, 1), atol=1e-4)


def test_the_sketch_of_wide_rows_finds_their_axes():
    rows = np.random.default_rng(0).standard_normal((30, 2000), np.float32)
    np.testing.assert_allclose(np.abs(principal_axes(rows).T @ np.linalg.svd(rows, False)[2].T), np.eye(30), atol=0.01)


def test_a_feature_is_one_function(language):
    assert all(function.__doc__ for function in features._FUNCTIONS)

    @features.feature
    def is_first(c):
        return np.arange(c.donors.shape[1]) == 0

    try:
        weights = impute(dict(language.table), words=["stoopid"])._blend.ranker[0]
        assert len(weights) == features.NAMES.index("is_first") + 1
    finally:
        features.NAMES.pop(), features._FUNCTIONS.pop()
