"""The keys of model endpoints: from the environment, else from a private file in the home.

Assistants start our server and hooks without the shell's variables, and a desktop app has no shell.
"""

import os
import tomllib
from pathlib import Path

from openbrain.base.encoding import decode
from openbrain.base.errors import SettingsError
from openbrain.base.files import cause_and_cure, replacing
from openbrain.domain.settings import OPENAI_URL, EmbeddingSettings, LlmSettings

KEYS_FILE = "keys.toml"


def key_variable(endpoint: EmbeddingSettings | LlmSettings) -> str | None:
    """The name of an endpoint's key, if it is in use and has one.

    OpenAI's key goes to another host only if the user names it for that host.
    """
    provider = endpoint.provider if isinstance(endpoint, EmbeddingSettings) else "openai"
    if provider == "local" or endpoint.model in (None, "none"):
        return None
    is_openai = provider == "openai" and (endpoint.url or OPENAI_URL).rstrip("/") == OPENAI_URL
    return endpoint.api_key_variable or ("OPENAI_API_KEY" if is_openai else None)


def key_variables(*endpoints: EmbeddingSettings | LlmSettings) -> list[str]:
    return sorted(filter(None, set(map(key_variable, endpoints))))


def key_in_environment(variable: str) -> str | None:
    return os.environ.get(variable, "").strip() or None


def find_key(home: Path | None, variable: str) -> str | None:
    return key_in_environment(variable) or (saved_keys(home).get(variable) if home else None)


def saved_keys(home: Path) -> dict[str, str]:
    path = home / KEYS_FILE
    try:
        keys = tomllib.loads(decode(path.read_bytes()))
        return {name: key.strip() for name, key in keys.items()}
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}. Check its mode.") from None
    except (ValueError, AttributeError, RecursionError):  # The parser's words may quote a key.
        raise SettingsError(f"Cannot read {path}. Write each line as NAME = 'key'.") from None


def save_keys(home: Path, *endpoints: EmbeddingSettings | LlmSettings) -> list[str]:
    """Save their keys from the environment, and return a notice for each that changed."""
    import tomlkit

    given = {name: key for name in key_variables(*endpoints) if (key := key_in_environment(name))}
    path, saved = home / KEYS_FILE, saved_keys(home) if given else {}
    changed = [name for name, key in given.items() if saved.get(name) != key]
    if changed:
        try:
            document = tomlkit.parse(decode(path.read_bytes()) if path.exists() else "")
            document.update(given)
            with replacing(path) as file:
                file.write(tomlkit.dumps(document).encode(errors="replace"))
        except OSError as error:
            raise SettingsError(f"Cannot write {path}: {cause_and_cure(error)}") from None
    return [
        f"{'Replaced' if name in saved else 'Saved'} the key {name} in {path}, which only you can "
        "read, so that assistants, hooks and services have it too."
        for name in changed
    ]
