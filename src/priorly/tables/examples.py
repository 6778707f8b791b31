"""The two tables of the demo."""

import csv
from importlib.resources import files
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array


def golf() -> list[dict[str, str]]:
    """The weather table of Quinlan (1986), with sunny and rainy as many courses print them."""
    return list(csv.DictReader(files(__package__).joinpath("golf.csv").read_text().splitlines()))


def made_up_loans(n: int = 2000, seed: int = 0) -> dict[str, Array]:
    """Invented loans, with numbers, words and gaps. About a quarter default."""
    random = np.random.default_rng(seed)
    age = np.round(19 + random.gamma(4, 5, n))
    years_in_job = np.floor((age - 18) * random.beta(1.2, 2.5, n))
    income = np.round(random.lognormal(7.7, 0.35, n) + 20 * years_in_job, -1)
    amount = np.round(random.lognormal(9.0, 0.45, n), -2)
    home: Any = random.choice(["own", "rent", "parents"], n, p=[0.45, 0.4, 0.15]).astype(object)
    contract = random.choice(["permanent", "temporary", "freelance"], n, p=[0.62, 0.18, 0.2])
    arrears = np.where(random.random(n) < 0.17, "yes", "no")
    withholds_income = random.random(n) < 0.08
    risk = 1.3 * np.log(amount / income) - 0.12 * years_in_job + 0.8 * (home == "rent") - 3.3
    risk += 1.3 * (contract == "temporary") + 1.7 * (arrears == "yes") + withholds_income
    home[random.random(n) < 0.02] = None
    return {
        "age": age,
        "years_in_job": years_in_job,
        "income": np.where(withholds_income, np.nan, income),
        "amount": amount,
        "home": home,
        "contract": contract,
        "arrears": arrears,
        "status": np.where(risk + random.logistic(size=n) > 0, "default", "repaid"),
    }
