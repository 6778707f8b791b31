"""The command that shows what Priorly does, with no file of the user's."""

import os
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from priorly.cli.messages import print_result
from priorly.cli.outputs import unused_name

if TYPE_CHECKING:
    from priorly.tables.source import Labelled

GOLF = """\
1. Bayes' rule by hand

On 14 days someone noted the weather and whether they played golf (Quinlan, 1986).
Will they play on a rainy, cool, humid and windy day?
"""
LOANS = """
2. A table as it is: numbers, words and gaps

These loans are made up. Nothing was encoded, imputed or scaled.
"""
APPLICANT = """
Why does this applicant, whose income is unknown, get this answer?
"""
REPORT = """
3. Which model is best, and how far can it be trusted?
"""
NEXT = """
Now your own table:

  priorly fit DATA.csv --target COLUMN -o model.priorly
  priorly predict model.priorly NEW.csv
  priorly explain model.priorly --data NEW.csv --row 1
  priorly report DATA.csv --target COLUMN -o report.html"""


def demo() -> None:
    """See Priorly work on two small tables, and get a report on one. Needs no file and no network.

    \b
    Example:
      priorly demo
    """
    from priorly.analysis.explanation import explain
    from priorly.analysis.tables import overview, tables
    from priorly.models.fitting import fit
    from priorly.models.naive import Naive
    from priorly.tables.examples import golf, made_up_loans
    from priorly.tables.source import Labelled

    print(GOLF)
    model = fit(Naive(alpha=0), Labelled(golf(), "play"))
    print_result(tables(model)["outlook"])
    print()
    print_result(explain(model, {"outlook": "rainy", "temperature": "cool", "humidity": "high", "wind": "windy"}))

    print(LOANS)
    loans = Labelled(made_up_loans(), "status")
    model = fit(Naive(), loans)
    print_result(overview(model))
    print(APPLICANT)
    applicant = {
        "age": 27,
        "years_in_job": 1,
        "amount": 14000,
        "home": "rent",
        "contract": "temporary",
        "arrears": "no",
    }
    print_result(explain(model, applicant))

    print(REPORT, flush=True)
    _report(loans)
    print(NEXT)


def _report(loans: "Labelled") -> None:
    from priorly.analysis.evaluation.figures import Question
    from priorly.analysis.report import report_on
    from priorly.analysis.validation.splits import Validation
    from priorly.render.report import write_report

    report = report_on(loans, None, Validation(5), Question())
    print_result(report.summary)
    page = Path(unused_name("priorly-demo", ".html"))
    if not os.access(".", os.W_OK):
        page = Path(mkdtemp(prefix="priorly-"), page)
    write_report(report, page, "Made-up loans")
    print(f"\nThe whole report, with pictures, is in {page}. Open it in a browser.")
