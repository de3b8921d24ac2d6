"""Reads the user's choices from emdb.toml and from the arguments that override it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from emdb.config.budget import Budget
from emdb.config.limits import MAX_SETTINGS_BYTES
from emdb.config.profiles import (
    LANGUAGE_ROLES,
    NO_MODEL,
    OPTIONAL_ROLES,
    SETTINGS_FILE,
    Choices,
    NoServerError,
    Server,
)
from emdb.errors import InputError


def read_choices(
    folder: Path,
    *,
    profile: str | None = None,
    roles: Mapping[str, str] | None = None,
    server: str | None = None,
    model: str | None = None,
    device: str | None = None,
) -> Choices:
    """The database's emdb.toml, overridden by the arguments."""
    saved = _read_settings(folder / SETTINGS_FILE)
    arguments = {"profile": profile, "server": server, "model": model, "device": device}
    given = _checked(
        {**arguments, "roles": dict(roles) if isinstance(roles, Mapping) and roles else roles or None}
    )
    chosen = dict(saved.roles)
    if served := _taken(given, Server):
        for role in LANGUAGE_ROLES:
            before = chosen.get(role)
            # A saved server's settings, its key among them, are not carried over to another server.
            kept = vars(before) if isinstance(before, Server) and server in (None, before.server) else {}
            if kept or server is not None:
                chosen[role] = _server(kept | served)
        if not any(isinstance(choice, Server) for choice in chosen.values()):
            raise NoServerError("--model names a model on a server: give its URL with --server.")
    chosen |= _roles(given.pop("roles", {}), Path(), {})
    return replace(saved, roles=chosen, **given)


def _read_settings(path: Path) -> Choices:
    if not os.path.exists(path):  # noqa: PTH110 - an unreadable folder is for the store to report
        return Choices()
    import tomllib

    from emdb.text.files import read_text

    text = read_text(path, MAX_SETTINGS_BYTES)
    try:
        settings = _checked(tomllib.loads(text))
        budget, shared = _taken(settings, Budget), _taken(settings, Server)
        served = dict.fromkeys(LANGUAGE_ROLES, _server(shared)) if shared else {}
        roles = served | _roles(settings.pop("roles", {}), path.parent, shared)
        return Choices(roles=roles, budget=budget, **settings)
    except (tomllib.TOMLDecodeError, InputError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    if not (given := {key: value for key, value in settings.items() if value is not None}):
        return {}
    from emdb.config.settings import checked  # pydantic is slow to import

    return checked(given)


def _taken(settings: dict[str, Any], kind: type) -> dict[str, Any]:
    """Removes and returns those that are fields of a dataclass."""
    return {key: settings.pop(key) for key in kind.__annotations__ if key in settings}


def _roles(roles: Mapping[str, Any], base: Path, shared: Mapping[str, Any]) -> dict[str, str | Server]:
    chosen: dict[str, str | Server] = {}
    for role, value in roles.items():
        if isinstance(value, dict):
            chosen[role] = _server(value if "server" in value else {**shared, **value})
        elif role in OPTIONAL_ROLES and value == NO_MODEL:
            chosen[role] = ""
        else:
            folder = base / os.path.expanduser(value)  # noqa: PTH111 - Path's raises on an unknown user
            is_path = value.startswith((".", "~")) or os.path.isdir(folder)  # noqa: PTH112 - and on a long name
            chosen[role] = str(folder.resolve()) if is_path else value
    return chosen


def _server(settings: Mapping[str, Any]) -> Server:
    if "server" not in settings or "model" not in settings:
        raise InputError("A server needs both its URL (server) and the name of a model on it (model).")
    return Server(**settings)
