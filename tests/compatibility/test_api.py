"""The public API accepts what the release's accepted, and returns what it returned."""

import pytest

from tests.compatibility.calls import CALLS, plain, signatures
from tests.compatibility.conftest import recorded
from tests.compatibility.matching import assert_superset


def positional(parameters):
    return [each["name"] for each in parameters if each["kind"] != "KEYWORD_ONLY"]


def test_every_public_name_and_attribute_remains():
    assert set(recorded("signatures")) - set(signatures()) == set()


def test_every_signature_has_at_most_gained_optional_parameters():
    current = signatures()
    for name, old in recorded("signatures").items():
        if old is None:
            continue
        new = current[name]
        assert positional(new)[: len(positional(old))] == positional(old), name
        old_by_name = {each["name"]: each for each in old}
        new_by_name = {each["name"]: each for each in new}
        assert_superset(new_by_name, old_by_name, name)
        added = new_by_name.keys() - old_by_name.keys()
        assert all("default" in new_by_name[each] for each in added), name


@pytest.mark.parametrize("name", CALLS)
def test_a_seeded_call_returns_what_it_did(samples, name):
    if name == "pettingzoo":
        pytest.importorskip(name)
    assert_superset(plain(CALLS[name]()), recorded("calls")[name])
