"""Another program's JSON or TOML settings, changed a key at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from openbrain.base.errors import SettingsError
from openbrain.doors.setup import jsonc
from openbrain.vault.document import Document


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
        """None takes the key out."""
        if self.get(*path) == value:
            return
        try:
            if self._is_toml:
                self._text = _in_toml(self._text, path, value)
            else:
                self._text = (
                    jsonc.without(self._text, path)
                    if value is None
                    else jsonc.with_value(self._text, path, value)
                )
        except (ValueError, TypeError, TOMLKitError) as error:
            raise self._unusable(error) from error
        self.values = self._parsed()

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
