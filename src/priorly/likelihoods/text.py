"""Free text as a bag of words: each class has a die whose faces are the words seen in training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.base import Family, Likelihood, draw
from priorly.results import Grid, Shown, odds
from priorly.runtime.arrays import Array, Floats, Ints, log, ratio
from priorly.summaries.base import Layout
from priorly.summaries.tally import Tally
from priorly.summaries.words import MOST_WORDS, Vocabularies, Vocabulary, as_counts
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.hashing import KeyIndex
from priorly.tables.values import Name

CELLS_PER_TEXT = 32  # about what a message takes to work on, in numbers
MOST_TELLING = 6


@dataclass(frozen=True)
class BagOfWords(Family):
    name = "text"
    summary_type = Vocabularies
    takes_text = True

    alpha: float = 1.0

    def summarise(self, block: LabelledBlock) -> Vocabularies:
        by_class = block.labels, block.weights, block.n_classes
        return Vocabularies([Vocabulary.of(block.tokens(column), *by_class) for column in self.columns.tolist()])

    def row_size(self, layout: Layout) -> int:
        return CELLS_PER_TEXT * len(self.columns)

    def estimate(self, summary: Vocabularies, tally: Tally) -> "WordDice":
        return WordDice(self, summary, tally)


class WordDice(Likelihood):
    """(the word's count + alpha) / (all words + alpha x vocabulary) for each word. An unseen word is left out."""

    def __init__(self, family: BagOfWords, summary: Vocabularies, tally: Tally) -> None:
        super().__init__(family.columns, tally)
        self.vocabularies, self.alpha = summary.columns, family.alpha
        self.chances = [
            ratio(counts := own.counts + self.alpha, counts.sum(axis=1, keepdims=True), 1 / max(len(own.words), 1))
            for own in self.vocabularies
        ]
        self.tables = [np.vstack([np.zeros(len(self.classes)), log(own).T]).copy("C") for own in self.chances]
        self._indexes = [KeyIndex([(own.keys, np.arange(1, len(own.keys) + 1))]) for own in self.vocabularies]
        for name, own in zip(self.names(), self.vocabularies, strict=True):
            if len(own.words) == MOST_WORDS:
                self.notes.append(
                    f"Column {name!r} has too many different words, so the {MOST_WORDS:,} commonest are kept."
                )

    def codes(self, block: Block, term: int) -> tuple[Ints, Ints]:
        """Where each row's tokens start, and each token's row in the term's table: 0 for an unseen word."""
        tokens = block.tokens(int(self.columns[term]))
        return tokens.starts, self._indexes[term].codes(tokens.keys[:, None])[:, 0]

    def _add(self, block: Block, term: int, out: Floats) -> None:
        tokens, table = block.tokens(int(self.columns[term])), self.tables[term]
        as_counts(tokens, self.codes(block, term)[1], len(table)).add_product(table, out)

    def score(self, block: Block, out: Floats) -> None:
        for term in range(len(self.columns)):
            self._add(block, term, out)

    def split(self, block: Block) -> Floats:
        out = np.zeros((len(self.columns), block.size, len(self.classes)))
        for term, own in enumerate(out):
            self._add(block, term, own)
        return out.transpose(1, 0, 2)

    def remark(self, row: Block, term: int) -> str:
        codes, times = np.unique(self.codes(row, term)[1], return_counts=True)
        codes, times = codes[codes > 0], times[codes > 0]
        if not len(codes):
            return "it has no word seen in training, so it is left out"
        words = [self.vocabularies[term].words[code - 1] for code in codes]
        return telling_words(words, self.tables[term][codes] * times[:, None], self.classes)

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        for name, vocabulary in zip(self.names(), self.vocabularies, strict=True):
            yield name, words_by_contrast(name, vocabulary, self.classes)

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        columns = []
        for own, chances in zip(self.vocabularies, self.chances, strict=True):
            lengths = random.poisson(ratio(own.counts.sum(axis=1), own.rows)[labels])
            words = np.array(own.words, object)[draw(chances, np.repeat(labels, lengths), random)]
            columns.append(np.array([" ".join(text) for text in np.split(words, np.cumsum(lengths)[:-1])], object))
        return columns


def telling_words(words: Sequence[str], logs: Floats, classes: Sequence[object]) -> str:
    """Which of a text's words speak most for its likeliest class and for the next, given words x classes of logs."""
    logs, sides = np.maximum(logs, -1e9), []
    leaders = np.argsort(-logs.sum(axis=0), kind="stable")[:2]
    for own, rival in (leaders, leaders[::-1]) if len(leaders) == 2 else ():
        leads = logs[:, own] - logs[:, rival]
        strongest = [at for at in np.argsort(-leads, kind="stable")[:MOST_TELLING] if leads[at] > 0.01]
        if strongest:
            sides.append(f"for {classes[own]}, {', '.join(f'{words[at]!r} ({odds(leads[at])})' for at in strongest)}")
    return f"the telling words are, {'; and '.join(sides)}" if sides else ""


def words_by_contrast(name: Name, vocabulary: Vocabulary, classes: Sequence[object]) -> Grid:
    """Each word's odds of one class against the rest, ranked in standard errors so that rare words do not lead."""
    counts, totals = vocabulary.counts, vocabulary.counts.sum(axis=0)
    expected = np.outer(ratio(counts.sum(axis=1), totals.sum()), totals)
    # One is added to what is expected too. Added to the counts alone, it makes every rare word favour a rare class.
    own, others = counts + 1, totals - counts + 1
    leads = log(own / (expected + 1)) - log(others / (totals - expected + 1))
    favoured, each = leads.argmax(axis=0), np.arange(len(totals))
    contrast = (leads / np.sqrt(1 / own + 1 / others))[favoured, each]
    # The classes take turns, or the one with the most striking words would fill the top of the table.
    order = np.lexsort((-contrast, favoured))
    turn = each - np.searchsorted(favoured[order], favoured[order])
    rows = [
        [vocabulary.words[at], classes[k], Shown(np.exp(leads[k, at]), odds(leads[k, at])), *counts[:, at].tolist()]
        for at in order[np.argsort(turn, kind="stable")].tolist()
        for k in [favoured[at]]
    ]
    return Grid(f"The words of {name}, by contrast between classes", ["word", "speaks for", "odds", *classes], rows)
