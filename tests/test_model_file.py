"""The model file: plain data, written whole or not at all, and opened with a message whatever state it is in."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import CASES
from numpy.testing import assert_allclose

import priorly as pr
from priorly.models import file

SAVED = Path(__file__).with_name("saved")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, case in CASES.items():
        case.make().fit(*case.data(0, n=30)).save(folder / name)
    return folder


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def with_document(source, target, **changes):
    def change(name, data):
        return json.dumps(json.loads(data) | changes) if name == "model.json" else data

    return rewritten(source, target, change)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.priorly")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_files_of_every_format_version_open_and_score_as_they_did(path):
    known = json.loads(path.with_name("answers.json").read_text())[path.stem]
    assert_allclose(pr.load(path).predict_proba(known["rows"]), known["posterior"], atol=1e-9)


def test_the_current_format_version_has_files_here():
    assert list((SAVED / f"v{file.VERSION}").glob("*.priorly"))


def test_a_newer_version_and_another_kind_of_file_say_so(saved, tmp_path):
    with pytest.raises(ValueError, match="newer Priorly"):
        pr.load(with_document(saved / "naive", tmp_path / "newer", version=file.VERSION + 1))
    for data in b"", b"a,b\n1,2\n", pickle.dumps(pr.GaussianNB()):
        (tmp_path / "other").write_bytes(data)
        with pytest.raises(ValueError, match="not a Priorly model"):
            pr.load(tmp_path / "other")


def test_a_pickle_inside_is_never_opened(saved, tmp_path):
    objects = io.BytesIO()
    np.save(objects, np.array([print], object))
    path = rewritten(
        saved / "naive", tmp_path / "m", lambda name, data: objects.getvalue() if name == "0.npy" else data
    )
    with pytest.raises(ValueError, match="damaged"):
        pr.load(path)


def test_a_file_past_the_unpacked_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(file, "MOST_BYTES", 100)
    with pytest.raises(ValueError, match="past the limit"):
        pr.load(saved / "naive")


@settings(max_examples=150)
@given(name=st.sampled_from(list(CASES)), place=st.floats(0, 0.999), byte=st.none() | st.integers(0, 255))
def test_a_cut_or_changed_file_gives_a_message_or_the_same_model(saved, name, place, byte):
    data = (saved / name).read_bytes()
    at = int(place * len(data))
    (saved / "damaged").write_bytes(data[:at] if byte is None else data[:at] + bytes([byte]) + data[at + 1 :])
    X = CASES[name].data(1, n=5)[0]
    try:
        model = pr.load(saved / "damaged")
    except ValueError as error:
        assert "damaged" in str(error)  # the file's name, whatever the message
    else:
        assert_allclose(model.predict_proba(X), pr.load(saved / name).predict_proba(X))


@settings(max_examples=150)
@given(name=st.sampled_from(list(CASES)), member=st.integers(0, 8), fault=st.sampled_from(["cut", "far", "nan"]))
def test_arrays_that_do_not_fit_never_reach_a_kernel(saved, name, member, fault):
    def change(own, data):
        if own != f"{member}.npy":
            return data
        array, out = np.load(io.BytesIO(data)), io.BytesIO()
        faults = {"cut": lambda: array[..., 1:], "far": lambda: array + np.int32(10**9), "nan": lambda: array * np.nan}
        np.save(out, faults[fault]())
        return out.getvalue()

    try:
        model = pr.load(rewritten(saved / name, saved / "edited", change))
    except ValueError as error:
        assert "damaged" in str(error)
    else:
        assert_allclose(model.predict_proba(CASES[name].data(1, n=5)[0]).sum(axis=1), 1)


def test_a_failed_save_leaves_the_file_as_it_was(saved, tmp_path, monkeypatch):
    def disk_full(*_, **__):
        raise OSError(28, "No space left on device")

    model, path = pr.load(saved / "lda"), tmp_path / "model"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(np.lib.format, "write_array", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.save(path)
    assert [own.read_bytes() for own in tmp_path.iterdir()] == [b"earlier"]
