package embedding

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

const (
	tokenizerFile       = "tokenizer.json"
	tokenizerConfigFile = "tokenizer_config.json"
	vocabularyFile      = "vocab.txt"
)

// A tokenizerConfig holds the settings that Transformers puts above those of tokenizer.json.
type tokenizerConfig struct {
	Class          string   `json:"tokenizer_class"`
	MaxTokens      float64  `json:"model_max_length"` // 1e30 stands for no limit
	TruncationSide string   `json:"truncation_side"`
	Inputs         []string `json:"model_input_names"`
	SplitsSpecial  bool     `json:"split_special_tokens"`

	// For WordPiece.
	Lowercase     *bool `json:"do_lower_case"`
	StripsAccents *bool `json:"strip_accents"`
	SplitsChinese *bool `json:"tokenize_chinese_chars"`

	// For RoBERTa's byte-level BPE.
	AddsPrefixSpace *bool `json:"add_prefix_space"`
}

// isGeneric reports whether Transformers takes tokenizer.json as it is, whatever else is set.
func (c *tokenizerConfig) isGeneric() bool {
	return c.Class == "PreTrainedTokenizerFast" || c.Class == "TokenizersBackend"
}

// An object is a part of tokenizer.json.
type object = map[string]any

// A tokenizerSource is tokenizer.json, with the parts that settings can change decoded.
type tokenizerSource struct {
	Normalizer    object          `json:"normalizer"`
	PreTokenizer  object          `json:"pre_tokenizer"`
	Model         json.RawMessage `json:"model"`
	PostProcessor any             `json:"post_processor"`
	AddedTokens   []object        `json:"added_tokens"`
}

// readTokenizerSource returns the tokenizer as sentence-transformers would run it. That has no use
// for the file's own truncation and padding, which are what its last user happened to set.
func readTokenizerSource(d *description, c *tokenizerConfig) ([]byte, error) {
	var source tokenizerSource
	err := readJSON(d.encoderFiles, tokenizerFile, &source)
	if errors.Is(err, fs.ErrNotExist) && (d.config.Type == "bert" || d.config.Type == "distilbert") {
		if vocabularyErr := source.readVocabulary(d); !errors.Is(vocabularyErr, fs.ErrNotExist) {
			err = vocabularyErr
		}
	}
	if err != nil {
		return nil, err
	}
	if !c.isGeneric() {
		source.configure(c)
	}
	if d.input.Lowercase {
		source.lowercase()
	}
	return json.Marshal(source)
}

func (t *tokenizerSource) configure(c *tokenizerConfig) {
	override := func(part object, kind, key string, value *bool) {
		if part["type"] == kind && value != nil {
			part[key] = *value
		}
	}
	override(t.Normalizer, "BertNormalizer", "lowercase", c.Lowercase)
	override(t.Normalizer, "BertNormalizer", "strip_accents", c.StripsAccents)
	override(t.Normalizer, "BertNormalizer", "handle_chinese_chars", c.SplitsChinese)
	override(t.PreTokenizer, "ByteLevel", "add_prefix_space", c.AddsPrefixSpace)
}

// lowercase makes that the first step. Doing it to the text instead would hide the special tokens in it.
func (t *tokenizerSource) lowercase() {
	steps := []object{{"type": "Lowercase"}}
	if t.Normalizer != nil {
		steps = append(steps, t.Normalizer)
	}
	t.Normalizer = object{"type": "Sequence", "normalizers": steps}
}

// readVocabulary makes BERT's tokenizer from the list of tokens that was once its only file.
func (t *tokenizerSource) readVocabulary(d *description) error {
	text, err := readText(d.encoderFiles, vocabularyFile)
	if err != nil {
		return err
	}
	var tokens []string
	ids := map[string]int{}
	for line := range strings.Lines(string(text)) {
		token := strings.TrimRight(line, "\r\n")
		ids[token], tokens = len(tokens), append(tokens, token)
	}
	// A list that is cut short would work, and give wrong embeddings.
	if len(tokens) != d.config.Words {
		return fmt.Errorf("%s has %d tokens, but %s says %d", vocabularyFile, len(tokens), configFile, d.config.Words)
	}
	for _, special := range []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"} {
		if !slices.Contains(tokens, special) {
			return fmt.Errorf("%s has no %s, so it is not BERT's: the model needs a %s", vocabularyFile, special, tokenizerFile)
		}
		t.AddedTokens = append(t.AddedTokens, object{"id": ids[special], "content": special, "special": true, "normalized": false})
	}
	t.Normalizer = object{"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true}
	t.PreTokenizer = object{"type": "BertPreTokenizer"}
	t.PostProcessor = object{"type": "BertProcessing", "cls": []any{"[CLS]", ids["[CLS]"]}, "sep": []any{"[SEP]", ids["[SEP]"]}}
	t.Model, err = json.Marshal(object{
		"type": "WordPiece", "vocab": ids, "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
	})
	return err
}
