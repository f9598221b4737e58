"""Running a cached ONNX model on texts."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Encoding, Truncation

from openbrain.base.errors import ModelUnavailableError, first_line
from openbrain.models import tokenizer
from openbrain.models.cache import GRAPH, TOKENIZER, CachedModel
from openbrain.models.words import Pieces, Tokens

Output = NDArray[np.float32]
Result = TypeVar("Result")

_NO_OPTIMISATION = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
_BULK_FROM = 500  # Tokens at once, as in an import or a reranking.
_WORDS_KEPT = 4096
_MOST_THREADS = 4  # A memory runs beside the user's real work.


class Network:
    def __init__(self, model: CachedModel, max_tokens: int) -> None:
        self._model = model
        self._truncation = Truncation(max_tokens)
        self._sessions: dict[tuple[int, bool], onnxruntime.InferenceSession] = {}
        self._opening = threading.Lock()
        with self._explaining_damage():
            self._tokenizer = tokenizer.load(model.folder / TOKENIZER)
        # It refers to the tokenizer alone, so that an unloaded network is freed at once.
        self.pieces: Pieces = lru_cache(_WORDS_KEPT)(partial(pieces_of, self._tokenizer))

    def encode(self, text: str | tuple[str, str]) -> Encoding:
        # With `encode_special_tokens`, a "[SEP]" that the user wrote stays text.
        return self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=self._truncation
        )

    def run(
        self, texts: Sequence[Encoding | Tokens], finish: Callable[[Output], Result]
    ) -> list[Result]:
        """Run the model on each text, and pass its output to `finish`.

        One text gets two threads, for latency. Several get one each, which wastes nothing.
        """
        is_bulk = len(texts) > 1 and sum(len(each.ids) for each in texts) >= _BULK_FROM
        session = self._session(min(_cores(), 2) if len(texts) == 1 else 1, is_bulk)
        names = [each.name for each in session.get_inputs()]

        def run_one(encoding: Encoding | Tokens) -> Result:
            ids = np.array([encoding.ids], np.int64)
            offered = {
                "input_ids": ids,
                "token_type_ids": np.array([encoding.type_ids], np.int64),
                "position_ids": np.arange(ids.size, dtype=np.int64)[None],
                "attention_mask": np.ones_like(ids),
            }
            try:
                outputs = session.run(None, {name: offered[name] for name in names})
            except Exception as error:
                raise ModelUnavailableError(
                    f"{self._model.source.location} does not run as a text model: "
                    f"{first_line(error)}. Choose another with `brain models use`."
                ) from error
            return finish(np.asarray(outputs[0][0], np.float32))

        return list(map(run_one, texts) if len(texts) == 1 else _pool().map(run_one, texts))

    def _session(self, threads: int, is_bulk: bool) -> onnxruntime.InferenceSession:
        with self._opening:
            if (threads, is_bulk) not in self._sessions:
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = threads
                options.add_session_config_entry("session.force_spinning_stop", "1")
                if not is_bulk:
                    # Rearranged weights are a little quicker, but each process has its own copy.
                    # As they are in the file, all processes share them.
                    options.add_session_config_entry("session.disable_prepacking", "1")
                options.log_severity_level = 4
                if not self._model.source.onnx_file:  # Our own graphs are fused already.
                    options.graph_optimization_level = _NO_OPTIMISATION
                onnxruntime.disable_telemetry_events()
                with self._explaining_damage():
                    self._sessions[threads, is_bulk] = onnxruntime.InferenceSession(
                        str(self._model.folder / GRAPH), options, providers=["CPUExecutionProvider"]
                    )
            return self._sessions[threads, is_bulk]

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Neither library has a root error.
            cure = "Its files are sound. Free some memory and try again, or choose another model."
            if self._model.is_damaged():  # Otherwise this may be an offline machine's only copy.
                self._model.discard()
                cure = "Run `brain models fetch` to prepare it again."
            raise ModelUnavailableError(
                f"Cannot load {self._model.source.location}: {first_line(error)}. {cure}"
            ) from error


@cache
def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_cores(), thread_name_prefix="model")


def pieces_of(compiled: CompiledTokenizer, word: str) -> list[int]:
    return list(
        compiled.encode(
            word,
            add_special_tokens=False,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        ).ids
    )
