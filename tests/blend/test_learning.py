import numpy as np
import pytest

from oovimpute import impute
from oovimpute.blend import features, network, ranker, ridge
from oovimpute.blend.space import normalised, principal_axes


def test_ridge_leaves_each_row_out(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", [2.0])
    inputs, targets = np.split(np.random.default_rng(0).standard_normal((30, 8), np.float32), [5], axis=1)
    expected = np.linalg.solve(inputs[1:].T @ inputs[1:] + 2 * np.eye(5), inputs[1:].T @ targets[1:])
    np.testing.assert_allclose(ridge.fit_ridge(inputs[1:], targets[1:]), expected, atol=1e-5)
    np.testing.assert_allclose(ridge.fit_ridge_leaving_out(inputs, targets)[1][0], inputs[0] @ expected, atol=1e-5)


def test_the_networks_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    layers = [random.standard_normal(layer.shape) for layer in network.new_layers([3, 5, 1], random)]
    inputs, nudges = random.standard_normal((7, 3)), [1e-6 * random.standard_normal(x.shape) for x in layers]
    outputs, backward = network.forward(layers, inputs)
    moved = network.forward([x + nudge for x, nudge in zip(layers, nudges, strict=True)], inputs)[0]
    predicted = sum((g * nudge).sum() for g, nudge in zip(backward(np.ones_like(outputs)), nudges, strict=True))
    assert predicted == pytest.approx((moved - outputs).sum(), rel=1e-3)


def test_the_rankers_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    layers = [0.3 * rng.standard_normal(layer.shape) for layer in network.new_layers([6, 5, 1], rng)]
    inputs, real = 0.3 * rng.random((9, 4, 6)), rng.random((9, 4)) < 0.8
    directions, truth = normalised(rng.standard_normal((9, 5, 7))), normalised(rng.standard_normal((9, 7)))

    def loss(layers):
        return -(ranker.mix_donors(layers, real - 1, inputs, directions).direction * truth).sum()

    grams, cosines = directions @ directions.transpose(0, 2, 1), np.einsum("nkd,nd->nk", directions, truth)
    for layer, gradient in zip(layers, ranker.loss_gradient(layers, inputs, real, grams, cosines), strict=True):
        for place in np.ndindex(layer.shape):
            before = loss(layers)
            layer[place] += 1e-6
            assert (loss(layers) - before) / 1e-6 == pytest.approx(gradient[place], abs=1e-5)
            layer[place] -= 1e-6


def test_the_sketch_of_wide_rows_finds_their_axes():
    rows = np.random.default_rng(0).standard_normal((30, 2000), np.float32)
    np.testing.assert_allclose(np.abs(principal_axes(rows).T @ np.linalg.svd(rows, False)[2].T), np.eye(30), atol=0.01)


def test_a_feature_is_one_function(language):
    assert all(function.__doc__ for function in features._FUNCTIONS)

    @features.feature
    def is_first(c):
        return np.arange(c.donors.shape[1]) == 0

    try:
        weights = impute(language.table, words=["stoopid"])._blend.ranker[0]
        assert len(weights) == features.NAMES.index("is_first") + 1
    finally:
        features.NAMES.pop(), features._FUNCTIONS.pop()
