"""Writes what Python's tokenizers gives for generated texts, as gzipped lines of JSON.

    pip install tokenizers==0.23.3
    python reference.py small --count 24 -o small.jsonl.gz
    python reference.py published --count 120 -o published.jsonl.gz

A line is a tokenizer, or a case for the tokenizer before it. The two files above are stored. For a larger comparison:

    python reference.py published --count 100000 -o /tmp/cases.jsonl.gz
    WEFT_TEST_MODELS=1 go test .. -run TestSlowPublished -cases /tmp/cases.jsonl.gz
"""

import argparse
import gzip
import json
import random
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import texts
from huggingface_hub import hf_hub_download
from small import Json, all_tokenizers
from tokenizers import Tokenizer

PUBLISHED = [
    "google-bert/bert-base-uncased",
    "openai-community/gpt2",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "FacebookAI/roberta-base",
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "intfloat/e5-small-v2",
]
STRATEGIES = {"longest_first": 1, "only_first": 2, "only_second": 3}
SIDES = {"right": 1, "left": 2}


def choose_options(tokenizer: Tokenizer, rng: random.Random) -> Json:
    """Changes a tokenizer's settings, and returns the EncodeOptions that stand for the changes."""
    tokenizer.encode_special_tokens = rng.random() < 0.3
    length, strategy, side = rng.randint(5, 60), rng.choice([*STRATEGIES, "longest_first"]), rng.choice(list(SIDES))
    tokenizer.enable_truncation(length, strategy=strategy, direction=side)
    options = {"MaxLength": length, "Truncation": STRATEGIES[strategy], "TruncateSide": SIDES[side]}
    length, side, type_id = rng.randint(1, 40), rng.choice(list(SIDES)), (tokenizer.padding or {}).get("pad_type_id", 0)
    tokenizer.enable_padding(length=length, direction=side, pad_id=0, pad_type_id=type_id)
    options |= {"PadTo": length, "PadSide": SIDES[side], "PadToken": tokenizer.id_to_token(0)}
    return options | {"OmitSpecial": rng.random() < 0.3, "SpecialAsText": tokenizer.encode_special_tokens}


def decoded(tokenizer: Tokenizer, ids: list[int]) -> Json:
    try:
        return {"ids": ids, "decoded": [tokenizer.decode(ids, skip_special_tokens=skip) for skip in (False, True)]}
    except BaseException as error:  # Some decoders panic on an empty text, which then has nothing to be compared with.
        if type(error).__name__ != "PanicException":
            raise
        return {"ids": ids}


def encoded(tokenizer: Tokenizer, inputs: list[str], options: Json) -> Json:
    case = {"texts": inputs, "options": options}
    try:
        e = tokenizer.encode(*inputs, add_special_tokens=not options.get("OmitSpecial"))
    except Exception as error:
        if "Truncation error" not in str(error):
            raise
        return case | {"fails": True}
    case |= {"typeIDs": e.type_ids, "mask": e.attention_mask, "offsets": e.offsets, "special": e.special_tokens_mask}
    return case | decoded(tokenizer, e.ids)


def cases(source: str, count: int, seed: int) -> Iterator[Json]:
    """Yields a case for each text with the file's settings. Some also get a pair, other settings, and random ids to decode."""
    tokenizer, changed, rng = Tokenizer.from_str(source), Tokenizer.from_str(source), random.Random(seed)
    added = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
    size, previous = tokenizer.get_vocab_size(), ""
    for index, text in enumerate(texts.generate(count, added, seed)):
        yield encoded(tokenizer, [text], {})
        if index % 8 == 4:
            yield encoded(tokenizer, [text, previous], {})
            yield encoded(changed, rng.choice([[text], [text, previous], [previous, text]]), choose_options(changed, rng))
            yield decoded(tokenizer, [rng.randrange(rng.choice([size, min(size, 400)])) for _ in range(rng.randint(1, 12))])
        previous = text


def sources(kind: str) -> Iterator[tuple[Json, str]]:
    if kind == "small":
        for name, spec in all_tokenizers():
            yield {"name": name, "tokenizer": spec}, json.dumps(spec)
    else:
        for repo in PUBLISHED:
            path = Path(hf_hub_download(repo, "tokenizer.json"))
            yield {"name": repo}, path.read_text(encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes what Python's tokenizers gives for generated texts.")
    parser.add_argument("kind", choices=["small", "published"])
    parser.add_argument("--count", type=int, required=True, help="texts for each tokenizer")
    parser.add_argument("--only", default="", help="only the tokenizers with this in their names")
    parser.add_argument("-o", dest="output", type=Path, required=True)
    args = parser.parse_args()
    with gzip.GzipFile(args.output, "wb", compresslevel=9 if args.count < 1000 else 1, mtime=0) as file:
        for seed, (header, source) in enumerate(sources(args.kind)):
            if args.only in header["name"]:
                for line in chain([header], cases(source, args.count, seed)):
                    file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")


if __name__ == "__main__":
    main()
