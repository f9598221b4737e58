"""Parts of the program that need a package which is not installed by default."""

from importlib.util import find_spec

from openbrain.base.errors import SettingsError

EXTRAS = {"postgres": "psycopg", "slack": "slack_sdk", "nats": "nats"}  # Each with its module.


def require_extra(extra: str) -> None:
    if not find_spec(EXTRAS[extra]):
        raise SettingsError(
            f"This needs the {extra} extra. In the checkout, run `uv tool install '.[{extra}]'`."
        )
