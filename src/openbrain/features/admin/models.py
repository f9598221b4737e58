"""Choosing the embedding model, and preparing a machine to run it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import ValidationError

from openbrain.base.errors import InvalidInputError
from openbrain.base.paths import models_folder
from openbrain.core.catching_up import JobsRun, catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, Value
from openbrain.domain.fields import Name, Title
from openbrain.domain.keys import save_keys
from openbrain.domain.settings import EmbeddingSettings, save_section
from openbrain.domain.validation import describe
from openbrain.models.cache import CachedModel
from openbrain.models.catalogue import EMBEDDERS, MULTILINGUAL, choose_embedder
from openbrain.models.local import LocalModel
from openbrain.store import jobs, memories


class ModelInfo(Value):
    name: str
    summary: str
    in_use: bool
    downloaded: bool


class Models(Reply):
    models: list[ModelInfo]
    folder: str


class ModelsReady(JobsRun):
    models: list[str]


@operation(Right.ADMIN, writes=False, local_only=True, help_group=HelpGroup.SET_UP)
def models(context: Context) -> Models:
    """List the tested embedding models, and the models in use."""
    embedder, joiners = context.embedding.embedder, context.runtime.joiners
    in_use = [e.embedder.name for e in (context.embedding, *joiners.joined()) if e.embedder]
    listed = [
        ModelInfo(
            name=name,
            summary=tested.summary,
            in_use=name in in_use,
            downloaded=CachedModel(tested.source).is_ready(),
        )
        for name, tested in EMBEDDERS.items()
    ]
    if embedder and embedder.name not in EMBEDDERS:
        summary = f"Your own ({context.settings.embedding.provider})"
        ready = embedder.is_prepared()
        listed.append(ModelInfo(name=embedder.name, summary=summary, in_use=True, downloaded=ready))
    if for_notes := joiners.for_notes and joiners.for_notes.embedder:
        listed.append(
            ModelInfo(
                name=for_notes.name,
                summary="A second reading of short notes",
                in_use=for_notes.name in in_use,
                downloaded=for_notes.is_prepared(),
            )
        )
    helpers = {
        "The reranker": context.runtime.cross_encoder,
        "Finds the answer for `ask`": context.runtime.answerer,
        "Reads kinds, people and to-dos": context.runtime.note_models.reader,
        "Finds what lasts in a conversation": context.runtime.sifter,
        "Judges what a note ends": context.runtime.note_models.judge,
        "Finds the things that a note names": context.runtime.note_models.tagger,
    }
    listed += [
        ModelInfo(
            name=model.name, summary=role, in_use=bool(embedder), downloaded=model.is_prepared()
        )
        for role, model in helpers.items()
    ]
    if llm := context.settings.llm.model:
        listed.append(ModelInfo(name=llm, summary="The LLM", in_use=True, downloaded=True))
    return Models(models=listed, folder=str(models_folder()))


@operation(Right.ADMIN, local_only=True, commands=("models fetch",))
def models_fetch(context: Context) -> ModelsReady:
    """Download the models in use now, so that nothing needs the network later."""
    local = _local_models(context)
    for model in local:
        model.prepare(retry=True)
    return ModelsReady(models=[model.name for model in local], **dict(catch_up(context)))


@operation(Right.ADMIN, local_only=True, commands=("models import",))
def models_import(
    context: Context,
    folder: Annotated[Path, "A copy of another machine's models folder."],
) -> ModelsReady:
    """Take the models in use from a folder, for a machine that has no network."""
    local = _local_models(context)
    for model in local:
        model.cached.copy_from(folder.expanduser())
    return ModelsReady(models=[model.name for model in local], **dict(catch_up(context)))


@operation(Right.ADMIN, local_only=True, commands=("models use",))
def models_use(
    context: Context,
    model: Annotated[
        Title, "A tested name, a hub repository, a folder, the endpoint's model, or none."
    ],
    *,
    provider: Annotated[
        Literal["local", "openai", "ollama"] | None, "The default is local."
    ] = None,
    url: Annotated[Title | None, "The endpoint's base URL."] = None,
    api_key_variable: Annotated[Name | None, "The variable that holds the endpoint's key."] = None,
    onnx_file: Annotated[
        Title | None, "A ready-made ONNX file in the repository or folder."
    ] = None,
    pooling: Annotated[Literal["mean", "cls"] | None, "As the model's card says."] = None,
    query_prefix: Annotated[str | None, "Put before each query."] = None,
    passage_prefix: Annotated[str | None, "Put before each stored passage."] = None,
) -> ModelsReady:
    """Change the embedding model, and embed every memory with it. The setting is saved only if
    the model works."""
    is_known_name = model in (*EMBEDDERS, "none")
    if provider in (None, "local") and not is_known_name and Path(model).expanduser().is_dir():
        model = str(Path(model).expanduser().resolve())
    given = {
        "provider": provider,
        "model": model,
        "url": url,
        "api_key_variable": api_key_variable,
        "onnx_file": onnx_file,
        "pooling": pooling,
        "query_prefix": query_prefix,
        "passage_prefix": passage_prefix,
    }
    try:
        settings = EmbeddingSettings.model_validate(
            {k: v for k, v in given.items() if v is not None}
        )
    except ValidationError as error:
        raise InvalidInputError(describe(error, given)) from None
    runtime = context.runtime
    if embedder := choose_embedder(settings, runtime.home):
        embedder.prepare(retry=True)
        embedder.embed(["A trial."])
        embedder.unload()

    had_none = runtime.embedding.embedder is None
    context.notices.extend(save_keys(runtime.home, settings))
    save_section(runtime.home, "embedding", settings)
    runtime.refresh()
    if runtime.settings.embedding != settings:
        context.notice("Saved, but OPENBRAIN_EMBEDDING_MODEL overrides it. Unset that variable.")
    if embedder and had_none:
        _queue_reading(context)
    done = catch_up(context)
    if embedder and not done.pending_vectors:
        in_use = [runtime.embedding, *runtime.joiners.allowed]
        with runtime.database.writing() as connection:
            runtime.embedding.forget_models(connection, in_use)
    return ModelsReady(models=[embedder.name] if embedder else [], **dict(done))


def _queue_reading(context: Context) -> None:
    """Have the background read what was saved, or upgraded, while there was no model."""
    with context.runtime.database.writing() as connection:
        kept = memories.kept_namespaces_by_number(connection)
        for kind in (jobs.READ, jobs.NAMES):
            jobs.enqueue_anew(connection, kind, kept, context.now)


def _local_models(context: Context) -> list[LocalModel]:
    """Those in use. Few stores need the multilingual model, so it is only here once it joins."""
    runtime = context.runtime
    if not context.embedding.embedder:
        return []
    runtime.joiners.update(context.notice)
    extra = runtime.joiners.multilingual
    is_unneeded = extra and extra not in runtime.joiners.joined()
    return [e for e in runtime.local_models() if not (is_unneeded and e.name == MULTILINGUAL)]
