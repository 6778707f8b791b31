"""Free text: tokens in any script, the `text` family against a peer, vocabularies, and a spam filter."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from commands import run
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import priorly as pr
from priorly.likelihoods.auto.phrases import PAIRS, RUNS, find_phrases
from priorly.summaries import words
from priorly.tables.tokens import Tokens


def tokens_of(*texts):
    return Tokens.of(pl.Series(texts, dtype=pl.String))


def spelled(text):
    tokens = tokens_of(text)
    return tokens.spelled(np.arange(len(tokens.keys)))


def messages(n, seed=0):
    """Made up. Spam is likelier to have words of its own."""
    random = np.random.default_rng(seed)
    labels, common = random.choice(["ham", "spam"], n, p=[0.7, 0.3]), [f"word{at}" for at in range(300)]
    own = {"ham": ["lunch", "mum", "later", "free"], "spam": ["prize", "claim", "winner", "free"]}
    texts = [" ".join([*random.choice(common, 7), *random.choice(own[k], random.integers(4))]) for k in labels]
    return pd.DataFrame({"message": texts}), labels


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WIN £100, now!", ["win", "£", "100", ",", "now", "!"]),
        ("किताब पढ़ो", ["किताब", "पढ़ो"]),
        ("我爱猫", ["我", "我爱", "爱", "爱猫", "猫"]),
        ("cafe\u0301 ＣＡＦÉ", ["café", "café"]),
        ("ok👍\tgo\x00on", ["ok", "👍", "go", "on"]),
        ("x" * 100, ["x" * 60]),
        (" ", []),
        (None, []),
    ],
)
def test_tokens(text, expected):
    assert spelled(text) == expected


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=12), min_size=1, max_size=4))
def test_a_row_has_the_same_phrases_beside_any_others(texts):
    together, alone = tokens_of(*texts), [tokens_of(text) for text in texts]
    assert together.lengths.tolist() == [len(own.keys) for own in alone]
    for kind in range(3):
        assert find_phrases(together, kind)[0].tolist() == [key for own in alone for key in find_phrases(own, kind)[0]]


def test_pairs_have_an_order_and_runs_are_shared_between_words():
    forth, back, again = find_phrases(tokens_of("a b", "b a", "A  b"), PAIRS)[0]
    assert forth == again != back
    assert len({*find_phrases(tokens_of("winner"), RUNS)[0]} & {*find_phrases(tokens_of("winning"), RUNS)[0]}) == 2


def test_the_text_family_is_multinomial_naive_bayes():
    (X, y), query = messages(500), messages(100, 1)[0] + " unseen"
    weights = np.random.default_rng(0).random(500)
    peer = make_pipeline(CountVectorizer(), MultinomialNB(alpha=0.3))
    peer.fit(X["message"], y, multinomialnb__sample_weight=weights)
    ours = pr.NaiveBayes(alpha=0.3).fit(X, y, weights).predict_proba(query)
    np.testing.assert_allclose(ours, peer.predict_proba(query["message"]), atol=1e-10)


def test_the_vocabulary_grows_and_merges_and_has_a_bound(monkeypatch):
    X, y = messages(400)
    X.loc[200:, "message"] += " late"
    whole, first, second = (pr.NaiveBayes().fit(X[rows], y[rows]) for rows in (slice(400), slice(200), slice(200, 400)))
    np.testing.assert_allclose(first.merge(second).predict_proba(X), whole.predict_proba(X))
    np.testing.assert_allclose(first.partial_fit(X[200:], y[200:]).predict_proba(X), whole.predict_proba(X))
    monkeypatch.setattr(words, "MOST_WORDS", 4)
    kept = {row[0] for row in pr.NaiveBayes().fit(X, y).tables()["message"].rows}
    assert kept == set(X["message"].str.split().explode().value_counts().index[:4])


@pytest.mark.parametrize("estimator", [pr.NaiveBayes, pr.AutoBayes])
def test_words_are_named_and_scoring_changes_nothing(estimator, tmp_path):
    model = estimator().fit(*messages(1000))
    model.save(tmp_path / "before")
    explanation = model.explain("Claim your PRIZE, word1 新")
    assert explanation.prediction == "spam"
    assert "'prize'" in explanation.terms[0].remark
    leaders = {row[0]: row[1] for row in model.tables()["message"].rows[:6]}
    assert leaders == dict.fromkeys(["lunch", "mum", "later"], "ham") | dict.fromkeys(
        ["prize", "claim", "winner"], "spam"
    )
    assert model.predict_proba({"message": ["", None, "zzzz"]}) == pytest.approx(np.tile(model.class_prior_, (3, 1)))
    model.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_auto_reads_word_order_and_is_no_surer_of_a_repeated_text():
    random = np.random.default_rng(0)
    X, y = messages(1500)[0], random.integers(2, size=1500)
    is_news = y ^ (random.random(1500) < 0.1)
    X["message"] += np.where(is_news, " man bites dog", " dog bites man")
    model = pr.AutoBayes().fit(X[:1000], y[:1000])
    assert log_loss(y[1000:], model.predict_proba(X[1000:])) < log_loss(y[1000:], 0.1 + 0.8 * is_news[1000:]) + 0.05
    assert np.abs(model.predict_proba(X + (" . " + X) * 5) - model.predict_proba(X)).mean() < 0.05


def test_short_texts_can_be_named():
    X, y = messages(1500)
    X["message"] = X["message"].str.split().str[-3:].str.join(" ")
    with pytest.warns(pr.Note) as notes:
        pr.AutoBayes().fit(X, y)
    assert any("--text" in str(note.message) for note in notes)
    assert pr.AutoBayes(text="message").fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.8
    with pytest.raises(ValueError, match="Did you mean 'message'"):
        pr.AutoBayes(text=["mesage"]).fit(X, y)


def test_the_command_line_is_a_spam_filter(tmp_path):
    X, y = messages(600)
    X.assign(label=y).to_csv(tmp_path / "messages.csv", index=False)
    run("fit", tmp_path / "messages.csv", "--target", "label", "-o", tmp_path / "filter")
    assert "Prediction: spam" in run("explain", tmp_path / "filter", "message=claim a prize, winner").out
    assert "winner" in run("show", tmp_path / "filter").out


def test_a_rare_class_is_led_by_its_own_words_and_not_by_words_seen_once():
    texts = [f"see you at the shop today once{at}" for at in range(2000)] + [
        f"claim the prize now {at}" for at in "abcd"
    ]
    texts[:40] = ["claim the prize now or later"] * 40
    model = pr.NaiveBayes({"message": "text"}).fit({"message": texts}, ["ham"] * 2000 + ["spam"] * 4)
    rows = model.tables()["message"].rows
    for_spam = [word for word, label, *_ in rows if label == "spam"]
    assert set(for_spam[:3]) == {"claim", "prize", "now"}
    assert set(for_spam[3:]) == {"a", "b", "c", "d", "the"}
    assert min(row[2] for row in rows) >= 1


def test_the_odds_of_a_common_word_are_the_ratio_of_its_rates():
    model = pr.NaiveBayes({"message": "text"}).fit({"message": ["x y y y", "x x x y"]}, ["ham", "spam"], [1e8, 1e6])
    rows = model.tables()["message"].rows
    assert [row[:3] for row in rows] == [["y", "ham", pytest.approx(3, 1e-4)], ["x", "spam", pytest.approx(3, 1e-4)]]
