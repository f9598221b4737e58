"""Whether the endpoints' keys reach the programs that start without this shell."""

import stat
import sys
from collections.abc import Iterator
from functools import partial

from openbrain.base.errors import SettingsError
from openbrain.base.masking import Masker
from openbrain.core.context import Context
from openbrain.domain.keys import KEYS_FILE, key_in_environment, key_variable, save_keys, saved_keys
from openbrain.domain.settings import EmbeddingSettings, LlmSettings
from openbrain.features.admin.findings import Finding

_RULE = "api-key"
_MEND = f"`brain doctor --fix --rule {_RULE}`"


def check_keys(context: Context) -> Iterator[Finding]:
    home, settings = context.runtime.home, context.settings
    try:
        saved = saved_keys(home)
    except SettingsError as error:
        yield Finding("error", _RULE, str(error))
        return
    endpoints: list[EmbeddingSettings | LlmSettings] = [settings.embedding, settings.llm]
    for variable, endpoint in {key_variable(each): each for each in endpoints}.items():
        if not variable:
            continue
        key, name = key_in_environment(variable), Masker().text(variable)
        save = partial(_save, context, endpoint)
        if not (key or saved.get(variable)):
            message = f"The key {name} is neither set nor saved. Set it, and run {_MEND}."
            yield Finding("warning", _RULE, message)
        elif not key or context.caller.is_remote:  # A server's environment is not its caller's.
            continue
        elif not saved.get(variable):
            message = (
                f"The key {name} is only in this shell's environment, so assistants, hooks and "
                f"services do not get it. To save it, run {_MEND}."
            )
            yield Finding("warning", _RULE, message, repair=save)
        elif saved[variable] != key:
            message = (
                f"The key {name} in this shell differs from the saved one, which assistants, hooks "
                f"and services use. To save this shell's in its place, run {_MEND}."
            )
            yield Finding("warning", _RULE, message, repair_by_name=save)
    file = home / KEYS_FILE
    if saved and sys.platform != "win32" and file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        message = f"Other users may read {file}. Give it the mode 600."
        yield Finding("warning", _RULE, message, repair=lambda: file.chmod(0o600))


def _save(context: Context, endpoint: EmbeddingSettings | LlmSettings) -> None:
    context.notices.extend(save_keys(context.runtime.home, endpoint))
