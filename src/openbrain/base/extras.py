"""Parts of the program that need a package which is not installed by default."""

from importlib.util import find_spec

from openbrain.base.errors import SettingsError


def require_extra(extra: str, module: str) -> None:
    if not find_spec(module):
        raise SettingsError(
            f"This needs the {extra} extra. In the checkout, run `uv tool install '.[{extra}]'`."
        )
