"""Running a cached ONNX model on texts."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, Truncation

from openbrain.base.errors import ModelUnavailableError, first_line
from openbrain.models.cache import GRAPH, TOKENIZER, CachedModel

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4  # A memory runs beside the user's real work.


class Network:
    def __init__(self, model: CachedModel, max_tokens: int) -> None:
        options = onnxruntime.SessionOptions()
        # A text per thread is as fast as all threads on one text, and never spins while it waits.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        if not model.source.onnx_file:  # Our own graphs are fused already.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        onnxruntime.disable_telemetry_events()
        try:
            self._tokenizer = Tokenizer.from_file(str(model.folder / TOKENIZER)).compile()
            self._session = onnxruntime.InferenceSession(
                str(model.folder / GRAPH), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a root error.
            model.discard()
            raise ModelUnavailableError(
                f"Cannot load {model.source.location}: {first_line(error)}. "
                "Run `brain models fetch` to prepare it again."
            ) from error
        self._name = model.source.location
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._truncation = Truncation(max_tokens)

    def encode(self, text: str | tuple[str, str]) -> Encoding:
        # With `encode_special_tokens`, a "[SEP]" that the user wrote stays text.
        return self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=self._truncation
        )

    def run(self, encoding: Encoding) -> NDArray[np.float32]:
        ids = np.array([encoding.ids], np.int64)
        offered = {
            "input_ids": ids,
            "token_type_ids": np.array([encoding.type_ids], np.int64),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
            "attention_mask": np.ones_like(ids),
        }
        try:
            outputs = self._session.run(None, {name: offered[name] for name in self._inputs})
        except Exception as error:
            raise ModelUnavailableError(
                f"{self._name} does not run as a text model: {first_line(error)}. "
                "Choose another with `brain models use`."
            ) from error
        return np.asarray(outputs[0][0], np.float32)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(map(work, items) if len(items) == 1 else _threads().map(work, items))


@cache
def _threads() -> ThreadPoolExecutor:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(min(cores or 1, _MOST_THREADS), thread_name_prefix="model")
