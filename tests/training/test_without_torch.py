import sys

import pytest

RUN = "import runpy, sys; sys.modules['torch'] = None; runpy.run_module(sys.argv[1])"


@pytest.mark.parametrize("module", ["champion", "win_model", "margin_model"])
def test_the_error_names_the_extra(workdir, module):
    with workdir.start("-c", RUN, f"gops.training.{module}", command=[sys.executable]) as process:
        _, errors = process.communicate()
    assert process.returncode == 1
    assert 'needs PyTorch: run `pip install -e ".[train]"`' in errors.splitlines()[-1]
