import pytest

from gops.errors import InputError
from gops.submissions.people import Person, match_people, same_entrants

ONE, TWO = Person("Student One", "1"), Person("Student Two", "2")


def matched(people, known, told="", platforms=("", "")):
    people, known = (
        [person._replace(platform=platform) for person in each]
        for each, platform in zip((people, known), platforms, strict=True)
    )
    warnings = []
    pairs = match_people(people, known, warnings.append)
    assert told in " ".join(warnings) if told else not warnings
    return same_entrants(pairs, people, known)


def test_a_stable_id_wins_over_a_name_and_a_reused_number_does_not():
    people = [Person(TWO.name, "1"), Person(ONE.name, "2")]
    told = "Student One (1) is called Student Two"
    assert matched(people, [ONE, TWO], told, ["canvas"] * 2) == {0: 0, 1: 1}
    assert matched(people, [ONE, TWO], "Matched by name", ["moodle"] * 2) == {0: 1, 1: 0}


def test_the_ids_of_two_platforms_say_nothing():
    people = [Person("Student Three", "1"), Person(TWO.name, "9")]
    assert matched(people, [ONE, TWO], "Matched by name", ["gradescope", "canvas"]) == {1: 1}


def test_anonymous_entrants_of_two_assignments_are_not_guessed_at():
    first, second = Person("Participant 1", "1"), Person("Participant 2", "2")
    assert matched([first, second], [first]) == matched([ONE, TWO], [first]) == {0: 0}
    for known in (first, ONE):
        with pytest.raises(InputError, match="cannot tell who is who"):
            matched([second], [known])


def test_capitals_and_underscores_matter_only_if_they_tell_two_apart():
    assert matched([Person("student_two")], [ONE, TWO]) == {0: 1}
    assert matched([Person("red"), Person("Red")], [Person("Red"), Person("red")]) == {0: 1, 1: 0}


def test_a_group_that_loses_a_member_is_the_same_group():
    assert matched([ONE, Person("Team Red", "7")], [Person("Team Red", "7;8"), ONE]) == {0: 1, 1: 0}


def test_a_name_is_used_where_either_side_has_no_id():
    people = [Person(TWO.name), Person("Team Red", "9"), ONE]
    assert matched(people, [ONE, TWO, Person("Team Red")]) == {0: 1, 1: 2, 2: 0}


def test_namesakes_with_different_ids_are_different_people():
    assert matched([ONE, Person(TWO.name, "3")], [ONE, TWO], "kept apart") == {0: 0}
    assert matched([Person(TWO.name, "3")], [TWO], "kept apart", ["canvas"] * 2) == {}


def test_a_class_that_was_numbered_afresh_is_matched_by_name():
    people = [Person(TWO.name, "8"), Person(ONE.name, "9")]
    assert matched(people, [ONE, TWO], "Student Two, Student One") == {0: 1, 1: 0}


def test_nobody_is_matched_twice():
    assert matched([Person(ONE.name), Person("Renamed", "1")], [ONE], "Matched by id") == {1: 0}
