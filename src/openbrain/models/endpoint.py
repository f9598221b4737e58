"""Embedding through an OpenAI-compatible or Ollama endpoint."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.paths import models_folder
from openbrain.domain.keys import key_variable
from openbrain.domain.memory import digest
from openbrain.domain.settings import OLLAMA_URL, OPENAI_URL, EmbeddingSettings
from openbrain.models.addresses import address
from openbrain.models.embedder import Recipe
from openbrain.models.failures import RememberedFailure
from openbrain.models.habits import HabitsFile

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from openbrain.models.http import Endpoint

_USUAL_URL = {"openai": OPENAI_URL, "ollama": OLLAMA_URL}
_BATCH = 32
_SHORTEST_SPLIT = 64
_REMEMBER_FAILURE_SECONDS, _REMEMBER_SILENCE_SECONDS = 30, 120
_SECONDS_PER_TEXT = 0.1
_BACKGROUND_TIMEOUT_SECONDS = 40
# llama.cpp's "physical batch size" is a limit on one text.
_TOO_MANY = re.compile(r"(?<!physical )batch|too many inputs", re.IGNORECASE)


class _Limits(BaseModel):
    model_config = ConfigDict(defer_build=True)

    batch: int = Field(default=_BATCH, ge=1)
    takes_format: bool = True


class EndpointEmbedder:
    def __init__(self, settings: EmbeddingSettings, recipe: Recipe, home: Path | None) -> None:
        self.name = settings.model
        self.recipe = recipe
        self._base = (settings.url or _USUAL_URL[settings.provider]).rstrip("/")
        # The host counts, as some servers answer with their one model whatever name is asked for.
        host = self._base.partition("?")[0].partition("://")[2].rpartition("@")[2]
        self.identity = f"{settings.provider} {host} {settings.model} {recipe.passage_prefix!r}"
        self._settings = settings
        self._home = home
        self._habits = HabitsFile(home, _Limits, self.identity)
        self._limits = self._habits.read()
        self._connected: Endpoint | None = None
        self._failure: tuple[float, str] | None = None
        # On disk, or each command would wait for a hung endpoint anew.
        file = models_folder() / f"endpoint-{digest(self.identity)[:8]}.failed"
        self._silence = RememberedFailure(file, _REMEMBER_SILENCE_SECONDS, str(settings.timeout))

    def is_prepared(self) -> bool:
        return True

    def prepare(self, *, retry: bool = False) -> None:
        if retry:
            self._failure = None

    def unload(self) -> None:
        endpoint, self._connected = self._connected, None
        if endpoint:
            endpoint.close()

    def embed(self, texts: Sequence[str], *, is_awaited: bool = False) -> "NDArray[np.float32]":
        if self._failure and time.monotonic() < self._failure[0]:
            raise ModelUnavailableError(self._failure[1])
        if is_awaited and (reason := self._silence.recent()):
            raise ModelUnavailableError(reason)
        from openbrain.models.http import TimedOutError

        timeout = self._settings.timeout + _SECONDS_PER_TEXT * (min(len(texts), _BATCH) - 1)
        timeout = timeout if is_awaited else max(timeout, _BACKGROUND_TIMEOUT_SECONDS)
        try:
            made = self._embed_in_batches(texts, timeout)
        except TimedOutError as error:
            self._silence.record(str(error))  # The background still tries, and waits for longer.
            raise
        except ModelUnavailableError as error:
            self._failure = (time.monotonic() + _REMEMBER_FAILURE_SECONDS, str(error))
            raise
        self._silence.clear()
        return made

    def _embed_in_batches(self, texts: Sequence[str], timeout: float) -> "NDArray[np.float32]":
        import numpy as np

        made, at = [], 0
        while batch := texts[at : at + self._limits.batch]:  # A refusal may lower that on the way.
            made.append(self._embed_fitting(batch, timeout))
            at += len(batch)
        return np.concatenate(made)

    def _embed_fitting(self, texts: Sequence[str], timeout: float) -> "NDArray[np.float32]":
        """Embed the texts, in a way that the endpoint takes.

        One that is too long for it gets the mean of its halves' vectors.
        """
        import numpy as np

        from openbrain.models.http import RefusedError

        try:
            return self._request(texts, timeout)
        except RefusedError as error:
            if "encoding_format" in error.said and self._limits.takes_format:
                self._learn(takes_format=False)
                return self._embed_fitting(texts, timeout)
            if len(texts) > 1 and _TOO_MANY.search(error.said):
                self._learn(batch=len(texts) // 2)
                return self._embed_in_batches(texts, timeout)
            if not error.is_too_long:
                raise
            if len(texts) > 1:
                return np.concatenate([self._embed_fitting([text], timeout) for text in texts])
            (text,) = texts
            if len(text) < _SHORTEST_SPLIT:
                raise
            halves = [text[: len(text) // 2], text[len(text) // 2 :]]
            return np.asarray(self._embed_in_batches(halves, timeout).mean(axis=0, keepdims=True))

    def _learn(self, **limits: int) -> None:
        self._limits = self._limits.model_copy(update=limits)
        self._habits.write(self._limits)

    def _request(self, texts: Sequence[str], timeout: float) -> "NDArray[np.float32]":
        import numpy as np

        endpoint = self._endpoint()
        body: dict[str, Any] = {"model": self.name, "input": list(texts)}
        is_ollama = self._settings.provider == "ollama"
        if is_ollama:
            body["truncate"] = False  # Or it cuts long input silently.
        elif self._limits.takes_format:
            body["encoding_format"] = "float"
        reply = endpoint.post(body, timeout)
        try:
            if is_ollama:
                rows = reply["embeddings"]
            else:
                # Gemini leaves out an index of 0. Rows that all lack one keep their order.
                ordered = sorted(reply["data"], key=lambda row: row.get("index") or 0)
                rows = [row["embedding"] for row in ordered]
            vectors = np.array(rows, np.float32)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise endpoint.bad_reply("holds no list of vectors") from error
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise endpoint.bad_reply("does not hold one vector for each text")
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise endpoint.bad_reply("holds an empty or invalid vector")
        return vectors

    def _endpoint(self) -> "Endpoint":
        from openbrain.models.http import Endpoint

        if self._connected is None:
            settings, base = self._settings, self._base
            if settings.provider == "ollama":
                url = base.removesuffix("/v1") + "/api/embed"
            else:
                url = address(base, "embeddings")
            self._connected = Endpoint(url, self._home, key_variable(settings))
        return self._connected
