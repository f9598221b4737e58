"""The tested models, and the embedder that the settings ask for."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from openbrain.base.errors import SettingsError
from openbrain.base.wording import did_you_mean
from openbrain.domain.settings import EmbeddingSettings, SearchSettings
from openbrain.models.cache import WEIGHTS_FOLDER, Source
from openbrain.models.embedder import Calibration, Embedder, Recipe
from openbrain.models.endpoint import EndpointEmbedder
from openbrain.models.local import E5_SMALL, LocalEmbedder

NO_MODEL = "none"
DEFAULT = "e5-small-v2"
MULTILINGUAL = "multilingual-MiniLM-L12-v2"
FOR_NOTES = "mpnet-for-notes"
MPNET = Source(
    "sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130"
)


@dataclass(frozen=True)
class TestedModel:
    source: Source
    recipe: Recipe
    summary: str


_E5 = Recipe(query_prefix="query: ", passage_prefix="passage: ", near_duplicate=0.97)
_ENGLISH: dict[str, Any] = {"reads_only_english": True, "trust_abroad": 0.2}

EMBEDDERS = {
    DEFAULT: TestedModel(
        E5_SMALL,
        replace(_E5, calibration=Calibration(0.755, 0.031), **_ENGLISH),
        "English; the best recall",
    ),
    "all-MiniLM-L6-v2": TestedModel(
        Source(
            "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
        ),
        Recipe(max_tokens=256, calibration=Calibration(0.096, 0.107), **_ENGLISH),
        "English; twice as fast",
    ),
    MULTILINGUAL: TestedModel(
        Source(
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        ),
        Recipe(max_tokens=256, calibration=Calibration(0.108, 0.115)),
        "50 languages, and across them",
    ),
}

NOTES_WEIGHTS = WEIGHTS_FOLDER / "notes.safetensors"
_FOR_NOTES = Recipe(
    max_tokens=128, calibration=Calibration(0.054, 0.105), trust=2, only_notes=True, **_ENGLISH
)

# Families that are much worse without their prefixes, by a part of their name.
_RECIPE_BY_FAMILY = {
    "e5-": _E5,
    "nomic-embed": Recipe(query_prefix="search_query: ", passage_prefix="search_document: "),
}


def choose_embedder(settings: EmbeddingSettings, home: Path | None = None) -> Embedder | None:
    """The embedder that the settings name, if any. Nothing is fetched or loaded yet.

    An endpoint finds its saved key in `home`.
    """
    name = settings.model
    if name == NO_MODEL:
        return None
    family = next((r for part, r in _RECIPE_BY_FAMILY.items() if part in name.lower()), Recipe())
    if settings.provider != "local":
        return EndpointEmbedder(settings, _customised(family, settings), home)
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


def joining_embedders(
    configured: Embedder | None, settings: SearchSettings
) -> tuple[LocalEmbedder | None, LocalEmbedder | None]:
    """The model for notes and the multilingual one, as far as each may join that embedder.

    Unless they are forced, the first joins only the default, and the second only an English one.
    """
    if configured is None:
        return None, None
    for_notes = multilingual = None
    if _may_join(settings.note_model, configured.name == DEFAULT):
        for_notes = LocalEmbedder(FOR_NOTES, replace(MPNET, adapter=NOTES_WEIGHTS), _FOR_NOTES)
    is_useful = configured.recipe.reads_only_english
    if _may_join(settings.multilingual, is_useful) and configured.name != MULTILINGUAL:
        tested = EMBEDDERS[MULTILINGUAL]
        # No say in English, so that one person's languages do not move another's ranking.
        recipe = replace(tested.recipe, trust=0, trust_abroad=2)
        multilingual = LocalEmbedder(MULTILINGUAL, tested.source, recipe)
    return for_notes, multilingual


def _may_join(setting: bool | str, is_useful: bool) -> bool:
    return is_useful if setting == "auto" else bool(setting)


def _customised(recipe: Recipe, settings: EmbeddingSettings) -> Recipe:
    adjustable = {"query_prefix", "passage_prefix", "pooling", "near_duplicate"}
    changes = settings.model_dump(include=adjustable, exclude_none=True)
    if changes.keys() - {"near_duplicate"}:  # Its cosines are no longer those that we measured.
        changes["calibration"] = None
    return replace(recipe, **changes)
