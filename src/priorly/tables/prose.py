"""Telling free text from the words of a category."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

FEWEST_WORDS = 5  # on average; a person's full name with a title has about four
MOST_ANSWERS = 1_000  # no form offers more sentences than this to choose from
SAMPLE_SIZE = 4096

# Scripts without spaces are cut at the usual length of their words.
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}"
WORD = rf"[{_CJK}]{{1,2}}|\p{{Thai}}{{1,5}}|[\p{{L}}--[{_CJK}\p{{Thai}}]][^\s{_CJK}\p{{Thai}}]*"


def is_free_text(strings: "pl.Series", sizes: tuple[int, int] | None = None) -> bool:
    """Whether a column holds sentences that seldom repeat. A survey's few long answers are categories.

    The order of the rows has no say. A caller that cannot hold the column passes a sample of its distinct values,
    with `sizes`: how many cells of the column are filled, and with how many different values.
    """
    import polars as pl

    # Sizes are exact up to SAMPLE_SIZE values, and beyond that they no longer matter.
    tally = strings.alias("text").value_counts().bottom_k(SAMPLE_SIZE, by=pl.col("text").hash())
    tally = tally.with_columns(pl.col("text").str.strip_chars()).filter(pl.col("text") != "")
    texts = tally["text"].str.to_lowercase().unique()
    filled, values = sizes or (int(tally["count"].sum()), len(texts))
    if not (values == filled >= 5 or values > min(max(20, 0.3 * filled), MOST_ANSWERS)):
        return False
    return texts.str.count_matches(WORD).sum() >= FEWEST_WORDS * len(texts)
