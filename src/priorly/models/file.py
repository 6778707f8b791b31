"""The model file: a zip archive of one JSON document and the NumPy arrays that it names. Nothing in it can run."""

import json
import os
import zipfile
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from priorly.models.catalogue import RECIPES
from priorly.models.model import Model
from priorly.runtime.arrays import Array
from priorly.runtime.atomic import replacing
from priorly.runtime.memory import require_memory
from priorly.summaries.base import Summary
from priorly.summaries.sizes import Sizes
from priorly.summaries.tally import Tally
from priorly.tables.labels import as_classes
from priorly.tables.schema import Schema
from priorly.tables.table import Habits

FORMAT, VERSION = "priorly", 1
DOCUMENT = "model.json"
MOST_BYTES = 16 * 10**9  # unpacked
MOST_DOCUMENT_BYTES = 10**9
ARRAY_TYPES = "float64", "int64", "int32", "uint8", "bool"


def save(model: Model, path: str | os.PathLike[str]) -> None:
    tally, schema = model.tally, model.tally.schema
    arrays: list[Array] = []
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.recipe.name,
        "parameters": {name: _encoded(value, arrays) for name, value in model.recipe.parameters().items()},
        "target": model.target,
        "columns": list(schema.names) if schema.is_named else len(schema.names),
        "levels": list(schema.levels.items()),
        "texts": schema.texts,
        "dates": [name for name in schema.names if name in schema.habits.dates] if schema.is_named else [],
        "wordy": [name for name in schema.names if name in schema.habits.wordy] if schema.is_named else [],
        "classes": model.labels,
        "class_type": model.classes.dtype.str,
        "classes_are_declared": model.is_closed,
        "is_from_files": tally.is_from_files,
        "unlabelled_rows": tally.unlabelled,
        "sizes": _encoded(tally.sizes.sums, arrays),
        "summaries": {name: _encoded(summary, arrays) for name, summary in tally.summaries.items()},
    }
    text = json.dumps(document, allow_nan=False)
    _check_size(len(text), len(text) + sum(array.nbytes for array in arrays), "This model")
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text)  # no date, so that equal models give equal files
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), allow_pickle=False)


def _encoded(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, Summary):
        own = {field.name: _encoded(getattr(value, field.name), arrays) for field in fields(value)}  # type: ignore[arg-type]
        return {"summary": type(value).__name__, "fields": own}
    if isinstance(value, dict):  # JSON would turn its keys into strings
        return {"pairs": [[key, _encoded(item, arrays)] for key, item in value.items()]}
    return [_encoded(item, arrays) for item in value] if isinstance(value, list | tuple) else value


class Refused(ValueError):
    """The file is whole, but cannot be used."""


def load(path: str | os.PathLike[str], n_jobs: int | None = None) -> Model:
    name = os.fspath(path)
    with Path(path).open("rb") as stream:
        if DOCUMENT.encode() not in stream.read(64) and not _holds_document(stream):
            raise ValueError(f"{name} is not a Priorly model file. `priorly fit` or `model.save` makes one.")
        try:
            with zipfile.ZipFile(stream) as archive:
                return _read(archive, name, n_jobs)
        except Refused:
            raise
        except Exception as error:  # damage can surface as any error of zipfile, zlib, json or NumPy
            raise ValueError(f"{name} is damaged or incomplete. Copy it again, or fit the model again.") from error


def _holds_document(stream: Any) -> bool:
    try:
        with zipfile.ZipFile(stream) as archive:
            return DOCUMENT in archive.namelist()
    except (zipfile.BadZipFile, ValueError, OSError, NotImplementedError):
        return False


def _check_size(document: int, whole: int, what: str) -> None:
    for size, limit in (whole, MOST_BYTES), (document, MOST_DOCUMENT_BYTES):
        if size > limit:
            raise Refused(f"{what} takes {size / 1e9:,.1f} GB unpacked, past the limit of {limit / 1e9:g} GB.")


def _read(archive: zipfile.ZipFile, name: str, n_jobs: int | None) -> Model:
    size = sum(member.file_size for member in archive.infolist())
    _check_size(archive.getinfo(DOCUMENT).file_size, size, name)
    try:
        require_memory(2 * size, f"Opening {name}", "Use a larger machine.")
    except ValueError as error:
        raise Refused(*error.args) from None
    document = json.loads(archive.read(DOCUMENT))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise Refused(f"{name} is not a Priorly model file. `priorly fit` or `model.save` makes one.")
    if document["version"] > VERSION:
        raise Refused(
            f"{name} was saved by a newer Priorly (format version {document['version']}; this one reads up to "
            f"{VERSION}). Upgrade Priorly to open it."
        )
    recipe = RECIPES[document["model"]].of(
        {key: _decoded(item, archive) for key, item in document["parameters"].items()}
    )
    columns = document["columns"]
    names = range(columns) if isinstance(columns, int) else columns
    habits = Habits(frozenset(document["dates"]), frozenset(document["wordy"]))
    schema = Schema(names, dict(sorted(document["levels"])), tuple(document["texts"]), habits)
    class_type = np.dtype(document["class_type"])
    classes = as_classes(document["classes"], class_type).astype(class_type)
    summaries = {key: _decoded(summary, archive) for key, summary in document["summaries"].items()}
    sizes = Sizes(_decoded(document["sizes"], archive))
    tally = Tally(schema, classes, sizes, summaries, recipe.plan, int(document["unlabelled_rows"]))
    tally = replace(tally, is_from_files=bool(document["is_from_files"]))
    is_whole = (
        0 < len(names) <= size
        and classes.tolist() == document["classes"]
        and sizes.sums.shape == (3, len(classes))
        and np.isfinite(sizes.sums).all()
        and sizes.sums.min() >= 0 < sizes.weight.sum()
        and all(
            type(summaries[key]) is family.summary_type and summaries[key].fits(tally.layout(family.columns))
            for key, family in recipe.families_of(schema).items()
        )
    )
    if not is_whole:
        raise ValueError("Its parts do not fit together.")
    return Model(recipe, tally, document["target"], bool(document["classes_are_declared"]), n_jobs)


def _decoded(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decoded(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return {key: _decoded(item, archive) for key, item in value["pairs"]}
    if "summary" in value:
        own = {key: _decoded(item, archive) for key, item in value["fields"].items()}
        return Summary.kinds[value["summary"]](**own)
    with archive.open(f"{value['array']}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1) or array.dtype.name not in ARRAY_TYPES:  # reaching the end checks the checksum
            raise ValueError("An array is not as it was written.")
    return np.ascontiguousarray(array, array.dtype.newbyteorder("="))
