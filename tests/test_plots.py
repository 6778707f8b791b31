"""Pictures: what they draw is the model's own numbers, and they stay legible."""

import io
from functools import cache
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from commands import run
from matplotlib import pyplot
from matplotlib.figure import Figure
from models import CASES, made_up
from real import table
from scipy import sparse, special, stats

import priorly as pr
from priorly.analysis.pictures import fits, nomogram, probes, regions, waterfall
from priorly.tables.examples import golf
from priorly.tables.source import Labelled

matplotlib.use("agg")
CURVES = pr.plot.confusion, pr.plot.roc, pr.plot.calibration, pr.plot.gains, pr.plot.tradeoff


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def texts_of(ax):
    """What an SVG of the picture says, as a reader sees it."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(stream := io.BytesIO(), format="svg")
    return [own.text for own in ElementTree.fromstring(stream.getvalue()).iter("{http://www.w3.org/2000/svg}text")]


def every_picture(model, X, y):
    yield pr.plot.why(model, X[:1])
    yield pr.plot.nomogram(model, X)
    yield pr.plot.likelihoods(model, X, y)
    yield pr.plot.regions(model, X, y)


@pytest.mark.parametrize("name", [*CASES, "auto"])
def test_every_model_can_be_drawn(name):
    case = CASES.get(name, CASES["naive"])
    X, y = case.data(0)
    model = (pr.AutoBayes() if name == "auto" else case.make()).fit(X, y)
    for ax in [*every_picture(model, X, y), pr.plot.nomogram(model), pr.plot.likelihoods(model, X, y, X.columns[2])]:
        assert ax.has_data()
        assert ax.get_xlabel()
        assert ax.get_ylabel()


def test_the_waterfall_runs_from_the_prior_to_the_posterior():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(90, 40)), np.arange(90) % 3
    model = pr.GaussianNB(priors=[0.5, 0.3, 0.2]).fit(X, y)
    fall, logs = waterfall.waterfall(model.explain(X[0])), model.predict_log_proba(X[:1])[0]
    rival, own = np.argsort(logs)[-2:]
    assert fall.levels[[0, -1]] == pytest.approx([model.base_[own] - model.base_[rival], logs[own] - logs[rival]])
    assert fall.names[-1] == "28 weaker terms"
    ax = Figure().subplots()
    assert pr.plot.why(model, X[0], ax=ax) is ax
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(fall.steps)


def test_evidence_that_rules_a_class_out_is_drawn():
    model = pr.NaiveBayes(alpha=0).fit(golf(), "play")
    assert "decisive" in texts_of(pr.plot.why(model, {"outlook": "overcast", "wind": "calm"}))
    assert "overcast" in texts_of(pr.plot.nomogram(model))


@pytest.mark.parametrize("make", [pr.NaiveBayes, pr.LinearDiscriminantAnalysis])
def test_the_nomogram_adds_up_to_the_posterior(make):
    X, y = table("default")
    model = make().fit(X, y)
    scales = nomogram.nomogram(model._model).scales
    row = {scale.name: [scale.values[-1]] for scale in scales}
    total = special.logit(model.class_prior_[1]) + sum(scale.evidence[-1] for scale in scales)
    assert special.expit(total) == pytest.approx(model.predict_proba(row)[0, 1])


@pytest.mark.parametrize("make", [pr.NaiveBayes, pr.QuadraticDiscriminantAnalysis])
def test_given_rows_a_nomogram_spans_only_values_that_occur(make):
    X, y = table("credit")
    X = X[["Seniority", "Assets", "Debt"]]
    scales = nomogram.nomogram(make().fit(X, y)._model, X=X).scales
    assert {scale.name: scale.values[0] for scale in scales} == dict.fromkeys(X, 0)
    assert all(scale.values[-1] <= X[scale.name].max() for scale in scales)


def test_likelihoods_are_the_fitted_densities_over_the_rows():
    X, y = table("penguins")
    model = pr.QuadraticDiscriminantAnalysis().fit(X, y)
    [fit], own = fits.fits(model._model, Labelled(X, y), [1]), X.bill_length_mm[y == "Gentoo"].dropna()
    assert fit.fitted[:, 2] == pytest.approx(stats.norm(own.mean(), own.std(ddof=0)).pdf(fit.points), abs=0.004)
    assert fit.observed[:, 2] == pytest.approx(np.histogram(own, fit.edges)[0] / len(own) / np.diff(fit.edges))
    [fit] = fits.fits(pr.NaiveBayes().fit(X, y)._model, Labelled(X, y), [0])
    counts = pd.crosstab(X.island, y)
    assert fit.observed == pytest.approx((counts / counts.sum()).to_numpy())
    assert fit.fitted == pytest.approx(((counts + 1) / (counts + 1).sum()).to_numpy())


@pytest.mark.parametrize("metric", ["standardized", "euclidean", "manhattan", "mahalanobis"])
def test_the_circle_holds_the_rows_that_are_counted(metric):
    X, y = made_up("numbers", 0, 300, False)
    model, query = pr.RadiusBayes(radius=0.8, metric=metric).fit(X, y), {"c": -1, "a": 1}
    found = regions.regions(model._model, Labelled(X, y), ["c", "a"], query)
    inside = matplotlib.path.Path(found.circle.outline).contains_points(X[["c", "a"]].to_numpy())
    assert len(found.circle.inside) == inside.sum() > 10
    assert found.circle.counts.tolist() == [(inside & (y == label)).sum() for label in model.classes_]
    corner = {"c": [found.across.edges[:2].mean()], "a": [found.up.edges[-2:].mean()], "b": [np.nan]}
    assert model.classes_[found.predictions[-1, 0]] == model.predict(corner)[0]


@pytest.mark.parametrize("columns", [["a", "b"], ["town", "b"], ["a", "town"], ["shop", "town"]])
@pytest.mark.parametrize("priors", [None, [0.7, 0, 0.3]])
@pytest.mark.parametrize("make", [pr.LinearDiscriminantAnalysis, pr.QuadraticDiscriminantAnalysis])
def test_a_discriminants_regions_are_its_predictions_and_take_few_rows(make, priors, columns, monkeypatch):
    random, y = np.random.default_rng(0), np.arange(600) % 3
    X = pd.DataFrame({"a": random.normal(1e6 + y, 1 + y), "b": random.normal(-y), "c": random.normal(size=600)})
    X["town"], X["shop"] = ([f"no. {own}" for own in random.binomial(most, (1 + y) / 4)] for most in (6, 3))
    model, asked = make(priors=priors).fit(X, y), []
    monkeypatch.setattr(regions, "probe", lambda *given: asked.append(probes.probe(*given)) or asked[-1])
    found = regions.regions(model._model, Labelled(X, y), columns)
    cells = np.meshgrid(*(side.levels or side.middles for side in (found.across, found.up)))
    rows = pd.DataFrame({name: own.ravel() for name, own in zip(columns, cells, strict=True)}).reindex(columns=[*X])
    assert found.predictions.shape == cells[0].shape
    assert found.predictions.ravel().tolist() == model.predict(rows).tolist()
    assert sum(own.n_rows for own in asked) <= 7 * 4


def test_scores_and_runs_show_their_classes():
    X, y = table("iris")
    model = pr.LinearDiscriminantAnalysis().fit(X, y)
    centroids = [line.get_xydata()[0] for line in pr.plot.scores(model, X, y).lines]
    assert np.array(centroids) == pytest.approx(
        pd.DataFrame(model.transform(X)).groupby(y.to_numpy()).mean().to_numpy()
    )
    assert len(pr.plot.scores(model.fit(X[50:], y[50:]), X[50:], y[50:]).lines) == 2
    dice = pr.MultinomialNB(alpha=0).fit([[10] * 6, [6] * 5 + [30]], ["fair", "loaded"])
    assert [bar.get_height() for bar in pr.plot.runs(dice, 500).patches] == pytest.approx(
        [10] * 6 + [6] * 5 + [30], rel=0.1
    )


def test_curves_are_the_evaluations():
    X, y = table("default")
    X = X[["student", "balance"]]
    found = pr.evaluate(pr.LinearDiscriminantAnalysis(unbiased=True).fit(X, y), X, y)
    assert {"9,644", "23", "252", "81"} <= set(texts_of(pr.plot.confusion(found)))
    across, up = pr.plot.roc(found).lines[0].get_xydata().T
    assert np.trapezoid(up, across) == pytest.approx(found.auc, abs=1e-3)
    cutoffs, delivered = pr.plot.tradeoff(found).lines[2].get_xydata().T
    assert delivered[cutoffs == 0.2] == pytest.approx(235 / 430)


@cache
def crowded():
    random, y = np.random.default_rng(0), np.arange(600) % 10
    X = pd.DataFrame(random.normal(size=(600, 200)) + y[:, None] * random.normal(0, 0.1, 200))
    X = X.add_prefix("a column with a name that goes on and on and on, number ")
    return X, np.array([f"a class with a name that also goes on and on, number {own}" for own in y])


def test_pictures_stay_legible_with_many_long_names():
    X, y = crowded()
    model, found = pr.LinearDiscriminantAnalysis().fit(X, y), pr.evaluate(pr.GaussianNB(), X, y, cv=3)
    importance = pr.plot.importance(pr.diagnose(X.iloc[:, :20], y, pr.NaiveBayes()))
    for ax in [*every_picture(model, X, y), pr.plot.scores(model, X, y), importance, *(draw(found) for draw in CURVES)]:
        ax.figure.draw_without_rendering()
        whole, page = ax.get_tightbbox(), ax.figure.bbox.padded(2)
        labels = [own.get_window_extent() for own in ax.get_yticklabels()]
        assert page.contains(*whole.min)
        assert page.contains(*whole.max)
        assert ax.get_position().width > 0.5
        assert not any(own.overlaps(other) for own, other in pairwise(labels))


def test_many_rows_are_sampled_and_a_rare_class_is_kept():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300_000, 2)), np.arange(300_000) < 40
    ax = pr.plot.regions(pr.GaussianNB().fit(X, y), X, y)
    assert [len(own.get_offsets()) for own in ax.collections[1:]] == [1000, 40]


def test_a_wide_sparse_table():
    X, y = sparse.random_array((200, 30_000), density=0.002, format="csr", rng=0).ceil(), np.arange(200) % 2
    model = pr.MultinomialNB().fit(X, y)
    assert all(ax.has_data() for ax in [*every_picture(model, X, y), pr.plot.runs(model)])


def test_names_show_as_typed():
    names, random = ["<script>", "$x$", "[bold]", "_a $\\frac$"], np.random.default_rng(0)
    X = pd.DataFrame({name: random.choice(names, 200) for name in names[:2]} | {names[3]: random.normal(size=200)})
    y = random.choice(names, 200)
    model = pr.NaiveBayes().fit(X, y)
    found = pr.evaluate(model, X, y)
    pictures = (
        pr.plot.likelihoods(model, X, y, "$x$"),
        pr.plot.regions(model, X, y),
        *(draw(found) for draw in CURVES[:4]),
    )
    for ax in pictures:
        assert all(any(text.startswith(name) for text in texts_of(ax)) for name in names)
    assert set(X) <= set(texts_of(pr.plot.nomogram(model)))
    assert f"$x$ = {X['$x$'][0]}" in texts_of(pr.plot.why(model, X[:1]))


def test_mistakes_are_named_and_leave_no_figure():
    X, y = made_up("mixed", 0, 60, False)
    model = pr.NaiveBayes().fit(X, y)
    for draw, message in [
        (lambda: pr.plot.likelihoods(model, X, y, "color"), "Did you mean 'colour'"),
        (lambda: pr.plot.regions(model, X, y, ["a"]), "two different columns"),
        (lambda: pr.plot.scores(model, X, y), "LinearDiscriminantAnalysis"),
        (lambda: pr.plot.runs(model), "count model"),
        (lambda: pr.plot.roc(model), "priorly.evaluate"),
        (lambda: pr.plot.why(pr.NaiveBayes(), {}), "not fitted"),
        (lambda: pr.plot.nomogram(model, label="tip"), "no class 'tip'"),
    ]:
        with pytest.raises(ValueError, match=message):
            draw()
    assert not pyplot.get_fignums()


def test_commands_write_pictures(tmp_path):
    pd.DataFrame(golf()).to_csv(data := tmp_path / "golf.csv", index=False)
    pr.NaiveBayes().fit(data, "play").save(model := tmp_path / "model")
    commands = ["explain", model, "outlook=sunny"], ["show", model], ["evaluate", model, data]
    for command, name, start in zip(
        commands, ["a.png", "b.SVG", "c.pdf"], [b"\x89PNG", b"<?xml", b"%PDF"], strict=True
    ):
        assert run(*command, "--plot", tmp_path / name).code == 0
        assert (tmp_path / name).read_bytes().startswith(start)
    code, out, err = run("show", model, "--plot", tmp_path / "a.txt")
    assert (code, out, ".png" in err) == (2, "", True)
