"""The keys of a tournament file and of a bot.yaml, as pydantic models that read YAML nodes.

To add a key, add a field. Its type's description completes the message "`key` must be ...".
"""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    create_model,
)
from yaml import Node, ScalarNode, SequenceNode

from gops.config.document import Reader, is_blank, parse_number, spelling
from gops.config.settings import PairingName
from gops.errors import did_you_mean
from gops.game.contest import MAX_TARGET
from gops.game.rules import KING, MAX_SEATS, MIN_SEATS, Ties
from gops.game.seeds import MAX_SEED
from gops.hosting.limits import MAX_SECONDS, MIN_SECONDS, WHOLE_NUMBER_RANGES, Limits

MAX_DEALS, MAX_TABLES, MAX_ENTRANTS = 100_000_000, 100_000, 1000
MAX_MINUTES = 100_000


def _text(node: Node) -> str:
    return spelling(node).strip() if isinstance(node, ScalarNode) else ""


def _word(node: Node) -> str:
    return re.sub("[_ –]", "-", _text(node).lower())


def _items(node: Node) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else [] if is_blank(node) else [node]


def _whole(node: Node) -> Decimal | None:
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", _text(node)):
        raise ValueError("; a '.' is ambiguous, so leave it out")
    return parse_number(_text(node))


def _seconds(node: Node) -> Decimal | None:
    if "," in _text(node):
        raise ValueError("; write decimals with a point, as in 0.5")
    return parse_number(_text(node))


def _path(text: str) -> str:
    if re.search(r"[\0-\x1f]", text):  # as "data\new.txt" is, in double quotes
        raise ValueError("; write paths with / or in single quotes")
    return text.replace("\\", "/")


def _encoding(name: str) -> str:
    """A zip can use only an encoding that leaves ASCII as it is."""
    with suppress(LookupError, ValueError):
        if b"a/b.py".decode(name) == "a/b.py":
            return name
    raise ValueError


def _range(low: int, high: int) -> Any:
    return Field(None, ge=low, le=high, description=f"a whole number from {low:,} to {high:,}")


def _one_of(choices: Any) -> Any:
    return Field(None, description=" or ".join(get_args(choices)))


Text = Annotated[str, Field(min_length=1, description="text"), BeforeValidator(_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_items), Field(description="text")]
PathText = Annotated[Text, AfterValidator(_path)]
Whole = Annotated[int, BeforeValidator(_whole)]
Seconds = Annotated[float, BeforeValidator(_seconds)]
Switch = Annotated[bool, BeforeValidator(_word), Field(description="true or false")]
_IN_SECONDS = f"from {MIN_SECONDS} to {MAX_SECONDS} seconds"


class FileKeys(BaseModel):
    """A key that is also a field of `Settings` is copied there. An `Any` is read by itself."""

    name: Text = ""
    seed: Whole = _range(0, MAX_SEED)
    games: Whole = _range(1, MAX_DEALS)
    matches: Whole = _range(1, MAX_DEALS)
    minutes: Seconds = Field(
        0, gt=0, le=MAX_MINUTES, description=f"a number above 0, up to {MAX_MINUTES:,}"
    )
    target: Whole = _range(1, MAX_TARGET)
    seats: Whole = _range(MIN_SEATS, MAX_SEATS)
    pairing: Annotated[PairingName, BeforeValidator(_word)] = _one_of(PairingName)
    seeding: PathText = Field("", description="a path")
    top: Whole = _range(MIN_SEATS, MAX_TABLES)
    max_tables: Whole = _range(1, MAX_TABLES)
    rules: Any = None
    limits: Any = None
    isolate: Switch = False
    sandbox: Switch = False
    bots: Any = None


class RuleKeys(BaseModel):
    cards: Whole = _range(1, KING)
    ties: Annotated[Ties, BeforeValidator(_word)] = _one_of(Ties)


_LIMITS: dict[str, Any] = {
    key: (Seconds, Field(None, ge=MIN_SECONDS, le=MAX_SECONDS, description=_IN_SECONDS))
    for key in Limits._fields
}
_LIMITS |= {key: (Whole, _range(*ends)) for key, ends in WHOLE_NUMBER_RANGES.items()}
LimitKeys = create_model("LimitKeys", **_LIMITS)


class BotKeys(BaseModel):
    """The keys of a bot.yaml."""

    name: Text = ""
    bot: Text = ""
    command: Any = None
    build: Any = None
    params: Any = None


class EntryKeys(BotKeys):
    grid: Any = None
    copies: Whole = _range(1, MAX_ENTRANTS)
    files: Annotated[tuple[PathText, ...], BeforeValidator(_items)] = Field((), description="paths")


class ExportKeys(BaseModel):
    exports: Texts = Field((), alias="hand-ins")
    leave_out: Texts = Field((), alias="except")
    encoding: Annotated[Text, AfterValidator(_encoding)] = Field(
        "", description="the name of an encoding, such as cp932"
    )


_Keys = TypeVar("_Keys", bound=BaseModel)


def keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def validated(model: type[_Keys], nodes: dict[str, Node], reader: Reader) -> _Keys:
    """Add a problem for each bad value, and leave its key unset so that the rest can be checked."""
    try:
        return model.model_validate(nodes)
    except ValidationError as failure:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        good = dict(nodes)
        for error in failure.errors():
            key, *index = map(str, error["loc"])
            node = _items(nodes[key])[int(index[0])] if index else nodes[key]
            hint = str(error["ctx"]["error"]) if error["type"] == "value_error" else ""
            if error["type"] == "literal_error":
                hint = did_you_mean(error["input"], get_args(fields[key].annotation))
            reader.expected(node, key, str(fields[key].description), hint)
            good.pop(key, None)
        return model.model_validate(good)


def given(keys: BaseModel) -> dict[str, Any]:
    """Return the keys that the file sets to a valid value."""
    return {key: value for key, value in keys if key in keys.model_fields_set}
