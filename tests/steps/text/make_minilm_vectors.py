"""Wrote `minilm_vectors.json`. It needs sentence-transformers, which the tests do not."""

import json
from pathlib import Path

TEXTS = [
    "The flight was delayed.",
    "@airline thx!! Best crew EVER 😍 #travel",
    "Café au lait, 3.50€; 我爱猫",
    "Rain moves in from the west. " * 25 + "Then the shares of banks fall sharply. " * 20,
]

if __name__ == "__main__":
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    vectors = model.encode(TEXTS).astype(float).round(5).tolist()
    Path(__file__).with_name("minilm_vectors.json").write_text(
        json.dumps(dict(zip(TEXTS, vectors, strict=True))) + "\n"
    )
