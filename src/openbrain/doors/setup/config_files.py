"""Another program's JSON or TOML settings, changed a key at a time."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from openbrain.base.errors import SettingsError
from openbrain.doors.setup import jsonc
from openbrain.markdown.document import Document


def bytes_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}. Check its mode.") from error


class ConfigFile:
    def __init__(self, path: Path, data: bytes | None) -> None:
        self.path = path
        self._document = Document(str(path), data or b"", mask=False)
        self._is_toml = path.suffix == ".toml"
        self._text = self._document.text
        self.values = self._parsed()

    @property
    def data(self) -> bytes:
        return self._document.with_text(self._text)

    def get(self, *path: str) -> Any:
        value: Any = self.values
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def set(self, path: Sequence[str], value: Any) -> None:
        """Set a key, or with None take it out. No edit is accepted that changes any other value."""
        if (old := self.get(*path)) == value:
            return
        wanted, before = _pruned(_with(self.values, path, value)), self._text
        if not self._is_toml:
            ways = [_in_json]
        elif old is None and isinstance(value, dict):
            ways = [_appended_to_toml, _in_toml]
        else:
            ways = [_in_toml]
        for way in ways:
            with suppress(ValueError, TypeError, TOMLKitError, SettingsError):
                self._text = way(before, path, value)
                if _pruned(values := self._parsed()) == wanted:
                    self.values = values
                    return
        self._text = before
        raise SettingsError(
            f"{self.path} was left alone, as {'.'.join(path)} cannot be set without disturbing "
            "the rest. Set it by hand."
        )

    def _parsed(self) -> dict[str, Any]:
        try:
            return dict(
                tomlkit.parse(self._text).unwrap() if self._is_toml else jsonc.loads(self._text)
            )
        except (ValueError, TOMLKitError) as error:
            raise self._unusable(error) from error

    def _unusable(self, error: Exception) -> SettingsError:
        return SettingsError(
            f"{self.path} was left alone, as it cannot be read: {error}. Correct it, and try again."
        )


def _with(values: Any, path: Sequence[str], value: Any) -> Any:
    if not path:
        return value
    own = values if isinstance(values, dict) else {}
    return own | {path[0]: _with(own.get(path[0]), path[1:], value)}


def _pruned(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: inner for key, each in value.items() if (inner := _pruned(each)) not in (None, {})}


def _in_json(text: str, path: Sequence[str], value: Any) -> str:
    return jsonc.without(text, path) if value is None else jsonc.with_value(text, path, value)


def _appended_to_toml(text: str, path: Sequence[str], value: Any) -> str:
    """The text with the value as a new table at its end.

    There, a table cannot take in keys that follow it, nor part a comment from its own.
    """
    table = tomlkit.dumps(_with({}, path, value))
    if not text:
        return table
    return text.removesuffix("\n") + "\n\n" + table


def _in_toml(text: str, path: Sequence[str], value: Any) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in path[:-1]:
        table = table.setdefault(key, {})
    if value is None:
        del table[path[-1]]
    else:
        table[path[-1]] = value
    return tomlkit.dumps(document)
