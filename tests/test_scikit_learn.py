"""Being a scikit-learn estimator, and passing scikit-learn's own tests of the classes that ours stand in for."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from models import CASES
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator

ESTIMATORS = list(dict.fromkeys(case.estimator for case in CASES.values()))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_check_estimator(estimator):
    results = check_estimator(estimator(), on_fail=None)
    assert {own["check_name"]: own["exception"] for own in results if own["status"] == "failed"} == {}


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_in_a_calibrated_grid_search_over_a_pipeline(estimator):
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(MinMaxScaler(clip=True), estimator())
    search = GridSearchCV(pipeline, {f"{estimator.__name__.lower()}__n_jobs": [1, 2]}, cv=2, error_score="raise")
    assert CalibratedClassifierCV(search, cv=2).fit(X, y).score(X, y) > 0.38


# Each test that fails, with the reason: a private name, or a difference that docs/scikit-learn.md lists.
DIFFERENCES = {
    "test_gnb_check_update_with_no_data": "private",
    "test_alpha_vector": "private",
    "test_check_alpha": "private",
    "test_NB_partial_fit_no_first_classes": "`classes` is optional",
    "test_discretenb_provide_prior": "A failed `fit` or `partial_fit` leaves the model as it was",
    "test_categoricalnb": "Categories are values",
    "test_lda_dtype_match": "Everything is computed in float64",
    "test_lda_predict": "`solver` changes no answer",
    "test_lda_transform": "`solver` changes no answer",
    "test_qda": "`solver` changes no answer",
    "test_lda_ledoitwolf": "`covariance_estimator` is refused",
    "test_lda_shrinkage": "`covariance_estimator` is refused",
    "test_qda_covariance_estimator": "`covariance_estimator` is refused",
    "test_qda_ledoitwolf": "`covariance_estimator` is refused",
    "test_lda_priors": "Priors that do not sum to 1 are an error",
    "test_lda_store_covariance": "`covariance_` is always there",
    "test_qda_store_covariance": "`covariance_` is always there",
    "test_qda_regularization": "A singular class borrows covariance",
    "test_raises_value_error_on_one_sample_per_class": "One row a class is enough",
    "test_raises_value_error_on_same_number_of_classes_and_samples": "One row a class is enough",
}

SWAP = """
import sys, pytest, priorly, sklearn.discriminant_analysis, sklearn.naive_bayes
for module in sklearn.naive_bayes, sklearn.discriminant_analysis:
    for name in dir(priorly):
        if hasattr(module, name):
            setattr(module, name, getattr(priorly, name))
tests = ["sklearn.tests.test_naive_bayes", "sklearn.tests.test_discriminant_analysis"]
pytest.main(["--pyargs", *tests, "-q", "-rfE", "--tb=line", "-p", "no:cacheprovider", "-k", "not array_api"])
"""


def test_the_tests_of_scikit_learn_fail_only_on_listed_differences(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    output = subprocess.run([sys.executable, "-c", SWAP], cwd=tmp_path, env=environment, capture_output=True, text=True)
    failed = set(re.findall(r"^(?:FAILED|ERROR) \S*::(\w+)", output.stdout, re.MULTILINE))
    assert failed <= set(DIFFERENCES), output.stdout
    assert int(re.search(r"(\d+) passed", output.stdout)[1]) > 60
    listed = (Path(__file__).parent.parent / "docs/scikit-learn.md").read_text()
    assert [reason for reason in DIFFERENCES.values() if reason != "private" and reason not in listed] == []
