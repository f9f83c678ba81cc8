"""The work "embed": from texts of mixed lengths to MiniLM's vectors, in sentence-transformers and ONNX Runtime."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256
PASSAGE = Path(__file__).parents[3] / "internal/apps/bench/model/passage.txt"
BATCH = 8  # the usual 32 pads more, and outgrows the caches


def mixed_texts(count: int) -> list[str]:
    """Returns the texts that internal/apps/bench/model/embedding.go makes."""
    words = PASSAGE.read_text(encoding="utf-8").split()
    texts = []
    for i in range(count):
        start, length = i * 37 % len(words), 3 + 198 * (i * 617 % 1000) ** 3 // 10**9
        texts.append(" ".join((words * 2)[start : start + length]))
    return texts


def with_sentence_transformers(shape: list[int]) -> Callable[[], np.ndarray]:
    """Returns a call of encode, which sorts the texts by length itself."""
    from sentence_transformers import SentenceTransformer

    model, texts = SentenceTransformer(MINILM, device="cpu"), mixed_texts(shape[0])
    return lambda: model.encode(texts, batch_size=BATCH, show_progress_bar=False)


class PaddedEmbedder(torch.nn.Module):
    """MiniLM with mean pooling and scaling to unit length, for padded batches."""

    def __init__(self) -> None:
        super().__init__()
        import transformers

        self.bert = transformers.AutoModel.from_pretrained(MINILM).eval()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Returns the embeddings. The sum of the tokens has the direction of their mean."""
        tokens = self.bert(input_ids=ids, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize((tokens * mask.unsqueeze(-1)).sum(1))


def onnx_session(threads: int) -> Any:
    """Exports MiniLM for batches of any shape, and loads it with every optimisation."""
    import onnxruntime

    exported, names = io.BytesIO(), ["ids", "mask"]
    example = (torch.full((2, 5), 1000), torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]]))
    axes = {name: {0: "texts", 1: "tokens"} for name in names}
    torch.onnx.export(PaddedEmbedder(), example, exported, input_names=names, dynamic_axes=axes, opset_version=20, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(exported.getvalue(), options, providers=["CPUExecutionProvider"])


def with_onnx_runtime(shape: list[int], threads: int) -> Callable[[], np.ndarray]:
    """Returns tokenizing, sorting by the number of tokens, and a run for each batch, padded to its longest."""
    import tokenizers

    session, tokenizer, texts = onnx_session(threads), tokenizers.Tokenizer.from_pretrained(MINILM), mixed_texts(shape[0])
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)

    def embed() -> np.ndarray:
        tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
        order, vectors = np.argsort([-len(row) for row in tokens]), []
        for start in range(0, len(order), BATCH):
            rows = [tokens[i] for i in order[start : start + BATCH]]
            ids, mask = np.zeros((2, len(rows), len(rows[0])), np.int64)
            for i, row in enumerate(rows):
                ids[i, : len(row)], mask[i, : len(row)] = row, 1
            vectors.append(session.run(None, {"ids": ids, "mask": mask})[0])
        return np.concatenate(vectors)[np.argsort(order)]

    return embed
