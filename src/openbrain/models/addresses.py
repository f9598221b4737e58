"""From the URL that a user gives to the one that is called, and how a key travels there."""

from urllib.parse import SplitResult, urlsplit

from openbrain.base.errors import ModelUnavailableError

_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_AZURE_DEPLOYMENT = "/openai/deployments/"
_AZURE_VERSION = "api-version=2024-10-21"  # The first stable one that takes a JSON schema.


def address(base: str, route: str) -> str:
    """The URL of a route. `base` may have a query, or be a whole URL as Azure's portal shows it."""
    parts = _split(base)
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
    if not path and (parts.hostname or "").endswith(_AZURE_HOSTS):
        path = "/openai/v1"
    query = parts.query or (_AZURE_VERSION if _AZURE_DEPLOYMENT in path else "")
    return parts._replace(path=f"{path}/{route}", query=query).geturl()


def key_header(url: str, key: str) -> dict[str, str]:
    """Azure's dated API takes a bearer for an Entra token (a JWT), and a key under its own name."""
    if "api-version=" in _split(url).query and not key.startswith("eyJ"):
        return {"api-key": key}
    return {"Authorization": f"Bearer {key}"}


def is_on_this_machine(url: str) -> bool:
    return _split(url).hostname in ("127.0.0.1", "localhost", "::1")


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        raise ModelUnavailableError("The endpoint's url is no valid URL. Correct it.") from None
