"""A file name in a zip is read correctly, or a message asks for `encoding`."""

import io
import os
import struct
import sys
import unicodedata
import zipfile
import zlib

import pytest

from gops.config.reading import read_hand_ins, read_settings
from gops.errors import InputError
from tests.submissions.exports import LOW, zipped
from tests.submissions.reading import entrants, files_of, problem_of

# In code page 932, the second byte of ソ is that of a backslash.
NAMES = [("ソラ組", "cp932"), ("青組", "cp932"), ("红队", "cp936"), ("Команда", "cp866")]
NAMES += [("Übung", "cp850"), ("Übung", "cp1252"), ("Żółw", "cp852")]


def unmarked(path, encoding, others=None):
    raw = path.encode(encoding)
    return zipped({"x" * len(raw): LOW} | (others or {})).replace(b"x" * len(raw), raw)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_unmarked_utf8_is_read_with_no_warning(workdir, caplog, form):
    name = unicodedata.normalize(form, "Équipe 青.py")
    assert list(entrants(workdir, unmarked(name, "utf-8"))) == ["Équipe 青"]
    assert not caplog.text


@pytest.mark.parametrize(("name", "encoding"), NAMES)
def test_other_names_are_refused_until_the_encoding_is_given(workdir, caplog, name, encoding):
    with pytest.raises(InputError, match="give its `encoding`"):
        entrants(workdir, unmarked(f"{name}/bot.py", encoding, {"Équipe.py": LOW}))
    settings = read_settings({"bots": [{"hand-ins": "export.zip", "encoding": encoding}]})
    assert [entry.player.name for entry in settings.entries] == ["Équipe", name]
    assert (settings.problems, caplog.text) == ((), "")


def test_authors_zips_may_differ_in_encoding_and_stop_nobody_else(workdir):
    files = {f"{each}.zip": unmarked("青組.py", each) for each in ("cp932", "utf-8")}
    bots = entrants(workdir, files)
    assert "give its `encoding`" in problem_of(bots["cp932"])
    assert files_of(bots["utf-8"]) == ("青組.py",)
    bots = entrants(workdir, files, encoding="cp932")
    assert list(map(files_of, bots.values())) == [("青組.py",)] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep names as text")
def test_the_encoding_also_applies_to_an_export_that_was_unzipped(workdir):
    workdir.write(os.fsdecode("export/青組.py".encode("cp932")), LOW)
    with pytest.raises(InputError, match="give its `encoding`"):
        read_hand_ins("export")
    assert [bot.name for bot in read_hand_ins("export", encoding="cp932")] == ["青組"]


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"hand-ins": "export.zip", "encoding": "klingon"}, "must be the name of an encoding"),
        ({"hand-ins": "export.zip", "encoding": "utf-16"}, "must be the name of an encoding"),
        ({"hand-ins": "export.zip", "encoding": "hex"}, "must be the name of an encoding"),
        ({"hand-ins": "export.zip", "encoding": "utf-8"}, "are not in the `encoding` utf-8"),
        ({"bot": "random", "encoding": "cp932"}, "goes only with `hand-ins`"),
    ],
)
def test_an_encoding_that_cannot_be_used_is_named(workdir, entry, problem):
    workdir.write("export.zip", unmarked("青組.py", "cp932"))
    (found,) = read_settings({"bots": [entry, "one-up"]}).problems
    assert problem in found


@pytest.mark.parametrize(("written_for", "name"), [(b"__.py", "青組"), (b"old.py", "__")])
def test_a_unicode_path_field_counts_unless_it_is_stale(workdir, written_for, name):
    buffer, member, path = io.BytesIO(), zipfile.ZipInfo("__.py"), "青組.py".encode()
    member.extra = struct.pack("<2sHBL", b"up", 5 + len(path), 1, zlib.crc32(written_for)) + path
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, LOW)
    assert list(entrants(workdir, buffer.getvalue())) == [name]


@pytest.mark.parametrize("as_zip", [True, False] if sys.platform == "linux" else [True])
@pytest.mark.parametrize("ending", ["/bot.py", ".py"])
def test_two_names_that_differ_only_in_unicode_form_are_refused(workdir, as_zip, ending):
    files = {unicodedata.normalize(form, f"René{ending}"): LOW for form in ("NFC", "NFD")}
    bots = entrants(workdir, {f"one/{name}": LOW for name in files} | {"two.py": LOW}, as_zip)
    assert "two files or folders are called 'René" in problem_of(bots["one"])
    assert not problem_of(bots["two"])
    with pytest.raises(InputError, match="two files or folders are called 'René"):
        entrants(workdir, files, as_zip)
