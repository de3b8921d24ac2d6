"""What emdb.toml, and the arguments that override it, may hold."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    create_model,
)

from emdb.config.budget import EFFORTS, Budget
from emdb.config.profiles import DEVICES, LANGUAGE_ROLES, PROFILES, ROLES
from emdb.errors import InputError

_STRICT = ConfigDict(strict=True, extra="forbid", hide_input_in_errors=True)
_CHOICES = {"profile": tuple(PROFILES), "device": DEVICES, "effort": tuple(EFFORTS)}


def _url(text: str) -> str:
    """Pydantic's own URL type mends what it is given, where a request would be sent to it as it stands."""
    url = urlsplit(text)
    if not (text.isprintable() and url.scheme in ("http", "https") and url.hostname and url.port != 0):
        raise ValueError
    return text


def _name(given: str | Path) -> str:
    if not (name := str(given).strip()) or not name.isprintable():
        raise ValueError
    return name


def _key(kind: Any, expected: str, **limits: Any) -> Any:
    """A key that may be left out. Its description ends the sentence "... must be"."""
    return kind, Field(None, description=expected, **limits)


def _count(least: int) -> Any:
    return _key(int, f"a whole number, {least} or more", ge=least)


_Url = Annotated[str, Field(pattern=r"^\S+$"), AfterValidator(_url)]
_Server = create_model(
    "Server",
    __config__=_STRICT,
    server=_key(_Url, "a URL such as http://localhost:11434/v1"),
    model=_key(str, "a model's name", pattern=r"\S"),
    key_variable=_key(str, "the name of an environment variable", pattern=r"^[^\W\d]\w*$"),
    concurrency=_count(1),
    max_images=_count(0),
    timeout_s=_key(float, "a number of seconds, above 0", gt=0, lt=1e6),
)
_Name = Annotated[str | Path, AfterValidator(_name)]
_NameOrServer = Annotated[
    Annotated[_Name, Tag("name")] | Annotated[_Server, Tag("table")],  # type: ignore[valid-type]
    Discriminator(lambda given: "table" if isinstance(given, dict | BaseModel) else "name"),
]
_Roles = create_model(
    "Roles",
    __config__=_STRICT,
    **{
        role: _key(_NameOrServer, "a hub name or a folder, or a table with server and model")
        if role in LANGUAGE_ROLES
        else _key(_Name, "a hub name or a folder")
        for role in ROLES
    },
)
_Settings = create_model(
    "Settings",
    __base__=_Server,
    roles=_key(_Roles, "a table: write [roles] on a line of its own"),
    **{key: _key(Literal[names], ", ".join(names)) for key, names in _CHOICES.items()},
    **{key: _count(0 if key in ("rounds", "checks") else 1) for key in Budget.__annotations__},
)


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that were given. An error never quotes a value: it may be a key pasted in the wrong place."""
    try:
        return _Settings.model_validate(settings).model_dump(exclude_unset=True)
    except ValidationError as error:
        # A misspelt key comes first, since it may explain the rest.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    raise InputError(_unknown(first["loc"]) if first["type"] == "extra_forbidden" else _wrong(first["loc"]))


def _unknown(place: tuple[int | str, ...]) -> str:
    if place == ("roles", "reader"):
        return (
            "There is no reader role any more: the answerer reads passages itself. Remove it, and to choose "
            "another language model name an answerer."
        )
    kind, table = {1: ("key", _Settings), 2: ("role", _Roles)}.get(len(place), ("server setting", _Server))
    message = f"Unknown {kind} {place[-1]!r}. Choose from: {', '.join(table.model_fields)}."
    is_misplaced = kind == "role" and place[-1] in _Settings.model_fields
    return f"{place[-1]} must come before [roles]." if is_misplaced else message


def _wrong(place: tuple[int | str, ...]) -> str:
    fields = _Settings.model_fields | _Roles.model_fields
    keys = [str(step) for step in place if step in fields]  # the other steps are branches of a union
    expected = fields[keys[-1]].description
    if keys[-1] in _CHOICES:
        return f"Unknown {keys[-1]}. Choose from: {expected}."
    return f"{'.'.join(keys)} must be {expected}."
