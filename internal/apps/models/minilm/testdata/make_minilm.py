"""Stores the tokens and embeddings that sentence-transformers gives for some texts."""

import json
from pathlib import Path

from sentence_transformers import SentenceTransformer

TEXTS = [
    "A tensor is an array with any number of axes.",
    "",
    " \t\r\n",
    "Crème brûlée, piñata, Ångström and İstanbul; cafe\u0301 in NFD.",
    "東京は日本の首都です。北京欢迎你 안녕하세요",
    "Привет, мир! ΟΔΟΣ Straße مرحبا नमस्ते",
    "don't re-use $5+3=8 <b>tags</b>… “quotes” 🙂 [MASK] [mask]",
    "zero\u200bwidth soft\u00adhyphen no\u00a0break nul\x00byte form\x0cfeed",
    "pneumonoultramicroscopicsilicovolcanoconiosis " + "x" * 101,
    " ".join(f"Sentence {i} runs past the limit." for i in range(45)),
]


def main() -> None:
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    cases = [
        {
            "text": text,
            "tokens": model.tokenizer(text, truncation=True, max_length=256)["input_ids"],
            "embedding": [round(float(v), 6) for v in embedding],
        }
        for text, embedding in zip(TEXTS, model.encode(TEXTS), strict=True)
    ]
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    Path(__file__).with_name("reference.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
