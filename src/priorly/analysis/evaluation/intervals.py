"""95% intervals."""

import math

from scipy.special import expit, logit, ndtri, stdtrit

Interval = tuple[float, float]
UPPER = 0.975
Z = float(ndtri(UPPER))


def around_share(share: float, rows: float) -> Interval:
    """Wilson's."""
    centre, reach = share * rows + Z**2 / 2, Z * math.sqrt(max(rows * share * (1 - share), 0) + Z**2 / 4)
    return max((centre - reach) / (rows + Z**2), 0.0), min((centre + reach) / (rows + Z**2), 1.0)


def margin_of_mean(variance: float, rows: float) -> float:
    """Student's, from a variance with divisor n."""
    return float(stdtrit(rows - 1, UPPER)) * math.sqrt(variance / (rows - 1)) if rows >= 2 else math.inf


def around_auc(auc: float, error: float, fewest_rows: float) -> Interval:
    """Symmetric in log-odds. A perfect ranking has no standard error, so it counts as that many rows ranked rightly."""
    if error < 1e-12 or not 0 < auc < 1:
        return around_share(auc, fewest_rows)
    reach = Z * error / (auc * (1 - auc))
    return float(expit(logit(auc) - reach)), float(expit(logit(auc) + reach))
