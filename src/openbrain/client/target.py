"""Where operations run: in this process, or on the server that the settings name."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openbrain.base.errors import SettingsError
from openbrain.core.operation import Operation, Result
from openbrain.core.principal import Caller
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import load_settings

if TYPE_CHECKING:
    from openbrain.client.remote import Remote

    Target = Runtime | Remote


def open_target(home: Path) -> "Target":
    settings = load_settings(home)
    if not settings.url:
        return Runtime(home, settings=settings)
    if not settings.token:
        raise SettingsError(
            f"{settings.url} needs a token. Set OPENBRAIN_TOKEN, or unset OPENBRAIN_URL."
        )
    from openbrain.client.remote import Remote

    named = settings.namespace if "namespace" in settings.model_fields_set else None
    return Remote(settings.url, settings.token, home, settings.project, named)


def run(
    target: "Target",
    operation: Operation[..., Result],
    caller: Caller,
    arguments: Mapping[str, Any],
) -> Result:
    if isinstance(target, Runtime):
        return operation.run(target, caller, arguments)
    return target.run(operation, caller, arguments)
