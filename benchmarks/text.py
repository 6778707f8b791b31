"""NaiveBayes on raw strings against CountVectorizer and MultinomialNB, on 200,000 made-up messages."""

import numpy as np
import pandas as pd
from racing import best_time
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import priorly

MESSAGES, WORDS = 200_000, 50_000


def made_up_messages(seed=0):
    """Words follow Zipf's law, and spam swaps some of them. There are capitals, punctuation and a few symbols."""
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), size)) for size in random.integers(2, 9, WORDS)]
    words = np.array(
        [word + random.choice(["", ",", ".", "!", "£"], p=[0.85, 0.06, 0.05, 0.03, 0.01]) for word in words]
    )
    chances = 1 / np.arange(3, WORDS + 3)
    is_spam, lengths = random.random(MESSAGES) < 0.2, 3 + random.poisson(random.gamma(2, 7, MESSAGES))
    drawn = random.choice(WORDS, lengths.sum(), p=chances / chances.sum())
    drawn = np.where(np.repeat(is_spam, lengths) & (random.random(len(drawn)) < 0.3), (drawn + 500) % WORDS, drawn)
    messages = [" ".join(own).capitalize() for own in np.split(words[drawn], lengths.cumsum()[:-1])]
    return messages, np.where(is_spam, "spam", "ham")


def times(model, table, labels):
    return best_time(lambda: model.fit(table, labels))[0], best_time(lambda: model.predict_proba(table))[0]


def main():
    messages, labels = made_up_messages()
    peer = make_pipeline(CountVectorizer(), MultinomialNB())
    theirs = times(peer, messages, labels)
    print(f"{'scikit-learn':24} fit {theirs[0]:.3f} s        score {theirs[1]:.3f} s")
    for name, table in ("a list", {"message": messages}), ("pandas", pd.DataFrame({"message": messages})):
        ours = times(priorly.NaiveBayes(), table, labels)
        fit, score = (f"{own:.3f} s {other / own:4.1f}x" for own, other in zip(ours, theirs, strict=True))
        print(f"{'NaiveBayes, from ' + name:24} fit {fit}  score {score}")


if __name__ == "__main__":
    main()
