"""Stores GPT-2's tokens for some texts, and greedy continuations, from transformers."""

import json
from pathlib import Path
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer

REPO = "openai-community/gpt2"
PROMPTS = ["The best way to learn a language is", "Le café de 東京"]
TEXTS = [
    "",
    "Hello, world!",
    "I'm sure they'll say it's DON'T, 'tis 12345.678",
    "  two  spaces\n\n\tand tabs \r\n trailing   ",
    "no\u00a0break \u3000wide\u2028line\x85next\x1cfile",
    "naïve 東京 🙂🙂 Привет ½²",
    "one<|endoftext|> two <|endoftext|>",
    "a" * 41 + " " + "=" * 99,
]


def main() -> None:
    tokenizer: Any = AutoTokenizer.from_pretrained(REPO)
    model: Any = AutoModelForCausalLM.from_pretrained(REPO)
    cases = [{"text": text, "tokens": tokenizer.encode(text)} for text in PROMPTS + TEXTS]
    for case in cases[: len(PROMPTS)]:
        prompt = tokenizer(case["text"], return_tensors="pt")
        output = model.generate(**prompt, max_new_tokens=20, do_sample=False)
        case["greedy"] = output[0, len(case["tokens"]) :].tolist()
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    Path(__file__).with_name("reference.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
