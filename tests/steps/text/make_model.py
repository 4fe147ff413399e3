"""Writes tiny sentence models. Run as a script, it wrote `tiny_model/`.

Saved fixtures pin that folder by hash, so it must not change. A token's vector is its row of
`VECTORS` times the text's length in tokens, so padding would show. Whole numbers keep the result
the same on every processor.
"""

import json
from pathlib import Path

import numpy as np

# From the repository's root, where tests run: a saved plan names the folder as it was given.
TINY = "tests/steps/text/tiny_model"
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "rain", "wind", "sun", "snow", "not", "##y", "Sun"]
VECTORS = (np.arange(4 * len(TOKENS)).reshape(-1, 4) ** 2 % 23 - 11).astype(np.float32)
_FLOAT, _INT64 = 1, 7


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """A protocol buffer, from pairs of field number and value. The numbers are onnx.proto's."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += varint(number << 3), varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += varint(number << 3 | 2), varint(len(content)), content
    return b"".join(parts)


def node(operator, inputs, output, **integers):
    attributes = [(5, message((1, key), (3, value), (20, 2))) for key, value in integers.items()]
    return 1, message(*[(1, name) for name in inputs], (2, output), (4, operator), *attributes)


def tensor(name, values, file=None):
    kind = _FLOAT if values.dtype == np.float32 else _INT64
    elsewhere = (13, message((1, "location"), (2, file or ""))), (14, 1)
    content = elsewhere if file else [(9, values.tobytes())]
    return 5, message(*[(1, size) for size in values.shape], (2, kind), (8, name), *content)


def port(number, name, kind, *axes):
    shape = message(*[(1, message((2, axis))) for axis in axes])
    return number, message((1, name), (2, message((1, message((1, kind), (2, shape))))))


def network(vectors=VECTORS, output="last_hidden_state", pools=False, mixes=False, file=None):
    """`pools` adds a pooled output. `mixes` scales by the batch's range, as quantising does."""
    parts = [
        tensor("vectors", vectors, file),
        tensor("one", np.array([1])),
        tensor("two", np.array([2])),
        node("Gather", ["vectors", "input_ids"], "looked_up"),
        node("Cast", ["attention_mask"], "mask", to=_FLOAT),
        node("Unsqueeze", ["mask", "two"], "column"),
        node("ReduceSum", ["column", "one"], "length"),
        node("Cast", ["input_ids"], "ids", to=_FLOAT),
        node("ReduceMax", ["ids"], "range"),
        node("Mul", ["looked_up", "range" if mixes else "length"], output),
        port(11, "input_ids", _INT64, "texts", "tokens"),
        port(11, "attention_mask", _INT64, "texts", "tokens"),
        port(12, output, _FLOAT, "texts", "tokens", "width"),
    ]
    if pools:
        parts += [
            node("ReduceSum", ["looked_up", "one"], "sentence_embedding", keepdims=0),
            port(12, "sentence_embedding", _FLOAT, "texts", "width"),
        ]
    return message((1, 8), (7, message((2, "tiny"), *parts)), (8, message((2, 13))))


def tokenizer():
    """Like many, it comes set to pad."""
    padding = {"strategy": {"Fixed": 16}, "direction": "Right", "pad_to_multiple_of": None}
    return {
        "version": "1.0",
        "added_tokens": [],
        "padding": {**padding, "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: place for place, token in enumerate(TOKENS)},
        },
    }


def write_model(folder, settings=(), **options):
    """`settings` are further JSON files, by name."""
    for name, content in {"tokenizer.json": tokenizer(), **dict(settings)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    (folder / "model.onnx").write_bytes(network(**options))
    return folder


if __name__ == "__main__":
    write_model(Path(TINY))
