"""Sentence embeddings, by a pretrained ONNX model."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypedDict
from weakref import WeakValueDictionary

import numpy as np

from hitherto.columns.blocks import Block, Dense
from hitherto.columns.categories import as_categories, compact
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field
from hitherto.errors import FileError, PlanError, listing, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State, Training
from hitherto.graph.step import Input, Step
from hitherto.steps.arguments import check_whole
from hitherto.steps.text import model_files
from hitherto.steps.text.network import POOLED, POOLINGS, Embedder, Network, Settings
from hitherto.steps.text.text_step import require_text

_PACKAGES = ("huggingface_hub", "onnxruntime", "tokenizers")
# By the hash of their weights, so that all the plans in a process share one copy.
_networks: WeakValueDictionary[str, Network] = WeakValueDictionary()


class Pinned(TypedDict):
    """The saved settings of an `Embed`: everything that its vectors depend on."""

    # Of the hub's repository; None for a folder.
    commit: str | None
    # By file name: the weights, then the tokenizer.
    sha256: dict[str, str]
    settings: dict[str, Any]


class Embed(Step):
    """A sentence embedding: numbers that are alike for texts of like meaning.

    >>> import hitherto as ht
    >>> ht.Embed("note")  # Fitting it gives note_embed_0 to note_embed_383.
    Embed('note')

    It needs the extra: `pip install '.[embed]'`. The model is fetched by `fit`, and runs on
    the CPU. Each distinct text in a call is computed once. A missing or empty text is all zeros.
    A saved plan holds the hashes of the weights and the tokenizer, and refuses any others.

    Args:
        x: A text column, or a step that gives text.
        model: A folder, or else a name on the Hugging Face hub. It must hold `tokenizer.json`,
            and `model.onnx` or `onnx/model.onnx`. The default is for English, and takes 90 MB.
        pooling: How the tokens' vectors become one: `"mean"`, `"cls"` (the first), `"max"` or
            `"lasttoken"`. By default, what the model's files declare, or else `"mean"`.
        max_tokens: Read only so many tokens of each text. By default, what the model's files
            declare, or else 512.
    """

    def __init__(
        self,
        x: Input,
        model: str | os.PathLike[str] = "Xenova/all-MiniLM-L6-v2",
        *,
        pooling: str | None = None,
        max_tokens: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, name=name)
        if not isinstance(model, str) or not model:
            raise PlanError(f"model= is a folder or a hub's name, not {shorten(repr(model))}.")
        if pooling not in [None, *POOLINGS]:
            raise PlanError(
                f"pooling= is one of {listing(POOLINGS)}, not {shorten(repr(pooling))}."
            )
        self.model, self.pooling = model, pooling
        self.max_tokens = None if max_tokens is None else check_whole(max_tokens, "max_tokens", 4)

    @classmethod
    def literal_arguments(
        cls, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        def plain(value: Any) -> Any:
            return Path(value).as_posix() if isinstance(value, os.PathLike) else value

        named = {key: plain(value) for key, value in kwargs.items()}
        return super().literal_arguments(tuple(map(plain, args)), named)

    def learn(self, context: Context, training: Training) -> State:
        require_text(context.fields)
        _require_extra()
        folder, commit = model_files.find_model(self.model)
        names = model_files.weights_in(folder, self.model), model_files.TOKENIZER
        weights, tokenizer = (model_files.read_file(folder / name) for name in names)
        network = _network(weights, folder / names[0])
        settings = self._settle(model_files.read_declared(folder), POOLED in network.outputs)
        hashes = dict(zip(names, (weights.sha256, tokenizer.sha256), strict=True))
        return Pinned(commit=commit, sha256=hashes, settings=settings._asdict())

    def bind(self, context: Context, state: State) -> Bound:
        embedder, settings = self._load(state), Settings(**state["settings"])
        pooling = "its own" if settings.pooling == POOLED else settings.pooling
        note = f"{self.model}; {pooling} pooling of up to {settings.max_tokens:,} tokens"
        fields = [
            Field(f"{source.name}_embed_{place}", note=note)
            for source in context.fields
            for place in range(embedder.width)
        ]

        def encode(column: Column) -> Block:
            texts = compact(as_categories(column))
            # The code -1 picks the zeros at the end.
            vectors = np.zeros((embedder.width, len(texts.levels) + 1))
            embedder.embed(list(map(str, texts.levels)), vectors.T)
            return Dense(vectors.take(texts.codes, axis=1))

        return RowWise(fields, lambda columns: list(map(encode, columns)))

    def _settle(self, declared: model_files.Declared, pools_itself: bool) -> Settings:
        """The arguments where given, and else what the model declares."""
        pooling = self.pooling or (POOLED if pools_itself else " and ".join(declared.poolings))
        if pooling not in (POOLED, *POOLINGS):
            raise PlanError(
                f"The model declares {pooling!r} pooling, which Embed does not have. "
                f"Choose another model, or set pooling= to one of {listing(POOLINGS)}."
            )
        if declared.further_layers and not pools_itself:
            raise PlanError(
                f"The model ends in {listing(declared.further_layers)}, which its ONNX file "
                f"leaves out. Choose another model, or export this one with a {POOLED!r} output."
            )
        max_tokens = self.max_tokens or declared.max_tokens
        if max_tokens > (declared.positions or max_tokens):
            raise PlanError(
                f"The model takes at most {declared.positions:,} tokens. Lower max_tokens=."
            )
        return Settings(pooling, declared.normalize, declared.lower_case, max_tokens)

    def _load(self, pinned: Pinned) -> Embedder:
        _require_extra()
        paths = model_files.find_again(self.model, pinned["commit"], pinned["sha256"])
        weights, tokenizer = files = list(map(model_files.read_file, paths))
        for path, file, wanted in zip(paths, files, pinned["sha256"].values(), strict=True):
            if file.sha256 != wanted:
                raise FileError(
                    f"{str(path)!r} is not the file that the plan was fitted with: its SHA-256 "
                    f"starts {file.sha256[:12]}, not {wanted[:12]}. Put the original back, or "
                    "fit the plan, and any model trained on its output, again."
                )
        network = _network(weights, paths[0])
        return Embedder(network, tokenizer.content, Settings(**pinned["settings"]))


def _network(weights: model_files.File, path: Path) -> Network:
    if (network := _networks.get(weights.sha256)) is None:
        network = _networks[weights.sha256] = Network(weights.content, path)
    return network


def _require_extra() -> None:
    if absent := [package for package in _PACKAGES if find_spec(package) is None]:
        raise PlanError(
            f"Embed needs {listing(absent)}. Install the extra: pip install '.[embed]'."
        )
