"""Runs an ONNX sentence model: texts to tokens, tokens to vectors, and vectors to one a text."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hitherto.errors import FileError, listing, shorten
from hitherto.kernels.arrays import Array, Floats, Ints
from hitherto.kernels.threads import parallel
from hitherto.steps.text.progress import bar_options

# Each takes vectors by text and token.
POOLINGS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda vectors: vectors.mean(axis=1, dtype=np.float64),
    "cls": lambda vectors: vectors[:, 0],
    "max": lambda vectors: vectors.max(axis=1),
    "lasttoken": lambda vectors: vectors[:, -1],
}
# The output of a network that does its own pooling.
POOLED = "sentence_embedding"
_TOKEN_OUTPUTS = ("last_hidden_state", "token_embeddings")
_INPUTS: dict[str, Callable[[Ints], Array]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.indices(ids.shape)[1],
}
# Smaller batches spend longer on loading weights, and larger ones leave the cache.
_BATCH_TOKENS = 512
# So many texts are held as tokens at a time.
_SORTED_TEXTS = 1 << 14


class Settings(NamedTuple):
    # A key of `POOLINGS`, or `POOLED`.
    pooling: str
    normalize: bool
    lower_case: bool
    max_tokens: int


class Network:
    """A model's weights, ready to run on any thread."""

    def __init__(self, weights: bytes, path: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # A batch on each thread is faster than all threads on one batch, and survives a fork.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised, so they need not be printed too.
        # Weights kept in other files would escape the hash. None can be found under a file.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(path.resolve())
        )
        try:
            self._session = onnxruntime.InferenceSession(
                weights, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # Its errors share no narrower base.
            raise FileError(
                f"ONNX Runtime cannot load {str(path)!r} ({shorten(str(error).strip(), 300)}). "
                "The model must be whole in that one file, and use only standard operators."
            ) from error
        self._inputs = {
            each.name: np.int32 if each.type == "tensor(int32)" else np.int64
            for each in self._session.get_inputs()
        }
        self.outputs: list[str] = [each.name for each in self._session.get_outputs()]
        if not self._inputs.keys() <= _INPUTS.keys() or {POOLED, *_TOKEN_OUTPUTS}.isdisjoint(
            self.outputs
        ):
            raise FileError(
                f"{str(path)!r} takes {listing(self._inputs)} and gives {listing(self.outputs)}. "
                f"Choose a model for text embeddings, which takes only {listing(_INPUTS)} and "
                f"gives one of {listing([*_TOKEN_OUTPUTS, POOLED])}."
            )

    def run(self, ids: Ints, pooling: str) -> Floats:
        """A vector for each row of token numbers."""
        given = {name: _INPUTS[name](ids).astype(kind) for name, kind in self._inputs.items()}
        by_token = next((name for name in _TOKEN_OUTPUTS if name in self.outputs), None)
        try:
            (found,) = self._session.run([POOLED if pooling == POOLED else by_token], given)
        except Exception as error:
            raise FileError(
                f"The model failed on a text of {ids.shape[1]:,} tokens "
                f"({shorten(str(error).strip(), 300)}). If that is too long for it, lower "
                "max_tokens=; else check that the weights and the tokenizer belong together."
            ) from error
        return np.array(found if pooling == POOLED else POOLINGS[pooling](found), np.float64)


class Embedder:
    """A network with its tokenizer and settings."""

    def __init__(self, network: Network, tokenizer: bytes, settings: Settings) -> None:
        self._network, self._settings = network, settings
        self._tokenizer = _load_tokenizer(tokenizer, settings.max_tokens)
        # A quantised network scales by the whole batch's range, so it must get texts one by one.
        probe = np.arange(32).reshape(4, 8) % self._tokenizer.get_vocab_size()
        alone = np.concatenate([self._run(ids[None]) for ids in probe])
        self._batch_tokens = _BATCH_TOKENS if np.array_equal(self._run(probe), alone) else 1
        self.width: int = alone.shape[1]

    def embed(self, texts: Sequence[str], out: Floats) -> None:
        """Write each text's vector to its row of `out`, unless it is empty or has no tokens."""
        from tqdm import tqdm

        with tqdm(desc="Embedding", total=len(texts), unit=" texts", **bar_options()) as bar:

            def run(batch: tuple[Ints, Ints]) -> None:
                rows, ids = batch
                out[rows] = self._run(ids)
                with bar.get_lock():
                    bar.update(len(rows))

            for first in range(0, len(texts), _SORTED_TEXTS):
                parallel(run, list(self._batches(texts[first : first + _SORTED_TEXTS], first)))

    def _batches(self, texts: Sequence[str], first: int) -> Iterator[tuple[Ints, Ints]]:
        """Rows and their tokens. A batch's texts are equally long, so none is padded."""
        by_length: dict[int, dict[int, list[int]]] = defaultdict(dict)
        for row, text in enumerate(texts, first):
            cased = text.lower() if self._settings.lower_case else text
            if text and (ids := self._tokenizer.encode(cased).ids):
                by_length[len(ids)][row] = ids
        for length, alike in sorted(by_length.items()):
            rows, tokens = np.array(list(alike)), np.array(list(alike.values()))
            count = -(-len(rows) // max(self._batch_tokens // length, 1))
            yield from zip(np.array_split(rows, count), np.array_split(tokens, count), strict=True)

    def _run(self, ids: Ints) -> Floats:
        vectors = self._network.run(ids, self._settings.pooling)
        if self._settings.normalize:
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        return vectors


def _load_tokenizer(content: bytes, max_tokens: int) -> Any:
    from tokenizers import Tokenizer

    # Releases before and after 1.0 set these by different calls, but read the same JSON.
    cut = {"direction": "Right", "max_length": max_tokens, "strategy": "LongestFirst", "stride": 0}
    try:
        described = {**json.loads(content), "padding": None, "truncation": cut}
        tokenizer = Tokenizer.from_str(json.dumps(described))
        # The transformers library needs a release before 1.0, which has no `compile`.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # Before 1.0, it raises a bare Exception.
        raise FileError(
            f"The model's tokenizer.json cannot be loaded ({shorten(str(error), 200)}). "
            "Fetch or export the model again."
        ) from error
