"""The reference pages list what the program accepts, and no page names a flag that it lacks."""

import dataclasses
import inspect
import re

import pytest
import typer

import gops
from gops.cli.app import _app_for
from gops.config import schema
from gops.entrants.references import BUILT_INS
from gops.hosting.limits import Limits
from tests.docs.pages import DOCS, code_blocks, code_spans, each_page, prose, section

REFERENCE = DOCS / "reference"
FLAGS = {
    name: {flag for param in command.params for flag in param.opts if flag.startswith("--")}
    for name, command in typer.main.get_command(_app_for("")).commands.items()
}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def first_column(text):
    """Return the code in the first cell of each row."""
    return [span for cell in re.findall(r"(?m)^\| (.*?) \|", text) for span in code_spans(cell)]


@pytest.mark.parametrize("command", sorted(FLAGS.keys() - {"help"}))
def test_each_commands_flags_are_listed(command):
    text = section(REFERENCE / "commands.md", f"gops {command}")
    assert flags_in(" ".join(first_column(text))) == FLAGS[command]


@pytest.mark.parametrize(
    ("heading", "keys"),
    [
        ("Keys", schema.keys_of(schema.FileKeys)),
        ("Entries", schema.keys_of(schema.EntryKeys) + schema.keys_of(schema.ExportKeys)),
        ("Limits", Limits._fields),
    ],
)
def test_each_yaml_key_is_listed(heading, keys):
    assert set(first_column(section(REFERENCE / "tournament-file.md", heading))) == set(keys)


def test_each_rule_is_listed_as_a_yaml_key():
    text = section(REFERENCE / "tournament-file.md", "Keys")
    rules = {field.name: field.default for field in dataclasses.fields(gops.Rules)}
    assert ", ".join(f"`{key}: {default}`" for key, default in rules.items()) in text


def test_each_built_in_is_listed():
    names = {path.stem.replace("_", "-") for path in BUILT_INS.glob("[!_]*.py")}
    assert set(first_column(prose(REFERENCE / "built-in-bots.md"))) == names


def test_each_public_name_is_listed():
    overview = prose(REFERENCE / "python.md").split("\n## ")[0]
    rows = "".join(re.findall(r"(?m)^\|.*", overview))
    assert sorted(code_spans(rows)) == sorted(gops.__all__)


@pytest.mark.parametrize("name", [name for name in gops.__all__ if name.islower()])
def test_each_public_functions_arguments_are_listed(name):
    (listed,) = re.findall(rf"`{name}\(([^`.]*)\)`", prose(REFERENCE / "python.md"))
    arguments = {word.partition("=")[0] for word in listed.split(", ")} - {"*"}
    assert arguments == set(inspect.signature(getattr(gops, name)).parameters)


def test_each_attribute_of_a_view_is_listed():
    public = {name for name in dir(gops.make_view(1)) if not name.startswith("_")}
    assert set(first_column(section(REFERENCE / "bots.md", "The View"))) == public


@each_page
def test_the_commands_that_are_not_run_exist(page):
    shell = [block for language, block in code_blocks(page) if language == "sh"]
    for line in [*code_spans(prose(page)), *"".join(shell).splitlines()]:
        if found := re.match(r"gops (\w+)", line):
            assert flags_in(line) <= FLAGS[found[1]] | {"--help"}, line
        elif found := re.match(r"python -m (\S+)", line):
            path = DOCS.parent / found[1].replace(".", "/")
            assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), line
