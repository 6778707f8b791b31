"""The checks on how rows spread within their classes: independently, normally, and alike in every class."""

import math

import numpy as np
from scipy.linalg import eigvalsh
from scipy.special import chdtrc

from priorly.analysis.diagnosis.findings import UNDEFINED, Cases, Check, p_value
from priorly.analysis.diagnosis.spreads import Survey
from priorly.analysis.diagnosis.wilks import TOLERANCE, Selection, Test
from priorly.likelihoods.covariance import NO_VARIANCE, correlations
from priorly.results import Grid
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.runtime.notes import listed
from priorly.summaries.scatter import Scatter
from priorly.summaries.shapes import Shapes

FEWEST_FOR_NORMALITY = 8  # rows of a class, below which D'Agostino's test has no distribution


def dependence(survey: Survey, scatter: Scatter) -> Check:
    """Sums each pair's squared canonical correlations over the classes, so that opposite signs do not cancel.

    Times the rows, that is n r² for two numbers, and Pearson's chi-square for two categories.
    """
    title, design, sizes = "Dependence within classes", survey.design, survey.census.tally.sizes
    if len(design.columns) < 2:
        return Check(title, UNDEFINED, "It takes two columns that vary.")
    starts = np.unique(design.owners, return_index=True)[1]
    chi_square, df, most = np.zeros((3, len(starts), len(starts)))
    for count, products, unit in zip(scatter.count, scatter.products, sizes.unit, strict=True):
        count = np.broadcast_to(count, products.shape)
        squares, ranks = _shared_variance(correlations(ratio(products, count))[0], starts)
        rows = count[np.ix_(starts, starts)] / unit
        rows = rows * (rows > 2)  # any two rows lie on a line
        limit = np.minimum.outer(ranks, ranks)
        chi_square += rows * np.minimum(squares, limit)
        df += np.outer(ranks, ranks) * (rows > 0)
        most += rows * limit
    # Less what chance alone would give, which is much for many levels or small classes.
    strengths = np.sqrt(ratio(chi_square - df, most - df).clip(0, 1))
    first, second = np.nonzero(np.triu(df, 1))
    if not len(first):
        return Check(title, UNDEFINED, "No two columns vary together in three rows of one class.")
    names, cases = [design.schema.names[column] for column in design.columns.tolist()], Cases(mild=0.3, serious=0.6)
    found = strengths[first, second].tolist(), chdtrc(df[first, second], chi_square[first, second]).tolist()
    for one, other, size, p in zip(first.tolist(), second.tolist(), *found, strict=True):
        cases.add(size, p, [names[one], names[other], size, p_value(p)])
    finding = "Within the classes, {!r} and {!r} have a correlation of {:.2f}.".format(*cases.worst.row)
    if len(cases.failed) > 1:
        finding += f" {len(cases.failed):,} of the {cases.count:,} pairs reach {cases.mild}."
    advice = (
        "Naive Bayes counts such evidence twice, and is too sure of itself. Use auto, lda or qda, or keep one "
        "column of each pair (--max-correlation)."
    )
    return cases.check(title, finding, advice, "correlation of a pair", ["column", "with", "correlation", "p"])


def _shared_variance(correlation: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """For each pair of columns, the sum of the squared canonical correlations of their variables; and their ranks."""
    ranks = np.add.reduceat(correlation.diagonal().round(), starts)
    for at, (start, stop) in enumerate(zip(starts, [*starts[1:], len(correlation)], strict=True)):
        if stop - start > 1:
            own = slice(start, stop)
            variances, directions = np.linalg.eigh(correlation[own, own])
            has_spread = variances > TOLERANCE
            whitening, ranks[at] = directions * has_spread / np.sqrt(variances.clip(TOLERANCE)), has_spread.sum()
            correlation[own] = whitening.T @ correlation[own]
            correlation[:, own] = correlation[:, own] @ whitening
    return np.add.reduceat(np.add.reduceat(correlation**2, starts, axis=0), starts, axis=1), ranks


def normality(survey: Survey, shapes: Shapes) -> Check:
    title, census = "Normality within classes", survey.census
    if not len(survey.numbers):
        return Check(title, UNDEFINED, "No column holds numbers that vary.")
    rows, cases = shapes.moments.count / census.tally.sizes.unit[:, None], Cases(mild=0.5, serious=2.0)
    for at, k in np.argwhere(((rows >= FEWEST_FOR_NORMALITY) & (shapes.moments.squares > 0)).T).tolist():
        skew, excess = float(shapes.skewness[k, at]), float(shapes.kurtosis[k, at]) - 3
        size, p = math.hypot(skew, excess / 2), math.exp(-_k_squared(skew, excess + 3, float(rows[k, at])) / 2)
        cases.add(size, p, [census.schema.names[survey.numbers[at]], census.classes[k], skew, excess, size, p_value(p)])
    if not cases.count:
        return Check(title, UNDEFINED, f"No number varies within a class of {FEWEST_FOR_NORMALITY} rows or more.")
    finding = "In {1!r}, {0!r} has skewness {2:.2f} and excess kurtosis {3:.2f}; a normal has 0.".format(
        *cases.worst.row
    )
    if others := list(dict.fromkeys(case.row[0] for case in cases.failed))[1:]:
        finding += f" Also not normal: {listed(others)}."
    advice = (
        "The probabilities of lda, qda and Gaussian naive Bayes will be off in the tails. Use auto, or the kernel or "
        "binned family, or take logarithms of skewed amounts."
    )
    header = ["column", "class", "skewness", "excess kurtosis", "size", "p"]
    return cases.check(title, finding, advice, "distance in skewness and kurtosis", header)


def _k_squared(skewness: float, kurtosis: float, n: float) -> float:
    """D'Agostino and Pearson's statistic: both turned into normal scores, squared and added."""
    scaled = skewness * math.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    # The excess kurtosis of the sample skewness, written so that it keeps its precision however many rows there are.
    tails = 36 * (n - 7) / (n - 2) * ((n + 2) * n - 5) / ((n + 5) * (n + 7) * (n + 9))
    spread = 2 * tails / (math.sqrt(2 * tails + 4) + 2)
    by_skewness = math.asinh(scaled * math.sqrt(spread / 2)) / math.sqrt(math.log1p(spread) / 2)

    deviation = math.sqrt(24 * n / (n + 1) ** 2 * (n - 2) / (n + 3) * (n - 3) / (n + 5))
    lean = 6 * ((n - 5) * n + 2) / ((n + 7) * (n + 9)) * math.sqrt(6 * (n + 3) / n * (n + 5) / (n - 2) / (n - 3))
    df = 6 + 8 / lean * (2 / lean + math.sqrt(1 + 4 / lean**2))
    bottom = 1 + (kurtosis - 3 * (n - 1) / (n + 1)) / deviation * math.sqrt(2 / (df - 4))
    by_kurtosis = (1 - 2 / (9 * df) - math.cbrt((1 - 2 / df) / (bottom or 1e-12))) / math.sqrt(2 / (9 * df))
    return by_skewness**2 + by_kurtosis**2


def equal_covariances(survey: Survey, complete: Scatter) -> Check:
    """Box's M over the numbers. An indicator's variance follows from its mean, so it differs whenever it is useful."""
    title, census = "Equal covariances (Box's M)", survey.census
    numbers = np.flatnonzero(survey.design.codes[survey.listwise] == 0)
    if not len(numbers):
        return Check(title, UNDEFINED, "No column holds numbers that vary and are mostly known.")
    units = census.tally.sizes.unit
    products = complete.products[:, numbers][:, :, numbers] / units[:, None, None]
    dfs = complete.count[:, 0, 0] / units - 1
    independent = Selection(products.sum(axis=0), products.sum(axis=0), 1, math.inf).enter_all()
    products, width, df_all = products[:, independent][:, :, independent], len(independent), float(dfs.sum())
    advice = "Use rda, which borrows covariance from the other classes, or lda."
    if (dfs < max(width, 1)).any():
        small = listed(census.tally.classes[dfs < max(width, 1)].tolist())
        return Check(
            title, UNDEFINED, f"It needs more complete rows than numbers in each class, unlike {small}.", advice
        )
    if not width:
        return Check(title, UNDEFINED, "No number varies within a class.")
    pooled, deviations = correlations(products.sum(axis=0) / df_all)
    ratios = np.array(
        [eigvalsh(own, pooled) for own in products / dfs[:, None, None] / deviations / deviations[:, None]]
    )
    if (is_singular := ratios[:, 0] <= NO_VARIANCE * ratios[:, -1]).any():
        flat = listed(census.tally.classes[is_singular].tolist())
        return Check(title, UNDEFINED, f"The rows of {flat} do not vary in every direction, so M is infinite.", advice)

    logs = np.log(ratios)
    box = max(-float(dfs @ logs.sum(axis=1)), 0.0)
    chi_square, test = _box_tests(box, dfs, width)
    # By chance alone, the logarithms of a class's ratios have about this mean square.
    factors = np.exp(np.sqrt(((logs**2).mean(axis=1) - (width + 1) * (1 / dfs - 1 / df_all)).clip(0)))
    cases, worst = Cases(mild=1.25, serious=2.0), int(factors.argmax())
    cases.add(float(factors[worst]), p := float(chdtrc(test.df1, chi_square)), [])
    log_pooled = float(np.linalg.slogdet(pooled)[1] + 2 * np.log(deviations).sum())
    rows: list[list[object]] = [["M", box], ["chi-square", chi_square], ["df", float(test.df1)], ["p", p_value(p)]]
    rows += [["F", test.F], ["df2", test.df2], ["p of F", p_value(test.p)], ["log determinant, pooled", log_pooled]]
    for label, own in zip(census.classes, logs.sum(axis=1).tolist(), strict=True):
        rows.append([f"log determinant, {label}", log_pooled + own])
    finding = (
        f"M is {box:,.2f} (chi-square {chi_square:,.2f} on {test.df1:,.0f} df), and the variances of "
        f"{census.classes[worst]!r} differ from the pooled ones by a typical factor of {factors[worst]:.2f}."
    )
    advice = (
        "lda assumes that they are equal, and qda, rda and auto do not: let `compare` decide. Heavy tails alone also "
        "make M large."
    )
    details = Grid("Box's M", ["statistic", "value"], rows, "Over the numbers, in the rows without a gap.")
    return cases.check(title, finding, advice, "typical ratio of variances", details)


def _box_tests(box: float, dfs: Floats, width: int) -> tuple[float, Test]:
    """Box's chi-square and F approximations."""
    between, total = len(dfs) - 1, float(dfs.sum())
    first = float((1 / dfs).sum() - 1 / total) * (2 * width**2 + 3 * width - 1) / (6 * (width + 1) * between)
    second = float((1 / dfs**2).sum() - 1 / total**2) * (width - 1) * (width + 2) / (6 * between)
    df1 = between * width * (width + 1) / 2
    df2 = (df1 + 2) / max(abs(second - first**2), 1e-30)
    if second > first**2:
        return box * (1 - first), Test(box * (1 - first - df1 / df2) / df1, df1, df2)
    limit = df2 / (1 - first + 2 / df2)
    return box * (1 - first), Test(df2 * box / (df1 * max(limit - box, 1e-12 * limit)), df1, df2)
