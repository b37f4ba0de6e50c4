"""A fault's message names the sandbox only if the sandbox may have caused the fault."""

import shutil

import pytest

from gops import read_record
from tests.conftest import needs_sandbox

pytestmark = [
    needs_sandbox,
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("node"), reason="needs node"),
]


def fault_of(workdir, entry):
    workdir.tournament(f"sandbox: true\ngames: 1\nbots: [random, {entry}]", "--out", "out")
    return next(read_record("out")).faults[0].message


@pytest.mark.parametrize(
    "source", ['require("readlin");', "prizePermutatons();", "let cardNotFound = flase;"]
)
def test_a_typo_in_a_node_bot_is_not_blamed_on_the_sandbox(workdir, source):
    workdir.write("main.js", source)
    assert fault_of(workdir, "{command: node main.js}").endswith("exit status 1")


def test_a_hand_ins_missing_file_is_not_blamed_on_the_sandbox(workdir):
    workdir.write("class/Team Red/main.js", 'require("./helpr");')
    workdir.write("class/Team Red/bot.yaml", "command: node main.js")
    assert fault_of(workdir, "{hand-ins: class}").endswith("exit status 1")
