"""The tested models, and the embedder that the settings ask for."""

from dataclasses import dataclass, replace

from openbrain.base.errors import SettingsError
from openbrain.base.wording import did_you_mean
from openbrain.domain.settings import EmbeddingSettings
from openbrain.models.cache import Source
from openbrain.models.embedder import Embedder, Recipe
from openbrain.models.endpoint import EndpointEmbedder
from openbrain.models.local import E5_SMALL, LocalEmbedder

NO_MODEL = "none"


@dataclass(frozen=True)
class TestedModel:
    source: Source
    recipe: Recipe
    summary: str


_E5 = Recipe(query_prefix="query: ", passage_prefix="passage: ", near_duplicate=0.97)

EMBEDDERS = {
    "e5-small-v2": TestedModel(
        E5_SMALL,
        replace(_E5, unrelated_below=0.75),
        "English; the best recall",
    ),
    "all-MiniLM-L6-v2": TestedModel(
        Source(
            "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
        ),
        Recipe(max_tokens=256),
        "English; twice as fast",
    ),
    "multilingual-MiniLM-L12-v2": TestedModel(
        Source(
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        ),
        Recipe(max_tokens=256),
        "50 languages, and across them",
    ),
}

# Families that are much worse without their prefixes, by a part of their name.
_RECIPE_BY_FAMILY = {
    "e5-": _E5,
    "nomic-embed": Recipe(query_prefix="search_query: ", passage_prefix="search_document: "),
}


def choose_embedder(settings: EmbeddingSettings) -> Embedder | None:
    """The embedder that the settings name, if any. Nothing is fetched or loaded yet."""
    name = settings.model
    if name == NO_MODEL:
        return None
    family = next((r for part, r in _RECIPE_BY_FAMILY.items() if part in name.lower()), Recipe())
    if settings.provider != "local":
        return EndpointEmbedder(settings, _customised(family, settings))
    for short_name, tested in EMBEDDERS.items():
        if name in (short_name, tested.source.location) and not settings.onnx_file:
            return LocalEmbedder(short_name, tested.source, _customised(tested.recipe, settings))
    if "/" not in name and "\\" not in name:
        raise SettingsError(
            f"There is no model called {name!r}.{did_you_mean(name, EMBEDDERS)} "
            f"Use one of {', '.join(EMBEDDERS)}, a hub repository (owner/name), "
            "a folder, or none."
        )
    source = Source(name, onnx_file=settings.onnx_file)
    return LocalEmbedder(name, source, _customised(family, settings))


def _customised(recipe: Recipe, settings: EmbeddingSettings) -> Recipe:
    adjustable = {"query_prefix", "passage_prefix", "pooling", "near_duplicate"}
    return replace(recipe, **settings.model_dump(include=adjustable, exclude_none=True))
