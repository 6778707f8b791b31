"""The report: what it holds, and how it behaves in a browser."""

import os
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from commands import run

import priorly as pr
from priorly.tables.examples import made_up_loans

NAMES = "<script>", "$x$", "[bold]", "</script><b>{{ 1 }}"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None and "PRIORLY_TEST_EVERYTHING" not in os.environ:
        pytest.skip("no Chromium: install Debian's chromium package, as .ci/run does")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, path, **options):
    """A page that must raise no error and ask for nothing but itself."""
    page, events = browser.new_page(**options), []
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda own: events.append(own))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert events == [path.as_uri()]


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    frame, path = pd.DataFrame(made_up_loans(500)), tmp_path_factory.mktemp("report") / "loans.html"
    return frame, path, pr.report(frame, "status", path, model="qda", cv=3, threshold={"repaid": 0.8})


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Three classes, names that look like markup, and levels that few rows have."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("report")
    y = random.integers(0, 3, 300)
    frame = pd.DataFrame(
        {NAMES[0]: np.array(NAMES)[(y + random.binomial(1, 0.4, 300)) % 4], NAMES[1]: random.normal(y)}
    )
    frame[NAMES[2]], frame["long " * 30 + "x" * 60] = np.array(NAMES[1:])[y], random.normal(y, 3)
    frame.loc[:3, NAMES[0]], frame.loc[4, NAMES[1]] = "Rarely seen", 1.23456789
    frame.to_csv(folder / "rows.csv", index=False)
    done = run("report", folder / "rows.csv", "--target", NAMES[2], "--cv", 3, "-o", folder / "report.html")
    assert done.code == 0
    return folder / "report.html", done


def shown(page):
    return {own.get_attribute("data-shows"): own.inner_text() for own in page.locator("[data-shows]").all()}


def test_the_slider_gives_pythons_numbers(browser, loans):
    frame, path, _ = loans
    held_out = pr.cross_predict(pr.QuadraticDiscriminantAnalysis(), frame, "status", cv=3)
    with opened(browser, path) as page:
        assert (shown(page)["label"], shown(page)["cutoff"]) == ("repaid", "0.8")
        for k, label in enumerate(["default", "repaid"]):
            page.select_option("#class", label)
            for stop in 4, 49, 79:
                page.fill("#threshold", str(stop))
                page.press("#threshold", "ArrowRight")
                accepted, actual = held_out[:, k] >= (stop + 2) / 100, frame.status == label
                cells = accepted & actual, ~accepted & actual, accepted & ~actual, ~accepted & ~actual
                expected = dict(
                    zip(["hits", "missed", "alarms", "passed"], (str(own.sum()) for own in cells), strict=True)
                )
                expected |= {"promised": f"{1 - held_out[accepted, k].mean():.1%}", "cutoff": str((stop + 2) / 100)}
                assert (expected | {"delivered": f"{1 - actual[accepted].mean():.1%}"}).items() <= shown(page).items()


@pytest.mark.parametrize("width", [360, 1280])
def test_it_fits_the_screen(browser, loans, awkward, width):
    for path in loans[1], awkward[0]:
        with opened(browser, path, viewport={"width": width, "height": 800}) as page:
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert min(own.bounding_box()["width"] for own in page.locator("svg").all()) > 300
            assert page.locator(".answer").bounding_box()["y"] < 200


def test_it_reads_without_scripts_and_in_print(browser, loans):
    with opened(browser, loans[1], java_script_enabled=False) as page:
        assert shown(page)["hits"] == f"{loans[2].evaluation.confusion[1, 1]:.0f}"
        assert page.locator("#controls").is_hidden()
    with opened(browser, loans[1]) as page:
        page.emulate_media(media="print")
        assert page.locator("#controls").is_hidden()
        assert page.locator(".matrix").is_visible()


def test_names_show_as_typed(browser, awkward):
    path, done = awkward
    with opened(browser, path) as page:
        assert page.title() == "Predicting [bold]"
        assert set(page.locator("option").all_inner_texts()) == set(NAMES[1:])
        assert set(NAMES[:3]) <= set(page.locator("svg text").all_text_contents())
        assert page.locator("script").count() == 2
        page.select_option("#class", NAMES[3])
        assert shown(page)["other"] == f"not {NAMES[3]}"
    assert "'<script>'" in done.out


def test_it_holds_no_rows_or_rare_levels(awkward):
    text = awkward[0].read_text()
    assert "(1 other level)" in text
    assert "Rarely seen" not in text
    assert "1.23456789" not in text


def test_it_opens_with_the_answer(loans):
    _, path, report = loans
    opening = path.read_text().partition("<h2>")[0]
    assert "QuadraticDiscriminantAnalysis" in opening
    assert f"right {report.comparison['qda'].accuracy:.1%} of the time" in opening
    assert report.diagnosis.importance.columns[0].name in opening
    assert "What to distrust" in opening


def test_it_warns_of_a_leak_and_leaves_the_groups_out(tmp_path):
    frame = pd.DataFrame(made_up_loans(200))[["age", "status"]].assign(branch=np.arange(200) % 7)
    frame["sued"] = frame.status == "default"
    report = pr.report(frame, "status", tmp_path / "r.html", model=pr.NaiveBayes(alpha=3), groups="branch", cv=2)
    assert "'sued'" in report.summary.doubts[0]
    assert {own.name for own in report.diagnosis.importance.columns} == {"age", "sued"}


def test_it_does_not_grow_with_the_table(tmp_path):
    sizes = []
    for n in 1500, 15_000:
        rows = made_up_loans(n)
        pr.report(
            {name: rows[name] for name in ("age", "home")}, rows["status"], tmp_path / "r.html", model="lda", cv=2
        )
        sizes.append((tmp_path / "r.html").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0] < 300_000


def test_mistakes_are_named_before_any_work(tmp_path):
    pd.DataFrame(made_up_loans(50)).to_csv(data := tmp_path / "loans.csv", index=False)
    for options, message in (["-o", data], "also an input"), (["--model", "ldaa"], "Did you mean 'lda'"):
        code, _, err = run("report", data, "--target", "status", *options)
        assert (code, message in err) == (2, True)
    with pytest.raises(ValueError, match="also an input"):
        pr.report(data, "status", data)
    with pytest.raises(ValueError, match="multinomial model cannot run"):
        pr.report(data, "status", tmp_path / "r.html", model="multinomial", cv=2)


def test_the_demo_ends_with_a_report_and_replaces_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "priorly-demo.html").write_text("mine")
    code, out, _ = run("demo")
    assert (code, "priorly-demo-2.html" in out) == (0, True)
    assert "Made-up loans" in (tmp_path / "priorly-demo-2.html").read_text()
    assert (tmp_path / "priorly-demo.html").read_text() == "mine"
