"""Makes small tokenizers that between them have every component and setting."""

import base64
import json
import struct
from collections.abc import Iterator
from typing import Any

from texts import PROSE
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

Json = dict[str, Any]

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
SPACE_RULES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
LEAD, UPPER, LOWER = r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
LLAMA_3 = CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + SPACE_RULES

# The first few are in the styles of well-known models, and the rest cover the remaining syntax.
PATTERNS = [
    f"{LEAD}{UPPER}*{LOWER}+|{LEAD}{UPPER}+{LOWER}*|" + r"\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + SPACE_RULES,
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[一-龥぀-ゟ゠-ヿ]+| ?[\p{P}\p{S}]+""",
    r" ?[^(\s|[.,!?…。，、।۔،])]+",
    r"[\p{Han}]+|[\p{L}\p{M}&&[^\p{Han}]]+",
    r"\d{1,3}(?=(?:\d{3})*\b)",
    r"(?=(\d{3})+(?!\d))",
    r"\w+|[^\w\s]+",
    r"\W\B|\b[\W\d]|\P{L}\D|\p{^Latin}",
    r"(?<=\p{Ll})\p{Lu}|(?<!a|the)\s|(?<=\s\w)\w",
    r"^.|.$|\A\s+|\S\z|\w\Z",
    r"a.*?e|t.+?\s|\d{2,}?|o{,2}n|i??s|x{a}|\.{2}?!",
    r"\x41|\u00e9|\x{3000}|\t|[]\x00-\x1f]|[a\-c-]",
    r"(?i)[d-k]h|(?-i:S)|ΟΣ|é",
    r"e*",
]


def part(kind: str, /, **fields: Any) -> Json:
    return {"type": kind, **fields}


def normalizers(*members: Json) -> Json:
    return part("Sequence", normalizers=members)


def splitters(*members: Json) -> Json:
    return part("Sequence", pretokenizers=members)


def decoders(*members: Json) -> Json:
    return part("Sequence", decoders=members)


def replace(old: str, new: str, kind: str = "String") -> Json:
    return part("Replace", pattern={kind: old}, content=new)


def split(pattern: str, behavior: str = "Isolated", invert: bool = False, kind: str = "Regex") -> Json:
    return part("Split", pattern={kind: pattern}, behavior=behavior, invert=invert)


def metaspace(scheme: str = "always", splits: bool = True) -> Json:
    return part("Metaspace", replacement="▁", prepend_scheme=scheme, split=splits)


def byte_level(prefix: bool = False, trim: bool = False, regex: bool = True) -> Json:
    return part("ByteLevel", add_prefix_space=prefix, trim_offsets=trim, use_regex=regex)


def bert_normalizer(clean: bool = True, chinese: bool = True, accents: bool | None = None, lower: bool = True) -> Json:
    return part("BertNormalizer", clean_text=clean, handle_chinese_chars=chinese, strip_accents=accents, lowercase=lower)


def added(content: str, *flags: str) -> Json:
    names = ["special", "normalized", "single_word", "lstrip", "rstrip"]
    return {"id": 0, "content": content} | {name: name in flags for name in names}


def template(single: str, pair: str) -> Json:
    def pieces(text: str) -> list[Json]:
        named = [piece.split(":") for piece in text.split()]
        return [{"Sequence" if name in "AB" else "SpecialToken": {"id": name, "type_id": int(kind)}} for name, kind in named]

    ids = {"start": [1], "end": [2, 0]}
    special = {name: {"id": name, "ids": ids[name], "tokens": [name] * len(ids[name])} for name in ids}
    return part("TemplateProcessing", single=pieces(single), pair=pieces(pair), special_tokens=special)


def charsmap(rules: dict[str, str]) -> Json:
    """Builds a double-array trie in the simplest way: each node has a block of 256 units for its children."""
    units, blocks, replacements = [256 << 10] + [0] * 511, {b"": (0, 256)}, b""
    for old, new in rules.items():
        key = old.encode()
        for end in range(1, len(key) + 1):
            if key[:end] not in blocks:
                node, block = blocks[key[: end - 1]][1] ^ key[end - 1], len(units)
                units += [0] * 256
                units[node], blocks[key[:end]] = (node ^ block) << 10 | key[end - 1], (node, block)
        node, block = blocks[key]
        units[node] |= 1 << 8
        units[block] = 1 << 31 | len(replacements)
        replacements += new.encode() + b"\0"
    data = struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + replacements
    return part("Precompiled", precompiled_charsmap=base64.b64encode(data).decode())


def train(model: models.Model, splitter: pre_tokenizers.PreTokenizer, trainer: type[trainers.Trainer], **options: Any) -> Json:
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = splitter
    texts = [PROSE, PROSE.lower(), "aaaaaaa 0000 .... --- " * 3]
    tokenizer.train_from_iterator(texts, trainer(special_tokens=["<unk>", "<s>", "</s>"], show_progress=False, **options))
    trained: Json = json.loads(tokenizer.to_str())["model"]
    return trained


def with_bytes(model: Json) -> Json:
    vocab = model["vocab"]
    if isinstance(vocab, list):
        return model | {"byte_fallback": True, "vocab": vocab + [[token, 0.0] for token in BYTE_TOKENS]}
    return model | {"byte_fallback": True, "vocab": vocab | {token: len(vocab) + i for i, token in enumerate(BYTE_TOKENS)}}


def whole_tokenizers() -> Iterator[tuple[str, Json]]:
    words, marks, spelled = pre_tokenizers.BertPreTokenizer(), pre_tokenizers.Metaspace(), pre_tokenizers.ByteLevel()
    wordpiece = train(models.WordPiece(unk_token="<unk>"), words, trainers.WordPieceTrainer, vocab_size=450)
    unigram = train(models.Unigram(), marks, trainers.UnigramTrainer, vocab_size=300, unk_token="<unk>")
    plain = train(models.BPE(unk_token="<unk>"), marks, trainers.BpeTrainer, vocab_size=350)
    affixes = {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}
    affixed = train(models.BPE(unk_token="<unk>"), words, trainers.BpeTrainer, vocab_size=450, **affixes)
    gpt = train(models.BPE(), spelled, trainers.BpeTrainer, vocab_size=450, initial_alphabet=spelled.alphabet())
    fallback = with_bytes(plain) | {"fuse_unk": True}
    ends = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
    llama_decoder = decoders(replace("▁", " "), part("ByteFallback"), part("Fuse"), part("Strip", content=" ", start=1, stop=0))
    unmerged = gpt | {"ignore_merges": True, "merges": gpt["merges"][:60]}

    def tokenizer(model: Json, splitter: Json | None, decoder: Json | None, **more: Any) -> Json:
        tokens = [added(token, "special") for token in ("<unk>", "<s>", "</s>")]
        return {"model": model, "pre_tokenizer": splitter, "decoder": decoder, "added_tokens": tokens} | more

    bert = tokenizer(wordpiece, part("BertPreTokenizer"), part("WordPiece", prefix="##", cleanup=True))
    bert |= {"normalizer": bert_normalizer(), "post_processor": part("BertProcessing", **ends)}
    yield "BERT", bert
    yield "short words", bert | {"model": wordpiece | {"max_input_chars_per_word": 4}}
    yield "no cleanup", bert | {"decoder": part("WordPiece", prefix="##", cleanup=False)}
    yield "WordLevel", tokenizer(part("WordLevel", vocab=wordpiece["vocab"], unk_token="<unk>"), part("Whitespace"), None)
    yield "CTC", bert | {"decoder": part("CTC", pad_token="<unk>", word_delimiter_token="e", cleanup=True)}
    yield "GPT-2", tokenizer(gpt | {"merges": [" ".join(pair) for pair in gpt["merges"]]}, byte_level(), byte_level())
    yield "affixes", tokenizer(affixed, part("BertPreTokenizer"), part("BPEDecoder", suffix="</w>"))
    yield "unknown", tokenizer(plain, metaspace(), metaspace())
    yield "fused unknown", tokenizer(plain | {"fuse_unk": True}, metaspace("never"), metaspace("never"))
    yield "dropped unknown", tokenizer(plain | {"unk_token": None}, metaspace(), part("Strip", content="▁", start=2, stop=0))
    yield "T5", tokenizer(unigram, splitters(part("WhitespaceSplit"), metaspace()), metaspace())
    yield "Unigram bytes", tokenizer(with_bytes(unigram), metaspace(splits=False), llama_decoder)
    legacy = normalizers(part("Prepend", prepend="▁"), replace(" ", "▁"))
    yield "Llama 2", tokenizer(fallback, None, llama_decoder, normalizer=legacy)
    yield "Mistral", tokenizer(fallback, metaspace("first", splits=False), llama_decoder)
    processors = [byte_level(prefix=True, trim=True), template("start:0 A:0", "start:0 A:0 start:1 B:1")]
    llama = splitters(split(LLAMA_3), byte_level(regex=False))
    yield "Llama 3", tokenizer(unmerged, llama, byte_level(), post_processor=part("Sequence", processors=processors))
    qwen = splitters(split(LLAMA_3.replace("{1,3}", "")), byte_level(regex=False))
    yield "Qwen", tokenizer(gpt, qwen, byte_level(), normalizer=part("NFC"), post_processor=byte_level())
    yield "after fusing", tokenizer(gpt, byte_level(), decoders(byte_level(), replace("e", "E"), replace(r"\s+", "_", "Regex")))
    yield "strip both ends", tokenizer(gpt, byte_level(), decoders(part("Fuse"), part("Strip", content="Ġ", start=2, stop=2)))

    odd = [added("<s>", "special", "lstrip"), added("</s>", "special", "rstrip"), added("he", "single_word"), added("<s>>")]
    odd += [added("LOOM", "normalized"), added("at her", "lstrip", "rstrip"), added("é", "normalized", "single_word")]
    yield "added tokens", bert | {"added_tokens": odd}
    for prefix in (False, True):
        roberta = part("RobertaProcessing", **ends, trim_offsets=True, add_prefix_space=prefix)
        yield f"RoBERTa {prefix=}", tokenizer(gpt, byte_level(prefix), byte_level(), post_processor=roberta, added_tokens=odd)
    yield "template", bert | {"post_processor": template("A:1 end:2", "B:0 end:0 A:1 start:3")}
    pad = {"pad_id": 2, "pad_type_id": 1, "pad_token": "</s>", "direction": "Left", "pad_to_multiple_of": 8}
    cut = {"max_length": 12, "strategy": "LongestFirst", "stride": 0, "direction": "Left"}
    yield "fixed length", bert | {"padding": pad | {"strategy": {"Fixed": 13}}, "truncation": cut}
    yield "multiple", bert | {"padding": pad | {"strategy": "BatchLongest", "direction": "Right"}}


def normalizer_parts() -> Iterator[Json]:
    yield from map(part, ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"])
    yield from [bert_normalizer(), bert_normalizer(lower=False), bert_normalizer(False, False, True, False)]
    yield bert_normalizer(chinese=False, accents=False)
    yield from (part("Strip", strip_left=left, strip_right=right) for left, right in [(True, False), (False, True), (True, True)])
    yield from [replace("the", "a"), replace("a", ""), replace(" {2,}", "▁▁", "Regex")]
    rules = {"\x01": "", "\t": " ", "\r": "", "\u200b": "", "\ufb01": "fi", "\u2026": "...", "e\u0301": "é", "a": "ä"}
    yield charsmap(rules | {"\u00a9": "(c)", "\u0600": "#", "\u0301": "", "\u0915": "k", "0": "o"})
    yield normalizers(part("NFKD"), part("StripAccents"), normalizers(part("Lowercase"), part("NFC")))


def splitter_parts() -> Iterator[Json]:
    yield from map(part, ["BertPreTokenizer", "Whitespace", "WhitespaceSplit", "UnicodeScripts", "Punctuation"])
    yield from [part("Digits", individual_digits=True), part("Digits", individual_digits=False)]
    yield from [part("CharDelimiterSplit", delimiter="e"), part("FixedLength", length=3), split(".", kind="String")]
    yield part("Punctuation", behavior="Contiguous")
    for behavior in ["Removed", "Isolated", "Contiguous", "MergedWithPrevious", "MergedWithNext"]:
        yield from (split(r"[\sa.]|(?=e)", behavior, invert) for invert in (False, True))
    yield from map(split, PATTERNS)


def all_tokenizers() -> Iterator[tuple[str, Json]]:
    yield from whole_tokenizers()
    # With a token for each byte, the ids show the normalized text. With one for any word, the offsets show the words.
    each_byte = {"model": with_bytes(part("BPE", vocab={}, merges=[])), "decoder": part("ByteFallback")}
    any_word = {"model": part("WordLevel", vocab={"?": 0}, unk_token="?")}
    for i, normalizer in enumerate(normalizer_parts()):
        yield f"normalizer {i} {normalizer['type']}", each_byte | {"normalizer": normalizer}
    for i, splitter in enumerate(splitter_parts()):
        yield f"splitter {i} {splitter['type']}", any_word | {"pre_tokenizer": splitter}
