"""Answers the benchmark's requests with Hugging Face's tokenizers, on one thread.

The protocol is described in ../../remote.go. The operands are a tokenizer.json and a JSON list of texts.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import tokenizers


class Server:
    """Holds the work in hand."""

    def __init__(self) -> None:
        self.tokenizer: Any = None
        self.texts: list[str] = []

    def encode(self) -> list[Any]:
        """Uses the library's fastest call, which leaves out the offsets that Weft computes."""
        return self.tokenizer.encode_batch_fast(self.texts)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """Carries out one request."""
        if "operands" in request:
            file, texts = (operand["path"] for operand in request["operands"])
            self.tokenizer, self.texts = tokenizers.Tokenizer.from_file(file), json.loads(Path(texts).read_bytes())
        if request["do"] == "hello":
            return {"library": f"tokenizers {tokenizers.__version__}"}
        if request["do"] in ("reference", "sample"):
            return {"values": [token for encoding in self.encode() for token in encoding.ids]}
        start = time.perf_counter()
        for _ in range(request.get("runs", 0)):
            self.encode()
        return {"seconds": time.perf_counter() - start}


def main() -> None:
    """Serves requests until standard input ends."""
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    server = Server()
    for line in sys.stdin:
        print(json.dumps(server.answer(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
