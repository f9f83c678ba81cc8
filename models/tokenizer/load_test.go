package tokenizer_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weftgpu/weft/models/tokenizer"
)

// withParts returns a tokenizer.json with a tiny model and some more fields.
func withParts(fields string) string {
	return `{"model": {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0, "a": 1, "b": 2}}, ` + fields + `}`
}

func TestBadFilesAreRefused(t *testing.T) {
	model := func(fields string) string { return `{"model": {` + fields + `}}` }
	for _, c := range []struct{ file, want string }{
		{``, "not a valid tokenizer.json"},
		{`<html>`, "not a valid tokenizer.json"},
		{bertJSON[:300], "not a valid tokenizer.json"},
		{`{"model_type": "bert"}`, "it has no model"},
		{withParts(`"version": "2.0"`), `version "2.0"`},

		{model(`"type": "Magic", "vocab": {}`), `model "Magic": this type is not supported`},
		{withParts(`"normalizer": {"type": "Sequence", "normalizers": [{"type": "Magic"}]}`), `normalizer "Magic"`},
		{withParts(`"pre_tokenizer": {"type": "Magic"}`), `pre_tokenizer "Magic"`},
		{withParts(`"post_processor": {"type": "Magic"}`), `post_processor "Magic"`},
		{withParts(`"decoder": {"type": "Sequence", "decoders": [{"type": "Fuse"}, {"type": "Magic"}]}`), `decoder "Magic"`},
		{withParts(`"decoder": {"type": "Sequence", "normalizers": []}`), "no list of members"},

		{model(`"type": "WordPiece"`), "vocab is not an object"},
		{model(`"type": "WordPiece", "vocab": {"a": "b"}`), "vocab is not an object"},
		{model(`"type": "WordPiece", "vocab": {"a": -1}`), `"a" has the id -1`},
		{model(`"type": "WordPiece", "vocab": {"a": 2000000000}`), "in a vocabulary of 1"},
		{model(`"type": "Unigram", "vocab": [["a"]]`), "vocab is not a list"},
		{model(`"type": "Unigram", "vocab": [["a", 0]], "unk_id": 1`), "unk_id is 1"},
		{model(`"type": "BPE", "vocab": {"a": 0}`), "merges is not a list"},
		{model(`"vocab": {"a": 0}, "merges": ["a a"]`), `needs the token "aa"`},
		{model(`"vocab": {"a": 0}, "merges": ["a"]`), "merge 0 is not a pair"},
		{model(`"vocab": {"a": 0}, "merges": [["a", "a", "a"]]`), "merge 0 is not a pair"},
		{model(`"vocab": {"a": 0}, "merges": [], "dropout": 0.1`), "dropout"},

		{withParts(`"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/////wAAAAA="}`), "cut short"},
		{withParts(`"normalizer": {"type": "Replace", "pattern": {"Glob": "*"}}`), "neither a String nor a Regex"},
		{withParts(`"normalizer": {"type": "Prepend", "prepend": "` + strings.Repeat("a", 300) + `"}`), "more than 256 bytes"},
		{withParts(`"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "(a)\\1"}, "behavior": "Removed"}`), `\1 is not supported`},
		{withParts(`"pre_tokenizer": {"type": "Split", "pattern": {"String": "a"}, "behavior": "Kept"}`), `behavior "Kept"`},
		{withParts(`"pre_tokenizer": {"type": "Metaspace", "replacement": "ab"}`), "not one character"},
		{withParts(`"pre_tokenizer": {"type": "Metaspace", "replacement": "_", "prepend_scheme": "last"}`), `prepend_scheme "last"`},
		{withParts(`"pre_tokenizer": {"type": "CharDelimiterSplit"}`), "not one character"},
		{withParts(`"pre_tokenizer": {"type": "FixedLength", "length": 0}`), "its length is 0"},
		{withParts(`"post_processor": {"type": "BertProcessing", "cls": ["a", 1]}`), "sep is not a token and its id"},
		{withParts(`"post_processor": {"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "x"}}]}`), `no valid ids for "x"`},
		{withParts(`"post_processor": {"type": "TemplateProcessing", "single": [{"Sequence": {"id": "B"}}]}`), "template for one text"},
		{withParts(`"decoder": {"type": "Strip", "content": " ", "start": -1}`), "start is -1"},
		{withParts(`"decoder": {"type": "Replace", "pattern": {"Regex": "a"}, "content": "` + strings.Repeat("a", 300) + `"}`), "times as long"},
		{withParts(`"truncation": {"max_length": 5, "strategy": "Middle"}`), `strategy "Middle"`},
		{withParts(`"padding": {"strategy": {"Fixed": 99999999999}}`), "a length is above"},
		{withParts(`"padding": {"strategy": "BatchLongest", "direction": "Up"}`), `direction "Up"`},
	} {
		if _, err := tokenizer.Load(strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngave %v, want %q", c.file, err, c.want)
		}
	}
}

func TestReadErrorsAreReturned(t *testing.T) {
	if _, err := tokenizer.Load(iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	if _, err := tokenizer.Load(nil); err == nil {
		t.Error("a nil reader was accepted")
	}
}

func TestOlderFiles(t *testing.T) {
	for name, file := range map[string]string{
		"BPE":             `{"model": {"vocab": {"a": 0, "aa": 1}, "merges": ["#version: 0.2", "a a"]}}`,
		"Unigram":         `{"model": {"vocab": [["a", -1], ["aa", -15E-1]]}}`,
		"WordPiece":       `{"model": {"vocab": {"a": 0, "aa": 1}, "max_input_chars_per_word": 9}}`,
		"byte order mark": "\uFEFF" + `{"model": {"vocab": {"\u0061\u0061": 1}}}`,
		"Metaspace":       `{"model": {"vocab": {"_aa": 1}}, "pre_tokenizer": {"type": "Metaspace", "replacement": "_", "add_prefix_space": true}}`,
	} {
		t.Run(name, func(t *testing.T) { wantIDs(t, load(t, file), "aa", tokenizer.EncodeOptions{}, 1) })
	}
}

// Older files in the style of Llama 2 have such tokens. Python's tokenizers fails to omit them.
func TestNormalizedSpecialToken(t *testing.T) {
	tok := load(t, withParts(`"normalizer": {"type": "Prepend", "prepend": "_"},
		"added_tokens": [{"content": "<s>", "special": true, "normalized": true}]`))
	wantIDs(t, tok, "<s>a", tokenizer.EncodeOptions{}, 3, 1)
	token, _ := tok.Token(3)
	with, _ := tok.Decode([]int32{3, 1}, tokenizer.DecodeOptions{})
	without, _ := tok.Decode([]int32{3, 1}, tokenizer.DecodeOptions{OmitSpecial: true})
	if token != "<s>" || with != "_<s> a" || without != "a" {
		t.Errorf("the token is %q, and the text %q or %q", token, with, without)
	}
}

func TestLookUps(t *testing.T) {
	tok := load(t, `{"model": {"vocab": {"a": 0, "c": 3}}, "added_tokens": [{"content": "c", "special": true}]}`)
	if id, ok := tok.ID("c"); !ok || id != 3 || !tok.IsSpecial(3) || tok.IsSpecial(0) || tok.VocabularySize() != 4 {
		t.Errorf("c is %d, %v, in a vocabulary of %d", id, ok, tok.VocabularySize())
	}
	if _, ok := tok.ID("b"); ok {
		t.Error("b has an id")
	}
	for _, id := range []int32{-1, 1, 4} {
		if token, ok := tok.Token(id); ok {
			t.Errorf("%d is %q", id, token)
		}
		if _, err := tok.Decode([]int32{0, id}, tokenizer.DecodeOptions{}); err == nil {
			t.Errorf("%d was decoded", id)
		}
	}
	tok = load(t, withParts(`"added_tokens": [{"content": "new"}]`))
	if token, _ := tok.Token(3); token != "new" || tok.VocabularySize() != 4 {
		t.Errorf("3 is %q, in a vocabulary of %d", token, tok.VocabularySize())
	}
}
