package tokenizer_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer"
)

// checkInvariants holds a tokenizer to what is true of any, unless it refuses the texts.
func checkInvariants(t *testing.T, tok *tokenizer.Tokenizer, texts []string, opts tokenizer.EncodeOptions) {
	e, err := encodeTexts(tok, texts, opts)
	if err != nil {
		return
	}
	if n := len(e.IDs); len(e.TypeIDs) != n || len(e.AttentionMask) != n || len(e.SequenceIDs) != n || len(e.Offsets) != n {
		t.Fatalf("the lengths differ in %+v", e)
	}
	if opts.MaxLength > 0 && opts.PadTo == tokenizer.Off && len(e.IDs) > opts.MaxLength {
		t.Fatalf("there are %d tokens", len(e.IDs))
	}
	for i, span := range e.Offsets {
		text := texts[max(e.SequenceIDs[i], 0)]
		if span.Start < 0 || span.Start > span.End || span.End > len(text) || utf8.ValidString(text) && !utf8.ValidString(text[span.Start:span.End]) {
			t.Fatalf("token %d has the offsets %v in %+q", i, span, text)
		}
	}
	if text, _ := tok.Decode(e.IDs, tokenizer.DecodeOptions{}); !utf8.ValidString(text) {
		t.Fatalf("%v decodes to %q", e.IDs, text)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(bertJSON))
	for _, file := range smallFiles(f) {
		if len(file) < 1000 {
			f.Add(file)
		}
	}
	f.Add([]byte(`{"model": {"vocab": [["a", -1.5e0], ["<0x62>", 0], ["?", 0]], "unk_id": 2, "byte_fallback": true},
		"normalizer": {"type": "Precompiled", "precompiled_charsmap": "DAAAAACAAQBhDQAAAAAAgGIA"}}`))
	f.Add([]byte(`{"model": {"vocab": {"a": 0, "#a": 1, "aa": 2}, "merges": [["a", "#a"]], "continuing_subword_prefix": "#"},
		"added_tokens": [{"content": " ", "lstrip": true, "rstrip": true}], "padding": {"strategy": {"Fixed": 9}},
		"decoder": {"type": "Sequence", "decoders": [{"type": "Fuse"}, {"type": "Strip", "content": "a", "start": 1, "stop": 1}]}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		if tok, err := tokenizer.Load(bytes.NewReader(file)); err == nil {
			checkInvariants(t, tok, []string{"aab  The café\u0301's 12\n织\xff"}, tokenizer.EncodeOptions{})
			checkInvariants(t, tok, []string{" a ", ""}, tokenizer.EncodeOptions{MaxLength: 4, PadTo: tokenizer.Off})
		}
	})
}

func FuzzEncode(f *testing.F) {
	files := smallFiles(f)
	var all []*tokenizer.Tokenizer
	for i, name := range slices.Sorted(maps.Keys(files)) {
		all = append(all, load(f, files[name]))
		f.Add(uint8(i), "\x01 <s> at her é\u0323\xe2\x82", "각 12'S</s>  ", int8(i%16))
	}
	f.Fuzz(func(t *testing.T, which uint8, first, second string, maxLength int8) {
		tok := all[int(which)%len(all)]
		checkInvariants(t, tok, []string{first}, tokenizer.EncodeOptions{})
		checkInvariants(t, tok, []string{first, second}, tokenizer.EncodeOptions{MaxLength: int(maxLength), PadTo: tokenizer.Off})
	})
}
