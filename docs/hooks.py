"""MkDocs hook: puts each command's own help into the command reference."""

from typer.testing import CliRunner

from priorly.cli.app import COMMANDS, build_app

MARK = "<!-- help of every command -->"


def section(name):
    text = CliRunner().invoke(build_app(), [name, "--help"], prog_name="priorly", terminal_width=100).output
    return f"## {name}\n\n```text\n{text}```\n"


def on_page_markdown(markdown, **_):
    if MARK not in markdown:
        return markdown
    return markdown.replace(MARK, "\n".join(section(command.__name__) for command in COMMANDS))
