from pathlib import Path

import numpy as np
import pytest
import yaml

from gops.config.document import Reader, document_from_mapping, read_document
from gops.errors import InputError

# Statistical detectors misread several of these in a short file.
WESTERN_NAMES = ["Aiguë", "Rød", "Straße", "Conceição", "“Été”", "naïve™", "5€", "«Team»", "Žák"]
OTHER_NAMES = ["Игрок", "Łódź", "学生一", "🂡"]
FILES = ["bot: {}.py", "name: {}\nbots: [random, one-up]\n", "# {}\nbot: bot.py\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_short_file_with_an_accented_name_is_decoded_exactly(workdir, encoding):
    names = WESTERN_NAMES if encoding == "cp1252" else WESTERN_NAMES + OTHER_NAMES
    for text in (file.format(name) for file in FILES for name in names):
        read = read_document(workdir.write("t.yaml", text.encode(encoding)))
        assert yaml.serialize(read) == yaml.serialize(yaml.compose(text))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Café", "utf-16-le"),
        ("Café", "utf-16-be"),
        ("Café", "utf-32"),
        ("Бот", "cp1251"),
        ("Ομάδα", "cp1253"),
        ("青組", "cp932"),
        ("红队", "cp936"),
        ("청팀", "cp949"),
    ],
)
def test_an_unusual_encoding_is_refused(workdir, name, encoding):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_document(workdir.write("t.yaml", f"name: {name}\n".encode(encoding)))


def test_a_file_that_ends_within_a_character_is_refused(workdir):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_document(workdir.write("t.yaml", "name: x".encode("utf-16")[:-1]))


def read_back(value):
    root = document_from_mapping({"key": value})
    return Reader(None).param(root)["key"]


@pytest.mark.parametrize(
    "value", ["1e4", "10,000", "no", "", "“x”", 5, 5.0, 1e-100, True, [None], {8: 1, "08": 2}]
)
def test_a_mappings_value_reads_back_with_its_type(value):
    assert repr(read_back(value)) == repr(value)


def test_a_mapping_may_hold_paths_ranges_and_numpy_values():
    values = (Path("a.py"), range(2), np.arange(2), np.float64(0.5))
    assert read_back(values) == ["a.py", [0, 1], [0, 1], 0.5]


def test_a_mapping_may_not_hold_a_function_or_itself():
    endless = []
    endless.append(endless)
    for value in (len, endless):
        with pytest.raises(InputError, match=r"^config: "):
            read_back(value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bots:\n  - a\n - b\n", ":3: this line does not fit the lines above"),
        ("bots: - a\n", ":1: each '- ' must start a line of its own"),
        ("games: 1\nseed 3\nbots: a\n", ":2: this line needs a key, a colon and a space"),
        ("bots: [a, b\ngames: 3\n", ":2: a comma or a closing ] is missing"),
        ("rules: {cards: 3\n", ":1: a comma or a closing } is missing"),
        ('name: "x\nbots: a\n', ":1: a quote is opened and never closed"),
        ("name: @x\n", "if this is text, put it in quotes"),
        ("name: *x\n", "if this is text, put it in quotes"),
    ],
)
def test_a_common_yaml_mistake_is_explained_in_plain_words(workdir, text, expected):
    with pytest.raises(InputError) as raised:
        read_document(workdir.write("t.yaml", text))
    assert expected in str(raised.value)
