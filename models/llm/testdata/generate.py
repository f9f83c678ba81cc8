"""Writes what the tests compare against, with Transformers 5.27.

generate.py tiny LLAMA_CPP   writes tiny/, a random model of each family, and tiny.json, their results.
                             The converter in the folder LLAMA_CPP, llama.cpp's source, makes their GGUF files.
generate.py published        writes published.json, the results of SmolLM2
"""

import importlib
import json
import shutil
import string
import sys
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers

HERE = Path(__file__).parent
TINY = HERE / "tiny"
PROMPT = "the cat sat on the mat, and the quick brown fox"
CHAT_ML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
INSTRUCTIONS = (
    "{% for m in messages %}{% if m.role == 'user' %}{{ bos_token }}user {{ m.content }}."
    "{% else %} {{ m.content }}{{ eos_token }}{% endif %}{% endfor %}"
)

Settings = dict[str, Any]

# The feed-forward size is no whole number of blocks, so quantising at load leaves one matrix of each layer as it is.
SIZES = {"hidden_size": 32, "intermediate_size": 40, "num_hidden_layers": 2, "num_attention_heads": 4,
         "num_key_value_heads": 2, "max_position_embeddings": 600}  # fmt: skip
LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
               "original_max_position_embeddings": 64}  # fmt: skip
YARN = {"rope_type": "yarn", "rope_theta": 100.0, "factor": 4.0, "original_max_position_embeddings": 150}

MODELS: dict[str, tuple[str, Settings]] = {
    "llama2": ("llama", {"num_key_value_heads": 4}),
    "llama3": ("llama", {"rope_parameters": LLAMA3_ROPE, "tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True}),
    "mistral": ("mistral", {"sliding_window": 7, "num_key_value_heads": 1}),
    "qwen2": ("qwen2", {"rms_norm_eps": 0.01}),
    "qwen3": ("qwen3", {"head_dim": 12, "rope_parameters": YARN, "tie_word_embeddings": True}),
}
SENTENCEPIECE = ("llama2", "mistral")

# Each is a model with changes to its config.json, in the form that Transformers 4 wrote.
VARIANTS: dict[str, tuple[str, Settings]] = {
    "linear": ("llama2", {"rope_parameters": None, "rope_theta": 50.0, "rope_scaling": {"type": "linear", "factor": 3.0}}),
    "no-window": ("mistral", {"sliding_window": None}),
    "late-window": ("qwen2", {"use_sliding_window": True, "sliding_window": 5, "max_window_layers": 1, "layer_types": None}),
}


def sentencepiece_tokenizer() -> Any:
    tokens = ["<unk>", "<s>", "</s>", "<0xC3>", "<0xA9>", "▁t", "at", "he", "▁the", "▁", *string.ascii_lowercase, *",.<>/"]
    merges = [("▁", "t"), ("a", "t"), ("h", "e"), ("▁t", "he")]
    vocabulary = {token: i for i, token in enumerate(tokens)}
    tokenizer = transformers.LlamaTokenizer(vocabulary, merges, add_bos_token=True)
    tokenizer.chat_template = INSTRUCTIONS
    return tokenizer


def byte_tokenizer() -> Any:
    tokens = [*string.ascii_lowercase, *"ĠĊ,.<>|_Ã©", "at", "Ġt", "he", "Ġthe"]
    merges = [("a", "t"), ("Ġ", "t"), ("h", "e"), ("Ġt", "he")]
    inner = tokenizers.Tokenizer(tokenizers.models.BPE({token: i for i, token in enumerate(tokens)}, merges))
    inner.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = tokenizers.decoders.ByteLevel()
    inner.add_special_tokens(["<|im_start|>", "<|im_end|>", "<|endoftext|>"])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, eos_token="<|im_end|>", chat_template=CHAT_ML)


def write_model(name: str) -> None:
    family, settings = MODELS[name]
    tokenizer = sentencepiece_tokenizer() if name in SENTENCEPIECE else byte_tokenizer()
    padding = 3 if family.startswith("qwen") else 0  # as they have more rows than tokens
    ids = {"vocab_size": len(tokenizer) + padding, "bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(family, **(SIZES | ids | settings)))
    for weight_name, weight in model.named_parameters():  # large enough that every one shows in the results
        weight.data = torch.randn_like(weight) * 0.25 + ("norm" in weight_name)
    model.get_output_embeddings().weight.data[len(tokenizer) :] = 0  # so that it does not choose the padding
    if name not in SENTENCEPIECE:
        model.generation_config.eos_token_id = tokenizer.convert_tokens_to_ids(["<|im_end|>", "<|endoftext|>"])
    dtype = torch.float16 if name == "llama2" else torch.bfloat16
    model.to(dtype).save_pretrained(TINY / name, max_shard_size="20KB" if name == "qwen2" else "1MB")
    tokenizer.save_pretrained(TINY / name)


def convert(name: str) -> None:
    conversion, gguf = importlib.import_module("conversion"), importlib.import_module("gguf")
    architecture = json.loads((TINY / name / "config.json").read_text())["architectures"][0]
    kind = gguf.LlamaFileType.MOSTLY_F16 if name == "llama2" else gguf.LlamaFileType.MOSTLY_BF16
    converter = conversion.get_model_class(architecture)(TINY / name, kind, TINY / f"{name}.gguf")
    converter.get_vocab_base_pre = lambda _: "gpt-2"  # it knows published tokenizers by their hashes
    converter.write()


def rounded(values: torch.Tensor) -> list[float]:
    return [round(value, 5) for value in values.tolist()]


def results(model: Any, tokenizer: Any, prompt: str, count: int) -> Settings:
    """Returns a prompt's tokens with the scores of all but the first, and its greedy continuation."""
    ids = tokenizer(prompt, return_tensors="pt").input_ids
    logits = model(ids).logits[0]
    greedy = model.generate(ids, max_new_tokens=count, do_sample=False)[0]
    text = tokenizer.decode(greedy, skip_special_tokens=True).removeprefix(prompt)
    scores = logits[:-1].log_softmax(-1).gather(1, ids[0, 1:, None])[:, 0]
    found = {"Prompt": prompt, "IDs": ids[0].tolist(), "Scores": rounded(scores)}
    return found | {"Logits": rounded(logits[-1, :64]), "Greedy": greedy[ids.shape[1] :].tolist(), "Text": text}


def tiny_case(name: str, base: str, edits: Settings) -> Settings:
    settings = json.loads((TINY / base / "config.json").read_text()) | edits
    config = transformers.AutoConfig.for_model(**settings)
    model = transformers.AutoModelForCausalLM.from_pretrained(TINY / base, config=config, dtype=torch.float32)
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(TINY / base)
    ids = tokenizer(PROMPT, return_tensors="pt").input_ids
    penalised = model.generate(ids, max_new_tokens=12, do_sample=False, repetition_penalty=1.8)[0, ids.shape[1] :]
    return {"Name": name, "Model": base, "Edits": edits, "Penalised": penalised.tolist()} | results(model, tokenizer, PROMPT, 12)


def tiny(llama_cpp: str) -> list[Settings]:
    sys.path[:0] = [llama_cpp, f"{llama_cpp}/gguf-py"]
    shutil.rmtree(TINY, ignore_errors=True)
    torch.manual_seed(1)
    for name in MODELS:
        write_model(name)
        convert(name)
    return [tiny_case(name, name, {}) for name in MODELS] + [tiny_case(name, *variant) for name, variant in VARIANTS.items()]


def published() -> list[Settings]:
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    question = "Why is the sky blue?"
    chat = tokenizer.apply_chat_template([{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt")
    answer = model.generate(**chat, max_new_tokens=32, do_sample=False)[0, chat.input_ids.shape[1] :]
    case = {"Name": "smollm2", "Model": name, "Question": question, "Answer": tokenizer.decode(answer, skip_special_tokens=True)}
    return [case | results(model, tokenizer, "Once upon a time, in a village by the sea, there lived", 32)]


def main() -> None:
    torch.set_grad_enabled(False)
    cases = tiny(sys.argv[2]) if sys.argv[1] == "tiny" else published()
    lines = ",\n".join(json.dumps(case, ensure_ascii=False, separators=(",", ":")) for case in cases)
    (HERE / f"{sys.argv[1]}.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
