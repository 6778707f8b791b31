"""Which of the catalogue's models suit a table."""

import numpy as np

from priorly.engines.local import schema_of
from priorly.likelihoods.design import Design
from priorly.models.catalogue import RECIPES
from priorly.models.classic import BernoulliRecipe, CategoricalRecipe, GaussianRecipe, Smoothed
from priorly.models.counting import JointRecipe, RadiusRecipe
from priorly.models.discriminants import DiscriminantRecipe, LinearRecipe
from priorly.models.recipe import Recipe
from priorly.runtime.threads import spans
from priorly.tables.schema import TEXT, Schema
from priorly.tables.source import Examples, Kinds
from priorly.tables.table import BLOCK_CELLS, Sparse, Table

MOST_COVARIANCE_STEPS = 2000**3  # to factorise the covariances of one fold
MOST_DISTANCE_STEPS = 20_000**2 * 10  # rows x rows x columns
MOST_MATCHED_COLUMNS = 500
MOST_CODES = 20


def field(examples: Examples, n_jobs: int | None) -> tuple[list[type[Recipe]], dict[str, str]]:
    """The models to run, and why each that could run only slowly does not. Those for other tables are in neither."""
    table, schema = examples.table, schema_of(examples, Kinds(takes_text=True), None, n_jobs)
    columns = np.flatnonzero(schema.kinds != TEXT)
    width, largest = len(Design.of(schema, columns).slots), _largest_count(table, schema)
    suited, slow = [], {}
    for name, recipe in RECIPES.items():
        if issubclass(recipe, Smoothed | GaussianRecipe) and not _suits_counts(recipe, table, largest):
            continue
        if work := _long_work(recipe, examples, len(columns), width):
            slow[name] = f"{work} would take long; name the model to run it all the same."
        else:
            suited.append(recipe)
    return suited, slow


def _long_work(recipe: type[Recipe], examples: Examples, n_columns: int, width: int) -> str:
    n_rows, n_covariances = examples.table.n_rows, 1 if recipe is LinearRecipe else len(examples.labels.classes)
    if issubclass(recipe, DiscriminantRecipe) and width**3 * n_covariances > MOST_COVARIANCE_STEPS:
        return f"Covariances of {width:,} variables"
    if recipe in (JointRecipe, RadiusRecipe) and n_columns > MOST_MATCHED_COLUMNS:
        return f"Matching rows on {n_columns:,} columns"
    if recipe is RadiusRecipe and n_rows**2 * n_columns > MOST_DISTANCE_STEPS:
        return f"Distances between {n_rows:,} rows"
    return ""


def _suits_counts(recipe: type[Recipe], table: Table, largest: float | None) -> bool:
    if largest is None or recipe is GaussianRecipe:  # on numbers, naive is the same model
        return False
    if recipe is BernoulliRecipe:
        return True
    if recipe is CategoricalRecipe:
        return 1 < largest <= MOST_CODES and not isinstance(table, Sparse)
    return table.n_columns > 1


def _largest_count(table: Table, schema: Schema) -> float | None:
    """None unless every cell could be a count: a whole number, or any number in a sparse table, and not negative."""
    if isinstance(table, Sparse):
        cells = table.cells.data
        return None if (cells < 0).any() else float(np.fmax.reduce(cells, initial=0))
    if schema.levels or schema.texts:
        return None
    largest = 0.0
    for rows in spans(table.n_rows, BLOCK_CELLS // table.n_columns):
        cells = table.numbers(np.arange(table.n_columns), rows)
        if ((cells < 0) | (cells > np.floor(cells))).any():
            return None
        largest = max(largest, np.fmax.reduce(cells, None, initial=0))
    return float(largest)
