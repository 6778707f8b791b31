"""The options that choose a model and set its parameters."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from priorly.cli.options import Prior, Repeated, pairs, priors
from priorly.runtime.notes import unknown

if TYPE_CHECKING:
    from priorly.models.recipe import Recipe

MODELS = (
    "auto (the default), naive, gaussian, multinomial, bernoulli, complement, categorical, lda, qda, rda, joint or "
    "radius"
)
NUMBERS_OR_WORDS = "alpha", "var_smoothing", "binarize", "min_categories", "shrinkage", "pooling", "radius"

Word = str | None
Switch = bool | None


@dataclass(frozen=True)
class Settings:
    """Each field but `model`, `prior` and `family` is the estimator's parameter of that name. None is its default."""

    model: Annotated[Word, Option(metavar="NAME", help=f"One of {MODELS}.")] = None
    prior: Prior = None
    dependence: Annotated[Switch, Option(help="auto: also use groups of columns, or one term a column.")] = None
    alpha: Annotated[Word, Option(metavar="A", help="Added to every count. 0 gives a textbook's numbers.")] = None
    unbiased: Annotated[Switch, Option("--unbiased", help="Divide variances as R, SAS and SPSS do.")] = None
    family: Annotated[
        Repeated, Option(metavar="COL=FAMILY", help="naive: gaussian, categorical, poisson, binned, kernel or text.")
    ] = None
    max_correlation: Annotated[
        float | None, Option(metavar="R", help="naive: of two columns more correlated than this, keep one.")
    ] = None
    bins: Annotated[int | None, Option(metavar="N", help="naive, joint: the most bins for a number.")] = None
    var_smoothing: Annotated[Word, Option(metavar="X", help="gaussian: a share of the largest variance to add.")] = None
    fit_prior: Annotated[Switch, Option(help="Count models: learn the prior, or make classes equally likely.")] = None
    force_alpha: Annotated[Switch, Option(help="Count models: keep an alpha below 1e-10.")] = None
    binarize: Annotated[Word, Option(metavar="X|none", help="bernoulli: a value above this counts as 1.")] = None
    norm: Annotated[Switch, Option("--norm", help="complement: scale each class's weights to sum to 1.")] = None
    min_categories: Annotated[Word, Option(metavar="N", help="categorical: the least number of levels.")] = None
    shrinkage: Annotated[Word, Option(metavar="X|auto", help="lda, qda, rda: from 0 to 1.")] = None
    pooling: Annotated[Word, Option(metavar="X|auto", help="rda: from quadratic (0) to linear (1).")] = None
    reg_param: Annotated[float | None, Option(metavar="X", help="qda: shrink towards the identity matrix.")] = None
    n_components: Annotated[int | None, Option(metavar="N", help="lda: how many directions to keep.")] = None
    solver: Annotated[Word, Option(metavar="NAME", help="lda, qda: changes no answer.")] = None
    tol: Annotated[float | None, Option(metavar="X", help="lda, qda: changes no answer.")] = None
    store_covariance: Annotated[Switch, Option("--store-covariance", help="lda, qda: changes no answer.")] = None
    radius: Annotated[Word, Option(metavar="R|auto", help="radius: how far to look.")] = None
    metric: Annotated[
        Word, Option(metavar="NAME", help="radius: standardized, euclidean, manhattan or mahalanobis.")
    ] = None
    kernel: Annotated[Word, Option(metavar="NAME", help="radius: uniform, triangular or epanechnikov.")] = None

    def recipe(self, seed: int | None = None) -> "Recipe":
        from priorly.models.catalogue import DEFAULT, RECIPES

        name = (self.model or DEFAULT).lower()
        if name not in RECIPES:
            raise unknown("model", self.model, RECIPES)
        takes, parameters = RECIPES[name].parameter_names(), self._parameters()
        if "class_prior" in takes and "priors" in parameters:
            parameters["class_prior"] = parameters.pop("priors")
        if "random_state" in takes and seed is not None:
            parameters["random_state"] = seed
        if parameter := next((own for own in parameters if own not in takes), None):
            option = "--family" if parameter == "families" else f"--{parameter.replace('_', '-')}"
            others = " or ".join(own for own, recipe in RECIPES.items() if parameter in recipe.parameter_names())
            raise ValueError(f"The {name} model has no {option}. Use it with --model {others}.")
        return RECIPES[name].of(parameters)

    def _parameters(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None and name != "model"}
        given |= {name: _typed(given[name]) for name in NUMBERS_OR_WORDS if name in given}
        if given.pop("prior", None):
            given["priors"] = priors(self.prior)
        if families := given.pop("family", None):
            is_for_all = len(families) == 1 and "=" not in families[0]
            given["families"] = families[0] if is_for_all else pairs("--family", "COL=FAMILY", families)
        return given


def _typed(text: str) -> Any:
    """A number, a list of them, None, or else the word itself, for the recipe to judge."""
    try:
        values = [int(part) if part.isdigit() else float(part) for part in text.split(",")]
    except ValueError:
        return None if text.lower() == "none" else text
    return values if len(values) > 1 else values[0]
