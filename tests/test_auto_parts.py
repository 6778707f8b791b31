"""Each part of AutoBayes, and its weights, against a slow and obvious formula."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp
from scipy.stats import multivariate_normal, multivariate_t

from priorly.likelihoods.auto import trees
from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.linear import LinearForms
from priorly.likelihoods.auto.mixtures import TAIL, Densities
from priorly.likelihoods.auto.part import every_class
from priorly.models.auto import weighing
from priorly.models.auto.folding import in_folds
from priorly.models.auto.growing import grow
from priorly.models.auto.reservoir import draw, lowest
from priorly.tables.source import Kinds, Labelled


def sample_of(n=240):
    random = np.random.default_rng(0)
    y = np.arange(n) % 3
    X = random.normal(size=(n, 3)) @ random.normal(size=(3, 3)) + np.eye(3)[y] * 2
    drawn = Labelled(X, y, random.uniform(0.5, 2, n)).read(Kinds(), None, lambda own: draw(own, Kinds(), 0, 1))
    return in_folds(drawn, False, random)[:2]


def centred(logs):
    return logs - logs.mean(axis=0)


def test_a_number_falls_in_the_bin_that_its_edges_say():
    sample, coding = sample_of()
    numbers = sample.cells.block.numbers(coding.numbers)[0].T
    assert (sample.cells.codes - 2).tolist() == [
        np.searchsorted(*own).tolist() for own in zip(coding.edges, numbers, strict=True)
    ]


@pytest.mark.parametrize("known", [[True, True, True], [True, False, True]])
def test_densities_are_mixtures_of_student_t(known):
    random, known = np.random.default_rng(0), np.array(known)
    roots, means, values = random.normal(size=(3, 3, 5)), random.normal(size=(3, 3)), random.normal(size=(3, 9))[known]
    covariances, shares = roots @ roots.transpose(0, 2, 1), np.array([0.3, 0.7, 1])
    densities = Densities(np.array([0, 0, 1]), shares, means, covariances).over(known)
    each = [
        np.log(share) + multivariate_t(mean[known], own[np.ix_(known, known)], TAIL).logpdf(values.T)
        for share, mean, own in zip(shares, means, covariances, strict=True)
    ]
    np.testing.assert_allclose(centred(densities.logs(values)), centred(np.array([logsumexp(each[:2], 0), each[2]])))
    np.testing.assert_allclose(densities.split(values, every_class(2, 9)).sum(axis=0), densities.logs(values))


def test_a_linear_form_is_a_normal_density_with_the_unknown_integrated_out():
    cells = sample_of(3000)[0].cells
    none = np.empty(0, int)
    part = LinearForms(numbers=np.arange(3), coded=none, lookups=np.empty((0, 64)), shrinkages=np.zeros(1))
    part = replace(part, sums=part.sums_of(cells), weights=np.ones(1))
    values, codes = cells.values.copy(), cells.codes.copy()
    values[1], codes[1] = np.nan, 0
    kept = cells.values[[0, 2]].T
    means = np.array([np.average(kept, 0, cells.weights * (cells.labels == k)) for k in range(3)])
    covariance = np.cov((kept - means[cells.labels]).T, aweights=cells.weights, bias=True)
    expected = np.array([multivariate_normal(mean, covariance).logpdf(kept) for mean in means])
    np.testing.assert_allclose(centred(part.score(Cells(cells.block, codes, values))), centred(expected), atol=5e-3)


def test_a_row_is_judged_by_the_trees_that_grew_without_it_and_is_not_counted():
    sample, coding = sample_of(90)
    cells = sample.cells
    grown, unseen = grow(cells, np.ones(90), coding, np.arange(3), np.random.default_rng(0), 1)

    def leaf(node, row):
        feature, mask, child = grown.nodes[node].tolist()
        return leaf(child + (mask >> int(cells.codes[feature, row]) & 1), row) if child else node

    leaves = np.array([[leaf(root, row) for row in range(90)] for root in grown.roots])
    evidence, shares = (
        grown.out_of_bag(sample, unseen)[1],
        np.bincount(cells.labels, cells.weights) / cells.weights.sum(),
    )
    assert unseen.sum(axis=0).min() >= 6
    for row in range(0, 90, 9):
        logs = []
        for own in leaves[unseen[:, row]]:
            beside = cells.weights * (own == own[row])
            counts = np.bincount(cells.labels, beside * (np.arange(90) != row))
            logs.append([np.log((counts + by) / (beside.sum() * shares + by)) for by in trees.STRENGTHS])
        np.testing.assert_allclose(evidence[:, :, row], np.mean(logs, axis=0).T, atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_weights_are_those_of_a_general_optimiser(n_classes):
    random = np.random.default_rng(0)
    y, rows = random.integers(n_classes, size=800), random.uniform(0.5, 1.5, 800)
    signal = (y == np.arange(n_classes)[:, None])[:, None] * np.array([1, 0.5, 0, -1, 1])[:, None]
    evidence = signal + random.normal(size=signal.shape) + np.arange(n_classes)[:, None, None] / 3
    evidence[:, 4] = evidence[:, 0] + random.normal(scale=0.1, size=(n_classes, 800))

    def loss(guess):
        weights, offsets = guess[:5], np.r_[0, guess[5:]]
        logs = log_softmax(weights @ evidence + (np.log(np.bincount(y, rows)) + offsets)[:, None], axis=0)
        penalty = weighing.SQUARES / 2 * weights @ weights + weighing.SIZES * weights.sum()
        return penalty + n_classes / 40 * offsets @ offsets - logs[y, np.arange(800)] @ rows

    best = minimize(loss, np.zeros(4 + n_classes), bounds=[(0, None)] * 5 + [(None, None)] * (n_classes - 1))
    scales, relative = weighing.Scales(y, rows, n_classes), (evidence[1:] - evidence[0]).astype(np.float32)
    found = scales.balance(relative, scales.at(relative, np.zeros(5), np.zeros(n_classes)))
    assert found.loss == pytest.approx(best.fun, rel=1e-5)
    assert found.weights == pytest.approx(best.x[:5], abs=0.01)


def test_the_lowest_tickets_win_and_each_class_has_places_reserved():
    tickets, labels = np.linspace(0, 1, 1000), np.repeat([0, 1, 2], [900, 95, 5])
    assert np.flatnonzero(lowest(tickets, labels, 100)).tolist() == [*range(100), *range(900, 910), *range(995, 1000)]
