package vocabulary

import (
	"fmt"
	"slices"
)

// A preTokenizer is a way to split a text into words. A GGUF file gives only its name.
type preTokenizer struct {
	names        []string // the first is the one to write
	patterns     []string // each splits the words of the one before
	ignoreMerges bool     // a word that is a token stays whole
	addBOS       bool     // unless the file says otherwise
}

// The patterns are spelled as the models' own tokenizer.json files have them, so that those can be recognized.
// For tekken's and GPT-4o's, llama.cpp has an approximation that knows the case of ASCII letters alone.
const (
	digitPattern = `\p{N}`
	gpt2Pattern  = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

	contraction = `(?i:'s|'t|'re|'ve|'m|'ll|'d)`
	wordStart   = `[^\r\n\p{L}\p{N}]?`
	upper       = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`
	lower       = `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
	symbols     = ` ?[^\s\p{L}\p{N}]+`
	spaces      = `\s*[\r\n]+|\s+(?!\S)|\s+`
	lowerWord   = wordStart + upper + `*` + lower + `+`
	upperWord   = wordStart + upper + `+` + lower + `*`

	llama3Pattern = contraction + `|` + wordStart + `\p{L}+|\p{N}{1,3}|` + symbols + `[\r\n]*|` + spaces
	qwen2Pattern  = contraction + `|` + wordStart + `\p{L}+|\p{N}|` + symbols + `[\r\n]*|` + spaces
	qwen35Pattern = contraction + `|` + wordStart + `[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|` + spaces
	tekkenPattern = lowerWord + `|` + upperWord + `|\p{N}|` + symbols + `[\r\n/]*|` + spaces
	gpt4oPattern  = lowerWord + contraction + `?|` + upperWord + contraction + `?|\p{N}{1,3}|` + symbols + `[\r\n/]*|` + spaces

	threeDigits = `[0-9][0-9][0-9]`
)

var preTokenizers = []preTokenizer{
	{names: []string{"gpt-2", "phi-2", "gigachat", "mellum", "mpt", "olmo", "jais", "trillion"}, patterns: []string{gpt2Pattern}},
	{
		names:    []string{"smollm", "starcoder", "refact", "command-r", "codeshell", "exaone", "minerva-7b"},
		patterns: []string{digitPattern, gpt2Pattern},
	},
	{
		names:    []string{"llama-bpe", "llama3", "llama-v3", "falcon3", "midm-2.0"},
		patterns: []string{llama3Pattern}, ignoreMerges: true, addBOS: true,
	},
	{names: []string{"smaug-bpe", "dbrx"}, patterns: []string{llama3Pattern}},
	{names: []string{"qwen2", "deepseek-r1-qwen", "stablelm2", "megrez", "kormo"}, patterns: []string{qwen2Pattern}},
	{names: []string{"qwen35"}, patterns: []string{qwen35Pattern}},
	{names: []string{"tekken", "pixtral"}, patterns: []string{tekkenPattern}, ignoreMerges: true, addBOS: true},
	{names: []string{"gpt-4o", "llama4"}, patterns: []string{gpt4oPattern}},
	{names: []string{"deepseek-coder"}, patterns: []string{`[\r\n]`, `\s?\p{L}+`, `\s?\p{P}+`, `[一-龥ࠀ-一가-퟿]+`, digitPattern}},
	{names: []string{"falcon"}, patterns: []string{`[\p{P}$+<=>^~|` + "`]+", gpt2Pattern, threeDigits}},
	{names: []string{"default"}, patterns: []string{`[\p{P}$+<=>^~|]+`, gpt2Pattern, `\p{N}+`, threeDigits}},
}

func preTokenizerNamed(name string) (preTokenizer, error) {
	for _, p := range preTokenizers {
		if slices.Contains(p.names, name) {
			return p, nil
		}
	}
	return preTokenizer{}, fmt.Errorf("the pre-tokenizer %.40q is not supported", name)
}
