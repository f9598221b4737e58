"""Finding, trying and saving an LLM."""

import time
from contextlib import closing
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from openbrain.base.errors import InvalidInputError, ModelUnavailableError
from openbrain.base.masking import Masker
from openbrain.base.wording import shorten
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.domain.fields import Name, Title
from openbrain.domain.keys import find_key, key_variable, save_keys
from openbrain.domain.settings import OPENAI_URL, LlmSettings, save_section
from openbrain.domain.validation import describe
from openbrain.models.chat_request import Dialect
from openbrain.models.llm import Llm
from openbrain.models.providers import HOSTED, LOCAL, ProviderName, listed_models, local_models

_MOST_TRIED = 3  # Each has to be loaded, which may take a minute.
_LOADING_SECONDS = 120
_TASK = "Name the city that the office is in now."
_NOTE = {"text": "Our office moved from Berlin to Lisbon last week."}
_KEPT = ("timeout", "calls_per_job", "think")


class LlmChosen(Reply):
    in_use: bool
    model: str | None = None
    url: str | None = None
    others: list[str] = Field(default_factory=list)  # Found on this machine too.


class _Office(BaseModel):
    model_config = ConfigDict(defer_build=True)

    city: Title


@operation(Right.ADMIN, local_only=True, commands=("models llm",))
def models_llm(
    context: Context,
    model: Annotated[
        Title | None, "Its name, or none. Left out, the one in use, else one on this machine."
    ] = None,
    *,
    provider: Annotated[ProviderName | None, "Sets the usual URL and key variable."] = None,
    url: Annotated[Title | None, "The base URL of an OpenAI-compatible endpoint."] = None,
    api_key_variable: Annotated[Name | None, "The variable that holds the endpoint's key."] = None,
    timeout: Annotated[float | None, "Seconds to wait for one reply."] = None,
    think: Annotated[Literal["on", "off"] | None, "Whether it may think. Off at first."] = None,
) -> LlmChosen:
    """Find an LLM, try it on a made-up note, and save it if it works. A hosted one is used only
    if you name it."""
    if model == "none":
        _save(context, LlmSettings())
        return LlmChosen(in_use=False)
    current = context.settings.llm
    given = {"api_key_variable": api_key_variable, "timeout": timeout, "think": think}
    if current.model and not (provider or url) and model in (None, current.model):
        given["api_key_variable"] = api_key_variable or current.api_key_variable
        return _use(context, _settings(given, model=current.model, url=current.url))
    if provider in HOSTED:
        usual = HOSTED[provider]
        url = url or usual.url
        # A provider's key goes to another host only if the user names it for that host.
        if usual.url in (None, (url or "").rstrip("/")):
            given["api_key_variable"] = api_key_variable or usual.key_variable
        if not url:
            raise InvalidInputError(f"Give the address of your {provider} resource with --url.")
    elif provider and model:
        url = url or LOCAL[provider]
    elif provider or not url:
        servers = {provider: url or LOCAL[provider]} if provider else LOCAL
        return _find(context, servers, model, given)
    if not model:
        raise InvalidInputError(_ask_for_a_name(context, provider, _settings(given, url=url)))
    return _use(context, _settings(given, model=model, url=url))


def _find(
    context: Context, servers: dict[ProviderName, str], wanted: str | None, given: dict[str, Any]
) -> LlmChosen:
    """Use that model, or the first that works, among those on this machine."""
    found = [(name, url) for kind, url in servers.items() for name in local_models(kind, url)]
    fitting = [each for each in found if not wanted or each[0] in (wanted, f"{wanted}:latest")]
    failures = []
    for name, url in fitting[:_MOST_TRIED]:
        try:
            chosen = _use(context, _settings(given, model=name, url=url), is_named=bool(wanted))
        except ModelUnavailableError as error:
            failures.append(f"Passed over {name}. {error}")
            continue
        context.notices.extend(failures)
        chosen.others = [other for other, _ in found if other != name]
        return chosen
    if failures:
        raise ModelUnavailableError(f"Nothing was saved. {' '.join(failures)}")
    if found:
        next_step = f"Name one of {shorten(', '.join(name for name, _ in found), 300)}"
    else:
        next_step = "Start Ollama, llama.cpp or LM Studio with a chat model"
    home = context.runtime.home
    with_key = [name for name, each in HOSTED.items() if find_key(home, each.key_variable)]
    raise ModelUnavailableError(
        f"Found no {wanted or 'LLM'} on this machine. {next_step}, or name a hosted one, which "
        f"will receive your memories: `brain models llm {wanted or 'MODEL'} --provider NAME`."
        + (f" You have a key for {', '.join(with_key)}." if with_key else "")
    )


def _ask_for_a_name(context: Context, provider: str | None, settings: LlmSettings) -> str:
    """A model that may cost money is never chosen for the user."""
    names = []
    if not provider and settings.url:
        names = listed_models(settings.url, context.runtime.home, settings.api_key_variable)
    offer = f" It has {shorten(', '.join(names), 300)}." if names else ""
    return f"Name the model too, after `brain models llm`.{offer}"


def _settings(given: dict[str, Any], **more: str | None) -> LlmSettings:
    values = {name: value for name, value in (given | more).items() if value is not None}
    try:
        return LlmSettings.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError(describe(error, values)) from None


def _use(context: Context, settings: LlmSettings, *, is_named: bool = True) -> LlmChosen:
    home, variable = context.runtime.home, key_variable(settings)
    if variable and not find_key(home, variable):
        name = Masker().text(variable)
        raise InvalidInputError(f"There is no key. Put it into the variable {name}, and try again.")
    kept = context.settings.llm.model_dump(include=set(_KEPT) - settings.model_fields_set)
    city = _try(context, settings.model_copy(update=kept))
    if "lisbon" not in city.lower() or "berlin" in city.lower():
        verdict = (
            f"{settings.model} got an easy question wrong (it said {shorten(city, 40)!r}), so the "
            "local models may do better. Try a larger one."
        )
        if not is_named:
            raise ModelUnavailableError(verdict)
        context.notice(verdict)
    _save(context, settings)
    url = Masker().text(settings.url or OPENAI_URL)
    return LlmChosen(in_use=True, model=settings.model, url=url)


def _try(context: Context, settings: LlmSettings) -> str:
    """Its answer to a question that holds nothing of the user's. Its dialect is learned anew."""
    patient = {"timeout": max(settings.timeout, _LOADING_SECONDS), "calls_per_job": 6}
    with closing(Llm(settings.model_copy(update=patient), context.runtime.home)) as llm:
        llm.learn(Dialect())
        llm.ask(_TASK, _NOTE, _Office)
        started = time.monotonic()  # Once more, now that it is loaded and its dialect is known.
        city = llm.ask(_TASK, _NOTE, _Office).city
        seconds = time.monotonic() - started
        if departures := llm.dialect.departures(may_think=settings.think):
            context.notice(f"{settings.model} {'; '.join(departures)}.")
    if seconds > settings.timeout / 4:  # Real prompts are many times as long.
        context.notice(
            f"It took {seconds:.0f} seconds over a short question, and real ones get "
            f"{settings.timeout:g}. Give it more with `brain models llm --timeout SECONDS`."
        )
    return city


def _save(context: Context, settings: LlmSettings) -> None:
    runtime = context.runtime
    context.notices.extend(save_keys(runtime.home, settings))
    save_section(runtime.home, "llm", settings, keep=_KEPT)
    runtime.refresh()
    if runtime.settings.llm.model != settings.model:
        context.notice("Saved, but WIKI_COMPILE_MODEL overrides it. Unset that variable.")
