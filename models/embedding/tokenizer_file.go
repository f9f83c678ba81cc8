package embedding

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
)

const (
	tokenizerFile  = "tokenizer.json"
	vocabularyFile = "vocab.txt"
)

// An object is a part of tokenizer.json.
type object = map[string]any

// A tokenizerSource is tokenizer.json, with the parts that settings can change decoded.
type tokenizerSource struct {
	Normalizer    object          `json:"normalizer"`
	PreTokenizer  object          `json:"pre_tokenizer"`
	Model         json.RawMessage `json:"model"`
	PostProcessor any             `json:"post_processor"`
	AddedTokens   []object        `json:"added_tokens"`
	Truncation    object          `json:"truncation"`
}

// readTokenizerSource returns the tokenizer as sentence-transformers would run it. That has no use
// for the file's own padding and length, which are what its last user happened to set.
func readTokenizerSource(d *description, c *tokenizerConfig) ([]byte, error) {
	var source tokenizerSource
	err := readJSON(d.encoderFiles, tokenizerFile, &source)
	if errors.Is(err, fs.ErrNotExist) && (d.config.Type == "bert" || d.config.Type == "distilbert") {
		if vocabularyErr := source.readVocabulary(d, c); !errors.Is(vocabularyErr, fs.ErrNotExist) {
			err = vocabularyErr
		}
	}
	if err != nil {
		return nil, err
	}
	if !c.isGeneric() {
		source.configure(c)
	}
	source.setTruncation(c)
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

	// This class splits at spaces whatever the file says. In many files, such as multilingual
	// E5's, a space or a line end after the last word would otherwise be a token.
	if c.Class == xlmRoBERTaTokenizer {
		metaspace := object{"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
		if c.AddsPrefixSpace != nil && !*c.AddsPrefixSpace {
			metaspace["prepend_scheme"] = "never"
		}
		t.PreTokenizer = object{"type": "Sequence", "pretokenizers": []object{{"type": "WhitespaceSplit"}, metaspace}}
	}
}

// setTruncation keeps only the side that is cut. The length is given with each text.
func (t *tokenizerSource) setTruncation(c *tokenizerConfig) {
	direction := "Right"
	if c.TruncationSide == "left" || c.TruncationSide == "" && t.Truncation["direction"] == "Left" {
		direction = "Left"
	}
	t.Truncation = object{"direction": direction, "strategy": "LongestFirst", "max_length": math.MaxInt32}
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
func (t *tokenizerSource) readVocabulary(d *description, c *tokenizerConfig) error {
	text, err := readText(d.encoderFiles, vocabularyFile)
	if err != nil {
		return err
	}
	if !c.isWordPiece() {
		return unsupported(vocabularyFile, "the class %q, with no %s,", c.Class, tokenizerFile)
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
