package vocabulary

import (
	"bufio"
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/tokenizer"
)

// metadata takes keys, without their prefix, and values in turn. A later one replaces an earlier.
func metadata(base []any, more ...any) (m gguf.Metadata) {
	for pair := range slices.Chunk(slices.Concat(base, more), 2) {
		m.Set(keyPrefix+pair[0].(string), pair[1])
	}
	return m
}

var byteLevel = []any{
	"model", "gpt2", "pre", "smollm", "bos_token_id", uint32(0), "eos_token_id", uint32(11),
	"tokens", []string{"<s>", "a", "b", "Ġ", "1", "ab", "Ġab", "11", "aba", "<a b>", "\"", "<|im_end|>", "B", "aB", "<", ">", "s"},
	"token_type", []int32{control, 1, 1, 1, 1, 1, 1, 1, 1, userDefined, 1, 1, 1, 1, 1, 1, 1},
	"merges", []string{"a b", "Ġ ab", "1 1", "a B"},
}

var sentencePiece = []any{
	"model", "llama",
	"tokens", []string{"<unk>", "<s>", "</s>", "<0xC3>", "<0xA9>", "▁", "a", "b", "c", "ab", "bc", "▁a", "<", "s", ">", "<s"},
	"token_type", []int32{unknown, control, control, byteToken, byteToken, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
	"scores", []float32{0, 0, 0, 0, 0, -9, -9, -9, -9, -2, -1, -3, -9, -9, -9, -4},
}

func load(t *testing.T, m gguf.Metadata) *tokenizer.Tokenizer {
	t.Helper()
	tok, err := FromGGUF(m)
	if err != nil {
		t.Fatal(err)
	}
	return tok
}

func encode(t *testing.T, tok *tokenizer.Tokenizer, text string, opts tokenizer.EncodeOptions) []int32 {
	t.Helper()
	e, err := tok.Encode(text, opts)
	if err != nil {
		t.Fatal(err)
	}
	return e.IDs
}

func TestTokens(t *testing.T) {
	userDefinedAB := []int32{unknown, control, control, byteToken, byteToken, 1, 1, 1, 1, userDefined, 1, 1, 1, 1, 1, 1}
	for _, c := range []struct {
		name     string
		metadata gguf.Metadata
		text     string
		want     []int32
	}{
		{"SmolLM splits digits", metadata(byteLevel), `aba ab11"`, []int32{5, 1, 6, 4, 4, 10}},
		{"added tokens keep their ids", metadata(byteLevel), "<s>a<a b><|im_end|>", []int32{0, 1, 9, 11}},
		{"Llama 3 adds BOS and ignores merges", metadata(byteLevel, "pre", "llama-bpe"), "aba1111", []int32{0, 8, 7, 4, 4}},
		{"Qwen2 keeps words whole", metadata(byteLevel, "pre", "qwen2"), "aB11", []int32{13, 4, 4}},
		{"tekken splits at capitals", metadata(byteLevel, "pre", "tekken", "add_bos_token", false), "aB", []int32{1, 12}},
		{"EOS", metadata(byteLevel, "add_eos_token", true), "a", []int32{1, 11}},
		{"the best score goes first", metadata(sentencePiece), "abc é", []int32{1, 11, 10, 5, 3, 4}},
		{"of equal scores the leftmost", metadata(sentencePiece, "scores", make([]int32, 16)), "cabc bc", []int32{1, 5, 8, 9, 8, 5, 10}},
		{"a space follows a special token", metadata(sentencePiece), "a</s>a", []int32{1, 11, 2, 11}},
		{"a user's token stays whole", metadata(sentencePiece, "token_type", userDefinedAB), "aaba", []int32{1, 11, 9, 11}},
		{"no space prefix", metadata(sentencePiece, "add_space_prefix", false), "ab?", []int32{1, 9, 0}},
	} {
		if got := encode(t, load(t, c.metadata), c.text, tokenizer.EncodeOptions{}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	for _, base := range [][]any{byteLevel, sentencePiece} {
		tok := load(t, metadata(base))
		ids := encode(t, tok, "<s> ab", tokenizer.EncodeOptions{SpecialAsText: true})
		if got, err := tok.Decode(ids, tokenizer.DecodeOptions{OmitSpecial: true}); err != nil || got != "<s> ab" {
			t.Errorf("%s: got %q, %v from %v", base[1], got, err, ids)
		}
	}
}

func TestEveryPreTokenizerLoads(t *testing.T) {
	for _, p := range preTokenizers {
		ids := encode(t, load(t, metadata(byteLevel, "pre", p.names[0])), "ab ab", tokenizer.EncodeOptions{OmitSpecial: true})
		if !slices.Equal(ids, []int32{5, 6}) {
			t.Errorf("%s: got %v", p.names[0], ids)
		}
	}
}

func TestBadVocabulariesNameTheCause(t *testing.T) {
	for cause, m := range map[string]gguf.Metadata{
		`no key "tokenizer.ggml.model"`: nil,
		`model "bert" is not supported`: metadata(byteLevel, "model", "bert"),
		`pre-tokenizer "new" is not`:    metadata(byteLevel, "pre", "new"),
		"not an array of strings":       metadata(byteLevel, "tokens", "a"),
		"for each of the 17 tokens":     metadata(byteLevel, "token_type", []int32{1}),
		"scores is not a []float32":     metadata(sentencePiece, "scores", "high"),
		"BOS is 99":                     metadata(sentencePiece, "bos_token_id", uint32(99)),
		`needs the token "ba"`:          metadata(byteLevel, "merges", []string{"", "b a"}),
	} {
		if _, err := FromGGUF(m); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got the error %v, want %q", err, cause)
		}
	}
}

func TestToGGUF(t *testing.T) {
	const start = `{"added_tokens": [{"content": "<s>", "special": true}, {"content": "<x>"}], `
	for text, want := range map[string]gguf.Metadata{
		start + `"pre_tokenizer": {"type": "Sequence", "pretokenizers": [
			{"type": "Digits", "individual_digits": true}, {"type": "ByteLevel", "add_prefix_space": false}]},
			"model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}}`: metadata(nil,
			"model", "gpt2", "pre", "smollm", "merges", []string{"a b"},
			"tokens", []string{"a", "b", "ab", "<s>", "<x>", "[PAD5]"}, "token_type", []int32{1, 1, 1, control, userDefined, unused}),
		start + `"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": false},
			"model": {"type": "BPE", "byte_fallback": true, "vocab": {"<0x0A>": 0, "a": 1, "aaa": 2, "aa": 3}, "merges": ["a a", "aa a", "a aa"]}}`: metadata(nil,
			"model", "llama", "pre", "default", "add_space_prefix", true, "scores", []float32{-3, -3, -1, 0, -3, -3},
			"tokens", []string{"<0x0A>", "a", "aaa", "aa", "<s>", "<x>"}, "token_type", []int32{byteToken, 1, 1, 1, control, userDefined}),
	} {
		if got, err := ToGGUF([]byte(text), 6); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got  %v, %v\nwant %v", got, err, want)
		}
		if _, err := ToGGUF([]byte(text), 4); err == nil {
			t.Error("a model with too few tokens was accepted")
		}
	}
	lowercase := start + `"normalizer": {"type": "Lowercase"}, "model": {"type": "BPE", "vocab": {}, "merges": []}}`
	if _, err := ToGGUF([]byte(lowercase), 6); err == nil || !strings.Contains(err.Error(), "Lowercase") {
		t.Errorf("got the error %v", err)
	}
}

func TestEveryPreTokenizerIsRecognized(t *testing.T) {
	for _, p := range preTokenizers {
		v, err := read(metadata(byteLevel, "pre", p.names[0]))
		if err != nil {
			t.Fatal(err)
		}
		var text bytes.Buffer
		w := bufio.NewWriter(&text)
		if v.writeJSON(w); w.Flush() != nil {
			t.Fatal("the buffer failed")
		}
		if m, err := ToGGUF(text.Bytes(), v.tokens.Len()); err != nil || m.Value(keyPrefix+"pre") != p.names[0] {
			t.Errorf("%s: got %v, %v", p.names[0], m.Value(keyPrefix+"pre"), err)
		}
	}
}
