"""Makes one list of the people in several exports, and leaves out those in `except`."""

import logging
from collections import Counter
from collections.abc import Sequence

from gops.entrants.specs import member_ids, plain_name
from gops.errors import InputError, did_you_mean
from gops.submissions.platforms import Submission

_warn = logging.getLogger("gops").warning


class ExceptError(InputError):
    """A value in `except` does not say whom to leave out."""


def unique_names(found: Sequence[Submission]) -> list[str]:
    counts = Counter(each.name for each in found)
    return [_long_name(each) if counts[each.name] > 1 else each.name for each in found]


def merged(earlier: Sequence[Submission], later: Sequence[Submission]) -> list[Submission]:
    """Replace each earlier submission whose authors have all handed in again."""
    matches = [_earlier_work(new, earlier) for new in later]
    result = []
    for old in earlier:
        newer = [new for new, found in zip(later, matches, strict=True) if old in found]
        if len(newer) > 1 and not (old.id and all(new.id for new in newer)):
            raise InputError(
                f"{_listed(newer)} in {newer[0].export} could each replace {_label(old)} "
                f"in {old.export}; remove or rename one of these hand-ins"
            )
        if not newer:
            result.append(old)
        elif newer[0].id and not _ids(old) <= set().union(*map(_ids, newer)):
            result.append(old)
            _warn(
                f"Only some members of {_label(old)} handed in again, as {_listed(newer)} in "
                f"{newer[0].export}. The group's earlier work is entered too."
            )
        else:
            by = "" if [old.name] == [new.name for new in newer] else f" by {_listed(newer)}"
            _warn(f"Replaced the work of {_label(old)}{by} from {newer[0].export}.")
    taken = {new.own_name for new in later}
    result = [e._replace(own_name=_long_name(e)) if e.own_name in taken else e for e in result]
    for new, found in zip(later, matches, strict=True):
        if not found:
            namesakes = [old for old in earlier if plain_name(old.name) == plain_name(new.name)]
            note = f" The `id` differs, so {_listed(namesakes)} stays too." if namesakes else ""
            _warn(f"Added {_label(new)} from {new.export}.{note}")
        is_named_by_file = found and not new.id
        result.append(new._replace(name=found[0].name, id=found[0].id) if is_named_by_file else new)
    return result


def _earlier_work(new: Submission, earlier: Sequence[Submission]) -> list[Submission]:
    by_id = [old for old in earlier if _ids(old) & _ids(new)]
    comparable = (old for old in earlier if not (old.id and new.id))
    by_name = [old for old in comparable if _is_called(old, new.name) or _is_called(new, old.name)]
    if not by_id and len(by_name) > 1:
        raise InputError(
            f"'{new.name}' in {new.export} could be {_listed(by_name, ' or ')}; "
            "give it one of those names"
        )
    return by_id or by_name


def without(found: Sequence[Submission], values: Sequence[str]) -> list[Submission]:
    """Return the rest, under the unique names that they would have with nobody left out."""
    names, left_out, problems = unique_names(found), [], []
    for value in values:
        by_id = [each for each in found if value == each.id or value in _ids(each)]
        matches = by_id + [e for e in found if e not in by_id and _is_called(e, value)]
        if not matches:
            known = [*names, *(each.id for each in found if each.id)]
            hint = did_you_mean(value, known) or "; give the name or id of a hand-in"
            problems.append(f"'{value}' in `except` matches nobody{hint}")
        elif len(matches) > 1 and matches != by_id:
            problems.append(
                f"'{value}' in `except` could be {_listed(matches, ' or ')}; write one of those "
                "instead"
            )
        for each in matches:
            left_out.append(each)
            if value in _ids(each) and value != each.id:
                _warn(f"Left out all of {_label(each)}, because `except` has its member {value}.")
    if problems:
        raise ExceptError(*problems)
    return [
        e._replace(name=name) for e, name in zip(found, names, strict=True) if e not in left_out
    ]


def _ids(submission: Submission) -> set[str]:
    return member_ids(submission.id)


def _long_name(each: Submission) -> str:
    return f"{each.name} ({each.id})" if each.id else each.file_name or each.name


def _label(each: Submission) -> str:
    return _long_name(each) if each.id else each.name


def _listed(found: Sequence[Submission], separator: str = " and ") -> str:
    return separator.join(map(_long_name, found))


def _is_called(submission: Submission, name: str) -> bool:
    return plain_name(name) in (plain_name(submission.name), plain_name(_long_name(submission)))
