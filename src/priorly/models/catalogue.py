"""Every recipe, by the name that the command line and the model file use."""

from priorly.models.auto.recipe import Auto
from priorly.models.classic import (
    BernoulliRecipe,
    CategoricalRecipe,
    ComplementRecipe,
    GaussianRecipe,
    MultinomialRecipe,
)
from priorly.models.counting import JointRecipe, RadiusRecipe
from priorly.models.discriminants import LinearRecipe, QuadraticRecipe, RegularizedRecipe
from priorly.models.naive import Naive
from priorly.models.recipe import Recipe

RECIPES: dict[str, type[Recipe]] = {
    recipe.name: recipe
    for recipe in (
        Auto,
        Naive,
        GaussianRecipe,
        MultinomialRecipe,
        BernoulliRecipe,
        ComplementRecipe,
        CategoricalRecipe,
        LinearRecipe,
        QuadraticRecipe,
        RegularizedRecipe,
        JointRecipe,
        RadiusRecipe,
    )
}
DEFAULT = Auto.name
