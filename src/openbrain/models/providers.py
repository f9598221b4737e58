"""The providers of LLMs that are known by name, and the models that a server has."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from openbrain.base.errors import ModelUnavailableError
from openbrain.domain.settings import OLLAMA_URL, OPENAI_URL
from openbrain.models.addresses import address

ProviderName = Literal[
    "ollama", "llama.cpp", "lmstudio", "openai", "anthropic", "gemini", "deepseek", "azure"
]

_LOOK_SECONDS = 2
# Other programs use these ports too, and a proxy among them may lead to a paid service.
_OWNER = {"llama.cpp": "llamacpp", "lmstudio": "organization_owner"}
_NOT_FOR_CHAT = ("embed", "rerank", "bert")


class Hosted(NamedTuple):
    url: str | None  # None if each customer has their own.
    key_variable: str


LOCAL: dict[ProviderName, str] = {
    "ollama": f"{OLLAMA_URL}/v1",
    "llama.cpp": "http://127.0.0.1:8080/v1",
    "lmstudio": "http://127.0.0.1:1234/v1",
}
HOSTED: dict[ProviderName, Hosted] = {
    "openai": Hosted(OPENAI_URL, "OPENAI_API_KEY"),
    "anthropic": Hosted("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "gemini": Hosted("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "deepseek": Hosted("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "azure": Hosted(None, "AZURE_OPENAI_API_KEY"),
}


def local_models(provider: ProviderName, url: str) -> list[str]:
    """The chat models that this program runs by itself there. None if it does not answer."""
    with suppress(ModelUnavailableError, AttributeError, KeyError, TypeError):
        if provider == "ollama":  # Only its own API tells which models run in its cloud.
            rows = _rows(address(url.rstrip("/").removesuffix("/v1"), "api/tags"), "models")
            found = {
                row["name"]: f"{row['name']} {(row.get('details') or {}).get('family')}"
                for row in rows
                if not (row.get("remote_host") or row["name"].endswith(("-cloud", ":cloud")))
            }
        else:
            rows = _rows(address(url, "models"), "data")
            found = {e["id"]: e["id"] for e in rows if e.get("owned_by") == _OWNER[provider]}
        return [name for name, about in found.items() if _is_for_chat(about)]
    return []


def listed_models(url: str, home: Path, key_variable: str | None) -> list[str]:
    """The chat models that any endpoint offers, if it tells."""
    with suppress(AttributeError, KeyError, TypeError):
        rows = _rows(address(url, "models"), "data", home, key_variable)
        return [row["id"] for row in rows if _is_for_chat(row["id"])]
    return []


def _is_for_chat(about: str) -> bool:
    return not any(word in about.lower() for word in _NOT_FOR_CHAT)


def _rows(
    url: str, field: str, home: Path | None = None, key_variable: str | None = None
) -> list[dict[str, Any]]:
    from openbrain.models.http import Endpoint

    with closing(Endpoint(url, home, key_variable, _LOOK_SECONDS)) as endpoint:
        return list(endpoint.get()[field])
