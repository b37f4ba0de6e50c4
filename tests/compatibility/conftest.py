import json
import os
import shutil

import pytest

from tests.compatibility.commands import FOLDER
from tests.conftest import TESTS

SAMPLES = TESTS / "samples" / "9e9e9b1"


def recorded(name):
    return json.loads((SAMPLES / "expected" / f"{name}.json").read_text())


@pytest.fixture
def samples(workdir, monkeypatch):
    return copy_samples(SAMPLES.name, workdir, monkeypatch)


def copy_samples(release, workdir, monkeypatch):
    """Fill a working directory with a copy of the release's samples, its GOPS_HOME among them."""
    if os.name != "posix":
        pytest.skip("the samples seat a shell script")
    shutil.copytree(SAMPLES.with_name(release), workdir.folder, dirs_exist_ok=True)
    monkeypatch.setenv("GOPS_HOME", str(workdir / "home"))
    for save in workdir.folder.glob("saves/*"):
        save.write_text(save.read_text().replace(FOLDER, str(workdir.folder.resolve())))
    return workdir
