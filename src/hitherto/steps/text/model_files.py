"""Finds an embedding model's files, and reads what they declare. All are read as data only."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hitherto.errors import FileError, listing, shorten
from hitherto.steps.text.progress import bar_options

TOKENIZER = "tokenizer.json"
WEIGHTS = ("model.onnx", "onnx/model.onnx")
_CONFIGS = (
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
    "*Pooling/config.json",
)
_USUAL_MAX_TOKENS = 512
# Where it knows no limit, the transformers library writes 1e30.
_NO_LIMIT = 1e9
# Older files have a flag for each kind of pooling; newer ones name it.
_POOLING_FLAGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}


class File(NamedTuple):
    content: bytes
    sha256: str


class Declared(NamedTuple):
    """How a model is to be used, by the conventions of sentence-transformers."""

    # Several are to be joined end to end.
    poolings: list[str]
    # Stages such as a dense layer, which follow the pooling and have weights of their own.
    further_layers: list[str]
    normalize: bool
    lower_case: bool
    max_tokens: int
    # The most tokens that the network can take, if known.
    positions: int | None


def find_model(model: str) -> tuple[Path, str | None]:
    """The model's folder, and its commit if it comes from the hub."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder, None
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        """The client's own bar would show in logs too, and when all is cached."""

        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, **bar_options()})

    wanted = [*WEIGHTS, TOKENIZER, *_CONFIGS]
    try:
        folder = Path(snapshot_download(model, allow_patterns=wanted, tqdm_class=Bar))
    except Exception as error:  # The client's errors share no narrower base.
        raise FileError(
            f"{model!r} is no folder, and could not be fetched from the Hugging Face hub "
            f"({_reason(error)}). Check the name and the connection, or give the folder of a copy."
        ) from error
    return folder, folder.name


def find_again(model: str, commit: str | None, names: Iterable[str]) -> list[Path]:
    """Files of a model that was found before. Those in the hub's cache need no connection."""
    if commit is None:
        return [Path(model).expanduser() / name for name in names]
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(model, name, revision=commit)) for name in names]
    except Exception as error:
        raise FileError(
            f"Commit {commit} of {model!r} could not be fetched from the Hugging Face hub "
            f"({_reason(error)}). Check the connection, or copy the hub's cache from a machine "
            "that has it."
        ) from error


def weights_in(folder: Path, model: str) -> str:
    for name in WEIGHTS:
        if (folder / name).is_file():
            return name
    raise FileError(
        f"{model!r} has no ONNX weights: it holds neither of {listing(WEIGHTS)}. "
        "Choose a model that has been exported to ONNX, such as 'Xenova/all-MiniLM-L6-v2'."
    )


def read_file(path: Path) -> File:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise FileError(
            f"The model's file {str(path.absolute())!r} cannot be read ({error.strerror}). "
            f"Put the model, with its ONNX weights and {TOKENIZER}, in that place."
        ) from error
    return File(content, hashlib.sha256(content).hexdigest())


def read_declared(folder: Path) -> Declared:
    try:
        return _declared(folder)
    except (OSError, ValueError, TypeError, AttributeError, KeyError) as error:
        raise FileError(
            f"The JSON settings in {str(folder)!r} cannot be read ({_reason(error)}). "
            "Fetch or export the model again."
        ) from error


def _declared(folder: Path) -> Declared:
    def settings(name: str) -> Any:
        return json.loads(path.read_bytes()) if (path := folder / name).is_file() else {}

    # A module's type is only compared as text. It is never imported.
    modules = {each["type"].split(".")[-1]: each["path"] for each in settings("modules.json")}
    pooling = settings(f"{modules.get('Pooling', '1_Pooling')}/config.json")
    flags = (key.removeprefix("pooling_mode_") for key, on in pooling.items() if on is True)
    flagged = [
        _POOLING_FLAGS.get(flag, flag) for flag in flags if f"pooling_mode_{flag}" in pooling
    ]
    poolings = pooling.get("pooling_mode") or flagged or "mean"

    sentence = settings("sentence_bert_config.json")
    positions = _limit(settings("config.json").get("max_position_embeddings"))
    max_tokens = (
        _limit(sentence.get("max_seq_length"))
        or _limit(settings("tokenizer_config.json").get("model_max_length"))
        or _limit((settings(TOKENIZER).get("truncation") or {}).get("max_length"))
        or _USUAL_MAX_TOKENS
    )
    return Declared(
        poolings=[poolings] if isinstance(poolings, str) else list(poolings),
        further_layers=sorted(modules.keys() - {"Transformer", "Pooling", "Normalize"}),
        normalize="Normalize" in modules or not modules,
        lower_case=bool(sentence.get("do_lower_case")),
        max_tokens=min(max_tokens, positions or max_tokens),
        positions=positions,
    )


def _limit(value: Any) -> int | None:
    return int(value) if value is not None and 0 < value < _NO_LIMIT else None


def _reason(error: Exception) -> str:
    return shorten(f"{type(error).__name__}: {' '.join(str(error).split())}", 200)
