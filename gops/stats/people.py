"""Finds the same entrant in two tournaments: by id, or else by name."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from gops.entrants.specs import member_ids, plain_name


class Person(NamedTuple):
    name: str
    id: str | None = None


def match_people(
    people: Sequence[Person], known: Sequence[Person], warn: Callable[[str], None]
) -> dict[int, int]:
    """Map each index in `people` to the same person's index in `known`, if there is one.

    Namesakes with no id in common are different people. The exception is two lists with no id in
    common, because Moodle numbers a class afresh for each assignment.
    """
    same_numbering = any({each.id for each in people} & {each.id for each in known})
    matches: dict[int, int] = {}

    def are_different(person: Person, other: Person) -> bool:
        ours, theirs = member_ids(person.id), member_ids(other.id)
        return bool(same_numbering and ours and theirs and ours.isdisjoint(theirs))

    def match_by(key: Callable[[Person], Hashable]) -> None:
        taken, candidates = set(matches.values()), defaultdict(list)
        for index, other in enumerate(known):
            if index not in taken and key(other):
                candidates[key(other)].append(index)
        for index, person in enumerate(people):
            for found in () if index in matches else candidates[key(person)]:
                if not are_different(person, known[found]):
                    matches[index] = found
                    candidates[key(person)].remove(found)
                    break

    match_by(lambda person: person if person.id else None)  # two platforms may use one id
    match_by(lambda person: person.id)
    match_by(lambda person: person.name)
    match_by(lambda person: plain_name(person.name))
    known_names = {plain_name(each.name) for each in known}
    for index, found in matches.items():
        (name, id), before = people[index], known[found].name
        if plain_name(name) in known_names - {plain_name(before)}:
            warn(
                f"The id {id} was {before}'s, and is now {name}'s, who had another id before. "
                "Results are matched by id, so check that the class was not given new ids."
            )
    return matches
