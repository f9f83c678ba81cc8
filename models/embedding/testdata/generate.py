"""Writes what the tests compare against, with sentence-transformers 6.3 and Transformers 5.27.

generate.py tiny        writes tiny/, a random model of each family, and tiny.json, their results
generate.py published   writes published.json, the results of five published models
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules

HERE = Path(__file__).parent
TINY = HERE / "tiny"
WIDTH = 8
LONGEST = 140  # so that MPNet meets all its classes of distance
LETTERS = "abcdefghijklmnopqrstuvwxyzTHÉé.,?:"

Case = dict[str, Any]

TINY_TEXTS = ["The cat sat.", "", "Émile, THE café?", "a <pad> b [PAD] c 東京", " the cat  sat ", "the quick brown fox " * 12]
QUERY = "Where is the cat?"
ABSENT = "(absent)"  # an edit that removes its key


def tokenizer_for(family: str) -> Any:
    """Returns a tokenizer of a family's kind, which knows letters and a few longer pieces."""
    pieces = [*LETTERS, *(f"##{letter}" for letter in LETTERS), "the", "cat", "東", "京"]
    bert_special, roberta_special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"], ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]

    def numbered(tokens: list[str]) -> dict[str, int]:
        return {token: i for i, token in enumerate(tokens)}

    match family:
        case "bert":
            return transformers.BertTokenizer(numbered(bert_special + pieces))
        case "distilbert":
            return transformers.DistilBertTokenizer(numbered(bert_special + pieces), do_lower_case=False)
        case "mpnet":
            return transformers.MPNetTokenizer(numbered([*roberta_special, "[UNK]", *pieces]))
        case "roberta":
            vocabulary = numbered([*roberta_special, *LETTERS, "Ġ", "Ã", "©", "at", "Ġc"])
            return transformers.RobertaTokenizer(vocabulary, [("a", "t"), ("Ġ", "c")])
    scored = [(piece, -1 - i / 10) for i, piece in enumerate([*LETTERS, "▁", "▁the", "at"])]
    return transformers.XLMRobertaTokenizer([(token, 0.0) for token in roberta_special] + scored)


def randomize(model: torch.nn.Module) -> None:
    """Draws weights large enough that every one of them shows in the results."""
    for name, weight in model.named_parameters():
        weight.data = torch.randn_like(weight) * 0.4 + ("norm.weight" in name.lower())


def write_tiny(family: str) -> None:
    """Writes a classifier with one label, whose encoder also serves for embeddings."""
    tokenizer = tokenizer_for(family)
    sizes: dict[str, Any] = {"hidden_size": WIDTH, "intermediate_size": 12, "num_hidden_layers": 2, "num_attention_heads": 2}
    if family == "distilbert":
        sizes = {"dim": WIDTH, "hidden_dim": 12, "n_layers": 2, "n_heads": 2}
    elif "roberta" in family:
        sizes |= {"type_vocab_size": 1, "layer_norm_eps": 1e-5}
    offset = 0 if family in ("bert", "distilbert") else 2
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), max_position_embeddings=LONGEST + offset, num_labels=1, **sizes
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    randomize(model)
    model.save_pretrained(TINY / family)
    tokenizer.model_max_length = LONGEST
    tokenizer.save_pretrained(TINY / family)
    for path in (TINY / family).glob("*.json"):
        path.write_text(compact(json.loads(path.read_text())) + "\n")


def write_modules() -> None:
    """Writes modules with weights, in folders of the BERT model that a case can list in modules.json."""
    for name, module in {
        "dense": modules.Dense(WIDTH, 5),
        "residual": modules.Dense(5, 6, bias=False, activation_function=torch.nn.GELU(), use_residual=True),
        "square": modules.Dense(6, 6, activation_function=torch.nn.Identity(), use_residual=True),
        "norm": modules.LayerNorm(6),
    }.items():
        randomize(module)
        (TINY / "bert" / name).mkdir()
        module.save(str(TINY / "bert" / name))


def listing(*more: tuple[str, str], encoder: str = "") -> list[dict[str, Any]]:
    """Returns a modules.json, given the class and the folder of each module after pooling."""
    steps = [("Transformer", encoder), ("Pooling", "pooling"), *more]
    package = "sentence_transformers.models"
    return [{"name": str(i), "path": path, "type": f"{package}.{kind}"} for i, (kind, path) in enumerate(steps)]


def embedder(name: str, family: str, edits: dict[str, Any] | None = None, **options: Any) -> Case:
    """Returns a case whose edits are merged into the model's JSON files."""
    files = {"modules.json": listing(), "pooling/config.json": {"word_embedding_dimension": WIDTH}}
    for file, edit in (edits or {}).items():
        files[file] = files.get(file, {}) | edit if isinstance(edit, dict) else edit  # type: ignore[operator]
    return {"name": name, "model": family, "edits": files, "options": options, "texts": TINY_TEXTS}


def reranker(name: str, family: str, edits: dict[str, Any] | None = None) -> Case:
    """Returns a case that scores the texts against a query."""
    return {"name": name, "model": family, "edits": edits or {}, "query": QUERY, "texts": TINY_TEXTS}


def tiny_cases(families: list[str]) -> list[Case]:
    """Returns a case for each family, and one for each setting that changes the results."""
    pooling, settings, inputs = "pooling/config.json", "config_sentence_transformers.json", "sentence_bert_config.json"
    tokenizer, normalize = "tokenizer_config.json", ("Normalize", "normalize")
    modes = ["lasttoken", "cls", "weightedmean", "max", "mean_sqrt_len_tokens", "mean"]
    flags = {f"pooling_mode_{flag}": True for flag in ["lasttoken", "cls_token", "mean_tokens", "max_tokens"]}
    without_prompt = {"pooling_mode": modes, "include_prompt": False}
    generic = {"do_lower_case": False, "tokenizer_class": "PreTrainedTokenizerFast"}
    prompts = {"prompts": {"query": "query: ", "passage": "the passage: "}, "default_prompt_name": "passage"}
    dense = listing(("Dense", "dense"), ("Dense", "residual"), ("Dense", "square"), ("LayerNorm", "norm"), normalize)
    identity = "torch.nn.modules.linear.Identity"
    as_in_e5 = {"tokenizer.json": {"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}}}
    leftwards = {"direction": "Left", "max_length": 5, "strategy": "LongestFirst", "stride": 0}
    saved_reranker = {
        "modules.json": listing()[:1],
        inputs: {"transformer_task": "sequence-classification", "max_seq_length": 30},
        settings: {"model_type": "CrossEncoder", "activation_fn": "torch.nn.modules.activation.Tanh", **prompts},
    }
    return [
        *(embedder(family, family) for family in families),
        *(reranker(f"{family} reranker", family) for family in families),
        *(embedder(name, "bert", {"config.json": {"hidden_act": name}}) for name in ["gelu_new", "relu", "silu"]),
        embedder("activation of DistilBERT", "distilbert", {"config.json": {"activation": "relu"}}),
        embedder("epsilon", "mpnet", {"config.json": {"layer_norm_eps": 0.1}}),
        embedder("one pooling mode", "bert", {pooling: {"pooling_mode": "cls"}}),
        embedder("every pooling mode", "bert", {pooling: {"pooling_mode": modes}}),
        embedder("pooling flags", "bert", {pooling: flags}),
        embedder("modules", "bert", {"modules.json": dense}),
        embedder("truncated vectors", "bert", {"modules.json": listing(normalize), settings: {"truncate_dim": 3}}),
        embedder("normalised on request", "bert", Normalize=True),
        embedder("default prompt", "bert", {settings: prompts}),
        embedder("named prompt", "xlm-roberta", {settings: prompts}, PromptName="query"),
        embedder("prompt left out of pooling", "bert", {pooling: without_prompt}, Prompt="a cat: "),
        embedder("max_seq_length", "bert", {inputs: {"max_seq_length": 9}}),
        embedder("model_max_length", "bert", {tokenizer: {"model_max_length": 11}}),
        embedder("no model_max_length", "bert", {tokenizer: {"model_max_length": 1e30}}),
        embedder("truncation on the left", "bert", {tokenizer: {"model_max_length": 7, "truncation_side": "left"}}),
        embedder("do_lower_case of the module", "roberta", {inputs: {"do_lower_case": True}}),
        embedder("do_lower_case before a normaliser", "distilbert", {inputs: {"do_lower_case": True}}),
        embedder("do_lower_case of the tokenizer", "bert", {tokenizer: {"do_lower_case": False}}),
        embedder("accents and Chinese", "bert", {tokenizer: {"strip_accents": False, "tokenize_chinese_chars": False}}),
        embedder("generic tokenizer", "bert", {tokenizer: generic}),
        embedder("add_prefix_space", "roberta", {tokenizer: {"add_prefix_space": True}}),
        embedder("no add_prefix_space", "xlm-roberta", {tokenizer: {"add_prefix_space": False}}),
        embedder("spaces as in multilingual E5", "xlm-roberta", as_in_e5),
        embedder("no class of tokenizer", "xlm-roberta", as_in_e5 | {tokenizer: {"tokenizer_class": ABSENT}}),
        embedder("max_len", "bert", {tokenizer: {"model_max_length": ABSENT, "max_len": 11}}),
        embedder("direction of tokenizer.json", "bert", {"tokenizer.json": {"truncation": leftwards}}),
        reranker("token types of a generic tokenizer", "bert", {tokenizer: generic}),
        reranker("first key for activation", "bert", {"config.json": {"sbert_ce_default_activation_function": identity}}),
        reranker("second key for activation", "bert", {"config.json": {"sentence_transformers": {"activation_fn": identity}}}),
        reranker("reranker with modules", "bert", saved_reranker),
        reranker("no token types", "bert", {tokenizer: {"model_input_names": ["input_ids", "attention_mask"]}}),
    ]


def compact(value: Any) -> str:
    """Returns JSON on one line."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def rounded(values: np.ndarray) -> Any:
    """Returns lists of numbers with six decimals."""
    return values.astype(np.float64).round(6).tolist()


def solve(case: Case, model: str) -> Case:
    """Returns a case with its results, and with the indices of the texts that the model truncates."""
    texts, options = case["texts"], case.get("options", {})
    if "query" in case:
        ranker = CrossEncoder(model, device="cpu")
        results = {"scores": rounded(ranker.predict([(case["query"], text) for text in texts]))}
        query = (ranker.prompts.get(ranker.default_prompt_name) or "") + case["query"]
        tokens, longest = ranker.tokenizer([query] * len(texts), texts, verbose=False), ranker.max_seq_length
    else:
        encoder = SentenceTransformer(model, device="cpu")
        prompt = options.get("Prompt") or encoder.prompts.get(options.get("PromptName", encoder.default_prompt_name))
        results = {"vectors": rounded(encoder.encode(texts, prompt=prompt, normalize_embeddings=options.get("Normalize", False)))}
        tokens, longest = encoder.tokenizer([(prompt or "") + text for text in texts], verbose=False), encoder.max_seq_length
    truncated = [i for i, ids in enumerate(tokens["input_ids"]) if len(ids) > longest]
    return case | results | {"maxTokens": longest, "truncated": truncated}


def solve_tiny(case: Case) -> Case:
    """Solves a case on an edited copy of its model."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(TINY / case["model"], folder, dirs_exist_ok=True)
        for name, edit in case["edits"].items():
            path = Path(folder, name)
            path.parent.mkdir(exist_ok=True)
            if path.exists():
                edit = {key: value for key, value in (json.loads(path.read_text()) | edit).items() if value != ABSENT}
            path.write_text(json.dumps(edit))
        return solve(case, folder)


def published_cases() -> list[Case]:
    """Returns short texts of many kinds, and one of more tokens than any of the models reads."""
    texts = [
        "How do I keep bread fresh?",
        "",
        "Crème brûlée costs €5 in Zürich — “naïve”, isn't it? 🙂",
        "東京は日本の首都です。 Москва — столица России. مرحبا",
        "\tx[i] += f(y);\r\n<pad> [SEP] <mask>  ",
        " ".join(f"Loaf {i} stays fresh for {i % 7} days in a cloth bag." for i in range(50)),
    ]
    names = ["all-MiniLM-L6-v2", "all-mpnet-base-v2", "paraphrase-multilingual-MiniLM-L12-v2"]
    return [
        *({"name": name, "model": f"sentence-transformers/{name}", "texts": texts} for name in names),
        {"name": "e5-small-v2", "model": "intfloat/e5-small-v2", "options": {"Prompt": "query: "}, "texts": texts},
        {"name": "ms-marco-MiniLM-L6-v2", "model": "cross-encoder/ms-marco-MiniLM-L6-v2", "query": texts[0], "texts": texts},
    ]


def write_cases(name: str, cases: list[Case]) -> None:
    """Writes a line for each case."""
    (HERE / name).write_text("[\n" + ",\n".join(compact(case) for case in cases) + "\n]\n")


def main() -> None:
    """Writes the files that the argument names."""
    match sys.argv[1:]:
        case ["tiny"]:
            torch.manual_seed(0)
            shutil.rmtree(TINY, ignore_errors=True)
            families = ["bert", "roberta", "xlm-roberta", "mpnet", "distilbert"]
            for family in families:
                write_tiny(family)
            write_modules()
            write_cases("tiny.json", [solve_tiny(case) for case in tiny_cases(families)])
        case ["published"]:
            write_cases("published.json", [solve(case, case["model"]) for case in published_cases()])
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
