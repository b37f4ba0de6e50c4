"""Sorts an export by author.

A platform has two functions in `_PLATFORMS`. One lists the names at the top of an export that the
platform wrote, and reads no file. The other sorts those files and folders by author.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import pairwise
from operator import itemgetter
from pathlib import PurePosixPath
from statistics import median
from typing import NamedTuple

import yaml

from gops.entrants.specs import ID_SEPARATOR
from gops.errors import InputError
from gops.submissions.archives import File, Item, Tree
from gops.submissions.contents import digest, read_contents, read_files
from gops.submissions.entry_file import BotFiles
from gops.submissions.people import Person, log_warning


class Submission(NamedTuple):
    """What one person or group handed in."""

    name: str
    id: str
    files: Tree
    """A folder with an empty name stands for its contents, and is listed only when it is read."""
    is_lone_file: bool = False
    file_name: str = ""
    """The file or folder that it is named after, if no platform wrote it."""
    export: str = ""
    own_name: str = ""
    """What names it on a command line that gives each export with `--hand-ins`."""
    platform: str = ""
    earlier_ids: tuple[str, ...] = ()

    @property
    def person(self) -> Person:
        return Person(self.name, self.id, self.platform, self.earlier_ids, self.export)


def _group(name: str, members: list[Submission]) -> Submission:
    return Submission(name, ID_SEPARATOR.join(sorted(e.id for e in members)), members[0].files)


def _grouped(matches: Iterable[re.Match[str] | None], key: str) -> list[list[re.Match[str]]]:
    groups = defaultdict(list)
    for match in filter(None, matches):
        groups[match[key]].append(match)
    return list(groups.values())


def _since_last_bot(uploads: list[Tree]) -> Tree:
    """Return the newest upload that holds a bot, with later files added. The oldest is first."""
    files: Tree = {}
    for upload in reversed(uploads):
        folder = upload.get("")
        files = (folder() if callable(folder) else upload) | files
        if upload is uploads[0] or BotFiles(read_contents(files, "cp437")).has_bot():
            break
    return files


# Moodle writes `Student One_123_assignsubmission_file/bot.py`, or the same with no folder.
# A group has no number if it is Moodle's default one.
_MOODLE = re.compile(
    r"(?P<name>.*?)(_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z0-9]+)_?(?P<file>.*)", re.S
)


def _moodle_names(export: Tree) -> list[str]:
    return list(filter(_MOODLE.fullmatch, export))


def _read_moodle(export: Tree) -> list[Submission]:
    authors: dict[tuple[str, str], Tree] = defaultdict(dict)
    for match in filter(None, map(_MOODLE.fullmatch, export)):
        name = match["file"] or ("" if match["kind"] == "file" else match["kind"])
        authors[match["name"].strip(), match["id"] or ""][name] = export[match[0]]
    found = [
        Submission(f"{name or 'anon'} {id}" if name in ("", "Participant") else name, id, files)
        for (name, id), files in authors.items()
    ]
    return _as_groups(found)


def _as_groups(members: list[Submission]) -> list[Submission]:
    """Older versions write a group's files once for each member, as `Team Red-Student One`.

    Names can have hyphens of their own. So a group is the shortest start of a name under which
    everyone has the same files. If some folders fit no group, the export has solo work too. A
    group must then have several members, each with a first and a last name.
    """
    contents, groups = defaultdict(set), defaultdict(list)
    for member in filter(_group_names, members):
        fingerprint = _fingerprint(member)
        for name in _group_names(member):
            contents[name].add(fingerprint)
    for member in members:
        names = (name for name in _group_names(member) if len(contents[name]) == 1)
        groups[next(names, "")].append(member)
    solo = groups.pop("", [])
    for name, group in list(groups.items()) if solo or len(groups) == len(members) else ():
        if len(group) < 2 or not all(" " in e.name[len(name) :].strip(" -") for e in group):
            solo += groups.pop(name)
    if groups:
        log_warning(
            "This Moodle export repeats each group's files for each member. "
            f"{len(members) - len(solo)} folders are entered as these groups: "
            f"{', '.join(map(repr, groups))}. If one is not a group, take the hyphen out of its "
            "names."
        )
    return [*solo, *(_group(name, group) for name, group in groups.items())]


def _group_names(member: Submission) -> list[str]:
    """Return each start of the name that could be a group's, shortest first."""
    hyphens = re.finditer(r"(?<=.)-(?=[^\W\d])", member.name)
    return [member.name[: hyphen.start()].strip() for hyphen in hyphens]


def _fingerprint(member: Submission) -> str:
    try:
        return digest("", read_files(member.files))
    except InputError as error:
        return str(error)


# Gradescope writes a folder `submission_123` for each, and the authors in one YAML file.
_METADATA = "submission_metadata.yml"
_GRADESCOPE = re.compile(r"submission_\d+")
# A base loader keeps every value as text, so an ID keeps its leading zeros. The file holds all
# autograder output, which can be many megabytes, so the C loader is worth having.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def _gradescope_names(export: Tree) -> list[str]:
    folders = list(filter(_GRADESCOPE.fullmatch, export))
    return [_METADATA, *folders] if folders and isinstance(export.get(_METADATA), File) else []


def _read_gradescope(export: Tree) -> list[Submission]:
    file, found = export[_METADATA], []
    assert isinstance(file, File)
    try:
        metadata = yaml.load(file.read(), _LOADER)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{_METADATA}:{mark.line + 1}" if mark else _METADATA
        raise InputError(f"{place}: this is not valid YAML in UTF-8; export it again") from None
    for folder in filter(_GRADESCOPE.fullmatch, export):
        try:
            people = metadata[folder][":submitters"] or []
            names = [_text(each, ":name") or _text(each, ":email") for each in people]
            ids = [_text(each, ":sid") or _text(each, ":email") for each in people]
        except (LookupError, TypeError, AttributeError):
            raise InputError(
                f"{_METADATA} does not list the `:submitters` of {folder}; export it again"
            ) from None
        name, id = " & ".join(filter(None, names)), ID_SEPARATOR.join(filter(None, ids))
        found.append(Submission(name or folder, id, {"": export[folder]}))
    return found


def _text(person: dict[str, str], key: str) -> str:
    text = " ".join(person.get(key, "").split())
    return "" if text in ("~", "null") else text


# Blackboard writes `Week 1_s0001_attempt_2026-03-02-10-15-00_bot.py`.
# Each attempt also has a receipt, whose name ends in `.txt` straight after the time.
# The author part is the assignment's title and then the username. Either may hold an underscore.
_BLACKBOARD = re.compile(
    r"(?P<attempt>(?P<author>.{1,255}?_.{1,255}?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(-\d\d){5}))"
    r"(\.txt|_(?P<file>.+))"
)
_PERSON = re.compile(r"(?P<name>.+?)\s*\((?P<username>[^()]+)\)")
_MAX_RECEIPT_BYTES = 1_000_000


def _blackboard_names(export: Tree) -> list[str]:
    """The word `attempt` is translated, so another word counts if it comes with a receipt."""
    return [
        match[0]
        for match in filter(None, map(_BLACKBOARD.fullmatch, export))
        if match["word"] == "attempt" or f"{match['attempt']}.txt" in export
    ]


def _read_blackboard(export: Tree) -> list[Submission]:
    authors = _grouped(map(_BLACKBOARD.fullmatch, export), "author")
    return [_attempts(matches, export) for matches in authors]


def _attempts(matches: list[re.Match[str]], export: Tree) -> Submission:
    uploads = []
    for attempt in _grouped(sorted(matches, key=itemgetter("time")), "attempt"):
        receipt = _receipt_values(export, f"{attempt[0]['attempt']}.txt")
        # Blackboard changes some characters in names. The original is on the line before.
        originals = {stored: original for original, stored in pairwise(receipt)}
        files: Tree = {}
        for match in filter(itemgetter("file"), attempt):
            original = originals.get(match[0], "")
            is_usable = re.fullmatch(r"[^/\\]+", original) and original not in files
            files[original if is_usable else match["file"]] = export[match[0]]
        uploads.append(files)
    name, username = _author(matches[0]["author"], receipt)
    return Submission(name, username, {"": partial(_since_last_bot, uploads)})


def _author(title_and_username: str, receipt: list[str]) -> tuple[str, str]:
    """A receipt starts with `Student One (s0001)`, and the assignment's title follows."""
    for person in filter(None, map(_PERSON.fullmatch, receipt[:1])):
        if title_and_username.endswith(f"_{person['username']}"):
            return person["name"], person["username"]
    titles = (each for each in receipt[:3] if title_and_username.startswith(f"{each}_"))
    title = next(titles, title_and_username.rpartition("_")[0])
    username = title_and_username.removeprefix(f"{title}_")
    return username, username


def _receipt_values(export: Tree, name: str) -> list[str]:
    """Return what follows the label on each line, since the labels are translated."""
    receipt = export.get(name)
    if not isinstance(receipt, File):
        return []
    with suppress(InputError, UnicodeDecodeError):
        if receipt.size <= _MAX_RECEIPT_BYTES:
            lines = receipt.read().decode("utf-8-sig").splitlines()
            parts = (re.split("[:：]", line[:1000], maxsplit=1) for line in lines)
            return [each[1].strip() for each in parts if len(each) == 2]
    log_warning(
        f"The receipt {name!r} cannot be read as UTF-8, so its author is named by username."
    )
    return []


# Brightspace writes `101-5001 - Student One - Mar 2, 2026 1015 AM/bot.py` for each upload.
# The first number is the author's, and the second is the assignment's. Some sites write no folder,
# and put ` - bot.py` after the time.
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.{1,200}?) ?- "
    r"(?P<when>(?P<day>[^-]{0,25}20\d\d(-\d\d-\d\d)?[^-]{0,12}?),?\s"
    r"(?P<hour>\d\d?)[:_.h]?(?P<minute>\d\d)(\s?(?P<half>[AaPp])\.?[Mm]\.?)?)"
    r"( - (?P<file>.+))?"
)
_INDEX = "index.html"
_DAY_FORMATS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d")


def _brightspace_names(export: Tree) -> list[str]:
    names = list(filter(_BRIGHTSPACE.fullmatch, export))
    return [*names, _INDEX] if names and _INDEX in export else names


def _read_brightspace(export: Tree) -> list[Submission]:
    return [
        Submission(own[0]["name"].strip(), own[0]["id"], {"": partial(_uploads, own, export)})
        for own in _grouped(map(_BRIGHTSPACE.fullmatch, export), "id")
    ]


def _uploads(matches: list[re.Match[str]], export: Tree) -> Tree:
    times = {match["when"]: _time(match) for match in matches}
    if len(times) > 1 and None in times.values():
        raise InputError(
            f"the dates of its uploads cannot be read ({'; '.join(times)}); "
            "delete all but the latest from the export"
        )
    uploads = _grouped(sorted(matches, key=lambda m: times[m["when"]] or datetime.min), "when")
    return _since_last_bot([{m["file"] or "": export[m[0]] for m in each} for each in uploads])


def _time(match: re.Match[str]) -> datetime | None:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] in "Pp" else 0)
    for day_format in _DAY_FORMATS:
        with suppress(ValueError):
            day = datetime.strptime(re.sub("[,.]", "", match["day"]), day_format)
            return day.replace(hour=hour, minute=int(match["minute"]))
    return None


# Canvas writes `onestudent_123_456_bot.py`: a name, the user's ID, the file's ID and its name.
_CANVAS_PATTERN = (
    r"((LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})|(?P<name>%s)_((LATE|late)_)?(?P<id>[1-9]\d*))"
    r"_((?P<number>[1-9]\d*)_(?P<file>.+)|(?P<page>text|link)\.html)"
)
_CANVAS = re.compile(_CANVAS_PATTERN % r"\S*?", re.S)
_CANVAS_WITH_NUMBER = re.compile(_CANVAS_PATTERN % r"\S*?_\d+", re.S)
# Canvas adds -1 to -7 to the name of a file that is sent again, and after that a UUID.
_SENT_AGAIN = re.compile(
    r"(.+?)-(?:\d{1,3}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})((\.[A-Za-z]\w*)+)"
)
_PYTHON = re.compile(r"(?i)\.(py|py\.txt|ipynb)$")


def _canvas_names(export: Tree) -> list[str]:
    """`team_1_2_bot.py` may be anyone's name, so short numbers count only if most have them."""
    found = _canvas_matches(export)
    if 2 * len(found) <= len(export):
        found = [each for each in found if all(len(n) > 2 for n in _numbers(each).values())]
    return [each[0] for each in found]


def _read_canvas(export: Tree) -> list[Submission]:
    """If members are graded singly, each has a copy of the group's files, with the same IDs."""
    authors, groups = defaultdict(list), defaultdict(list)
    for match in _canvas_matches(export):
        authors[match["name"] or "", match["id"] or match["anonymous"]].append(match)
    for (name, id), matches in sorted(authors.items()):
        own: Tree = {}
        for match in matches:
            file = match["file"] or f"{match['page']}.html"
            own[f"{match['number']}_{file}" if file in own else file] = export[match[0]]
        member = Submission(name or f"anon {id}", id, {"": partial(_as_uploaded, own)})
        groups[frozenset(each["number"] for each in matches) - {None} or id].append(member)
    return [_group(" & ".join(dict.fromkeys(e.name for e in g)), g) for g in groups.values()]


def _canvas_matches(export: Tree) -> list[re.Match[str]]:
    """In `team_7_1002_703_bot.py`, the name may end in a number, or the file may start with one."""
    readings = []
    for name, item in export.items():
        if isinstance(item, File) and (first := _CANVAS.fullmatch(name)):
            second = _CANVAS_WITH_NUMBER.fullmatch(name)
            is_unclear = second and second["name"] == f"{first['name']}_{first['id']}"
            readings.append((first, second if is_unclear else None))
    clear = [first for first, second in readings if not second]
    authors = {each.group("name", "id") for each in clear}
    typical = {
        key: median(sizes)
        for key in ("id", "number")
        if (sizes := [_size(each[key]) for each in clear if each[key]])
    }

    def oddness(match: re.Match[str]) -> tuple[bool, float, bool]:
        """Prefer an author who has other files, then IDs like the rest, then IDs that are long."""
        numbers = _numbers(match)
        gaps = [abs(_size(numbers[key]) - typical[key]) for key in numbers.keys() & typical.keys()]
        return (
            match.group("name", "id") not in authors,
            sum(gaps) / max(len(gaps), 1),
            any(len(number) < 3 for number in numbers.values()),
        )

    return [min(first, second, key=oddness) if second else first for first, second in readings]


def _numbers(match: re.Match[str]) -> dict[str, str]:
    return {key: match[key] for key in ("id", "number") if match[key]}


def _size(number: str) -> float:
    return math.log(int(number[:100]))


def _as_uploaded(tree: Tree) -> Tree:
    """Give each file its name without what Canvas added.

    The author may have added that, so a file keeps both names if the bot could use the longer one.
    """
    plain = {name: _SENT_AGAIN.sub(r"\1\2", name) for name in tree}
    counts = Counter(plain.values())
    renamed = {plain[name]: tree[name] for name in tree if counts[plain[name]] == 1}
    has_yaml = any(name.lower().endswith((".yaml", ".yml")) for name in tree)
    kept = (n for n in tree if has_yaml or plain[n] not in renamed or not _PYTHON.search(n))
    return renamed | {name: tree[name] for name in kept}


# Canvas is last, because its names are the easiest to match by chance.
_PLATFORMS = {
    "moodle": (_moodle_names, _read_moodle),
    "gradescope": (_gradescope_names, _read_gradescope),
    "blackboard": (_blackboard_names, _read_blackboard),
    "brightspace": (_brightspace_names, _read_brightspace),
    "canvas": (_canvas_names, _read_canvas),
}


def is_from_platform(export: Tree) -> bool:
    return any(recognise(export) for recognise, _ in _PLATFORMS.values())


def submissions(export: Tree) -> list[Submission]:
    """A file or folder that no platform recognises is a submission, named after itself."""
    found: list[Submission] = []
    rest = dict(export)
    for platform, (recognise, read) in _PLATFORMS.items():
        if own := {name: rest.pop(name) for name in recognise(rest)}:
            found += [each._replace(platform=platform) for each in read(own)]
    return found + [_named_after(name, rest[name])._replace(file_name=name) for name in rest]


def _named_after(name: str, item: Item) -> Submission:
    if name == "..":
        return Submission("(outside the export)", "", {name: item})
    if not isinstance(item, File):
        return Submission(name.strip() or repr(name), "", {"": item})
    stem = PurePosixPath(re.sub(r"(?i)\.(py\.txt|tar\.\w+)$", ".x", name)).stem.strip()
    return Submission(stem or name, "", {name: item}, not name.lower().endswith(".zip"))
