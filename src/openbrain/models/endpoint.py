"""Embedding through an OpenAI-compatible or Ollama endpoint."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.paths import models_folder
from openbrain.domain.memory import digest
from openbrain.domain.settings import OPENAI_URL, EmbeddingSettings, api_key
from openbrain.models.embedder import Recipe
from openbrain.models.failures import RememberedFailure

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from openbrain.models.http import Endpoint

_USUAL_URL = {"openai": OPENAI_URL, "ollama": "http://127.0.0.1:11434"}
_BATCH = 32
_SHORTEST_SPLIT = 64
_REMEMBER_FAILURE_SECONDS, _REMEMBER_SILENCE_SECONDS = 30, 120
_SECONDS_PER_TEXT = 0.1
_BACKGROUND_TIMEOUT_SECONDS = 40


class EndpointEmbedder:
    def __init__(self, settings: EmbeddingSettings, recipe: Recipe) -> None:
        self.name = settings.model
        self.recipe = recipe
        self._base = (settings.url or _USUAL_URL[settings.provider]).rstrip("/")
        # The host counts, as some servers answer with their one model whatever name is asked for.
        host = self._base.partition("://")[2].rpartition("@")[2]
        self.identity = f"{settings.provider} {host} {settings.model} {recipe.passage_prefix!r}"
        self._settings = settings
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
        import numpy as np

        from openbrain.models.http import NoAnswerError

        batches = [texts[at : at + _BATCH] for at in range(0, len(texts), _BATCH)]
        timeout = self._settings.timeout + _SECONDS_PER_TEXT * (len(batches[0]) - 1)
        timeout = timeout if is_awaited else max(timeout, _BACKGROUND_TIMEOUT_SECONDS)
        try:
            made = np.concatenate([self._embed_fitting(each, timeout) for each in batches])
        except NoAnswerError as error:
            self._silence.record(str(error))  # The background still tries, and waits for longer.
            raise
        except ModelUnavailableError as error:
            self._failure = (time.monotonic() + _REMEMBER_FAILURE_SECONDS, str(error))
            raise
        self._silence.clear()
        return made

    def _embed_fitting(self, texts: Sequence[str], timeout: float) -> "NDArray[np.float32]":
        """Embed the texts.

        One that is too long for the endpoint gets the mean of its halves' vectors.
        """
        import numpy as np

        from openbrain.models.http import InputTooLongError

        try:
            return self._request(texts, timeout)
        except InputTooLongError:
            if len(texts) > 1:
                return np.concatenate([self._embed_fitting([text], timeout) for text in texts])
            (text,) = texts
            if len(text) < _SHORTEST_SPLIT:
                raise
            halves = self._embed_fitting([text[: len(text) // 2], text[len(text) // 2 :]], timeout)
            return np.asarray(halves.mean(axis=0, keepdims=True))

    def _request(self, texts: Sequence[str], timeout: float) -> "NDArray[np.float32]":
        import numpy as np

        endpoint = self._endpoint()
        body: dict[str, Any] = {"model": self.name, "input": list(texts)}
        is_ollama = self._settings.provider == "ollama"
        # Ollama cuts long input silently unless it is told not to.
        reply = endpoint.post(
            body | ({"truncate": False} if is_ollama else {"encoding_format": "float"}), timeout
        )
        try:
            if is_ollama:
                rows = reply["embeddings"]
            else:
                rows = [row["embedding"] for row in sorted(reply["data"], key=lambda r: r["index"])]
            vectors = np.array(rows, np.float32)
        except (KeyError, TypeError, ValueError) as error:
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
                url = base.removesuffix("/embeddings") + "/embeddings"
            self._connected = Endpoint(url, api_key(base, settings.api_key_variable))
        return self._connected
