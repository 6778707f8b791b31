"""Each page's examples run in order, in an empty folder that holds a copy of examples/."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from commands import run

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```output\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text())]


def output_of(script):
    commands = [line for line in script.replace("\\\n", " ").splitlines() if line.startswith("priorly ")]
    runs = [run(*shlex.split(command, comments=True)[1:]) for command in commands]
    assert [own.err for own in runs if own.code] == []
    return "".join(own.out for own in runs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    namespace = {"__name__": "__main__"}
    for language, code, shown in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        printed = capsys.readouterr().out if language == "python" else output_of(code)
        assert " ".join(shown.split()) in " ".join(printed.split())
