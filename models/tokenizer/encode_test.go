package tokenizer_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weftgpu/weft/models/tokenizer"
)

func encode(t testing.TB, tok *tokenizer.Tokenizer, text string, opts tokenizer.EncodeOptions) *tokenizer.Encoding {
	t.Helper()
	e, err := tok.Encode(text, opts)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func wantIDs(t *testing.T, tok *tokenizer.Tokenizer, text string, opts tokenizer.EncodeOptions, want ...int32) {
	t.Helper()
	if got := encode(t, tok, text, opts).IDs; !slices.Equal(got, want) {
		t.Errorf("%+q with %+v gave %v, want %v", text, opts, got, want)
	}
}

func TestIgnoreMerges(t *testing.T) {
	const file = `{"model": {"vocab": {"a": 0, "b": 1, "c": 2, "ab": 3, "abc": 4}, "merges": [["a", "b"]], "ignore_merges": %v}}`
	wantIDs(t, load(t, fmt.Sprintf(file, true)), "abc", tokenizer.EncodeOptions{}, 4)
	wantIDs(t, load(t, fmt.Sprintf(file, false)), "abc", tokenizer.EncodeOptions{}, 3, 2)
}

func TestPrependSchemes(t *testing.T) {
	const file = `{"model": {"vocab": {"go": 0, "▁go": 1, "▁on": 2, "!": 3}}, "added_tokens": [{"content": "!"}],
		"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": %q}}`
	for scheme, want := range map[string][]int32{"never": {0, 2, 3, 0}, "first": {1, 2, 3, 0}, "always": {1, 2, 3, 1}} {
		wantIDs(t, load(t, fmt.Sprintf(file, scheme)), "go on!go", tokenizer.EncodeOptions{}, want...)
	}
}

// To Go U+061D and U+2E43 are punctuation. They are newer than the reference's table, and so are parts of their words.
func TestPunctuationIsTheReferences(t *testing.T) {
	tok, opts := load(t, bertJSON), tokenizer.EncodeOptions{OmitSpecial: true}
	wantIDs(t, tok, "the\u061Dcafe the\u2E43cafe", opts, 1, 1)
	wantIDs(t, tok, "the\u2E42cafe", opts, 4, 1, 5)
}

// To the reference the two long scores are equal, and the longer token wins. The nearest floats to them differ.
func TestScoresAreRoundedAsInTheReference(t *testing.T) {
	tok := load(t, `{"model": {"vocab": [["a", -7.471577644348144], ["b", 0], ["ab", -7.4715776443481445]]}}`)
	wantIDs(t, tok, "ab", tokenizer.EncodeOptions{}, 2)
}

func TestOptionsOverrideTheFile(t *testing.T) {
	tok := load(t, withParts(`"pre_tokenizer": {"type": "WhitespaceSplit"},
		"truncation": {"max_length": 2, "strategy": "LongestFirst"}, "padding": {"strategy": {"Fixed": 4}}`))
	const text = "a a b"
	wantIDs(t, tok, text, tokenizer.EncodeOptions{}, 1, 1, 0, 0)
	wantIDs(t, tok, text, tokenizer.EncodeOptions{MaxLength: tokenizer.Off}, 1, 1, 2, 0)
	wantIDs(t, tok, text, tokenizer.EncodeOptions{PadTo: tokenizer.Off}, 1, 1)
	wantIDs(t, tok, text, tokenizer.EncodeOptions{PadTo: tokenizer.Off, PadSide: tokenizer.Left}, 1, 1)
	wantIDs(t, tok, text, tokenizer.EncodeOptions{MaxLength: 1, TruncateSide: tokenizer.Left, PadTo: 2, PadToken: "a"}, 2, 1)

	e, err := tok.EncodePair(text, text, tokenizer.EncodeOptions{MaxLength: 3})
	if err != nil || !e.Truncated || !slices.Equal(e.SequenceIDs, []int32{0, 1, 1, -1}) {
		t.Errorf("a pair gave %+v, %v", e, err)
	}
}

func TestBadCallsAreRefused(t *testing.T) {
	doubling := `{"type": "Replace", "pattern": {"String": "a"}, "content": "aa"}`
	for _, c := range []struct {
		file, text string
		opts       tokenizer.EncodeOptions
		want       string
	}{
		{bertJSON, "", tokenizer.EncodeOptions{MaxLength: -2}, "MaxLength is -2"},
		{bertJSON, "", tokenizer.EncodeOptions{MaxLength: 1}, "less than the 2 special tokens"},
		{bertJSON, "", tokenizer.EncodeOptions{Truncation: 9}, "not a strategy"},
		{bertJSON, "", tokenizer.EncodeOptions{TruncateSide: 9}, "TruncateSide is 9"},
		{bertJSON, "the the", tokenizer.EncodeOptions{MaxLength: 3, Truncation: tokenizer.OnlySecond}, "second text alone to fit 3 tokens"},
		{bertJSON, "", tokenizer.EncodeOptions{PadTo: 1 << 30}, "PadTo is"},
		{bertJSON, "", tokenizer.EncodeOptions{PadSide: -1}, "PadSide is -1"},
		{bertJSON, "", tokenizer.EncodeOptions{PadToken: "<pad>"}, "not in the vocabulary"},
		{bertJSON, strings.Repeat("a", 64<<20+1), tokenizer.EncodeOptions{}, "the limit is 64 MiB"},
		{withParts(`"decoder": null`), "", tokenizer.EncodeOptions{PadTo: 3}, "needs a PadToken"},
		{`{"model": {"type": "WordPiece", "vocab": {}}}`, "x", tokenizer.EncodeOptions{}, `cannot spell "x"`},
		{`{"model": {"vocab": [["a", 0]]}}`, "axa", tokenizer.EncodeOptions{}, `cannot spell "x"`},
		{`{"model": {"vocab": {}, "merges": [], "unk_token": "?"}}`, "x", tokenizer.EncodeOptions{}, `cannot spell "x"`},
		{withParts(`"normalizer": {"type": "Sequence", "normalizers": [` + strings.Repeat(doubling+",", 50) + doubling + `]}`),
			"a", tokenizer.EncodeOptions{}, "too long"},
	} {
		if _, err := load(t, c.file).Encode(c.text, c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestInvalidBytesAreReplaced(t *testing.T) {
	for name, file := range smallFiles(t) {
		tok := load(t, file)
		const text = "a\xff\xe2\x82 é\xc3"
		got, want := encode(t, tok, text, tokenizer.EncodeOptions{}), encode(t, tok, string([]rune(text)), tokenizer.EncodeOptions{})
		if !slices.Equal(got.IDs, want.IDs) {
			t.Errorf("%s: got %v, want %v", name, got.IDs, want.IDs)
		}
	}
	e := encode(t, load(t, withParts(`"pre_tokenizer": {"type": "WhitespaceSplit"}`)), "\xff\xff a", tokenizer.EncodeOptions{})
	if want := []tokenizer.Span{{Start: 0, End: 2}, {Start: 3, End: 4}}; !slices.Equal(e.Offsets, want) {
		t.Errorf("the offsets are %v, want %v", e.Offsets, want)
	}
}

func TestStreamGivesEachCharacterOnceItIsWhole(t *testing.T) {
	files := smallFiles(t)
	for name, want := range map[string][]string{
		"GPT-2":   {"", "", "", "🧵", "", "", "☃", ""},
		"Llama 2": {"", "", "", "", "🧵", "", "", "☃", ""}, // after the space that it puts first
	} {
		tok := load(t, files[name])
		ids := encode(t, tok, "🧵☃", tokenizer.EncodeOptions{}).IDs
		if got, err := streamed(tok, ids, tokenizer.DecodeOptions{}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}

		// A bad id changes nothing, a cut character is replaced, and the stream can then be used again.
		stream := tok.NewStream(tokenizer.DecodeOptions{})
		for range 2 {
			text := ""
			for _, id := range ids[:len(ids)-2] {
				if _, err := stream.Next(-1); err == nil {
					t.Errorf("%s: -1 was decoded", name)
				}
				piece, _ := stream.Next(id)
				text += piece
			}
			if text += stream.Flush(); text != "🧵\uFFFD" {
				t.Errorf("%s: a cut text gave %q", name, text)
			}
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	files := smallFiles(t)
	for _, name := range []string{"BERT", "Llama 3", "T5", "after fusing"} {
		shared, alone := load(t, files[name]), load(t, files[name])
		var group sync.WaitGroup
		for i := range 8 {
			text := strings.Repeat(fmt.Sprint("The café's loom ", i, " 织 "), i+1)
			want := encode(t, alone, text, tokenizer.EncodeOptions{})
			wantText, _ := alone.Decode(want.IDs, tokenizer.DecodeOptions{})
			group.Go(func() {
				for range 50 {
					got, err := shared.Encode(text, tokenizer.EncodeOptions{})
					gotText, _ := shared.Decode(want.IDs, tokenizer.DecodeOptions{})
					if err != nil || !reflect.DeepEqual(got, want) || gotText != wantText {
						t.Errorf("%s: %q gave %v and %q, %v", name, text, got, gotText, err)
						return
					}
				}
			})
		}
		group.Wait()
	}
}

func TestMoreWordsThanTheCacheHolds(t *testing.T) {
	var text strings.Builder
	for i := range 20000 {
		fmt.Fprint(&text, " ", i%15000)
	}
	tok := load(t, smallFiles(t)["GPT-2"])
	if got, err := tok.Decode(encode(t, tok, text.String(), tokenizer.EncodeOptions{}).IDs, tokenizer.DecodeOptions{}); got != text.String() {
		t.Errorf("the text changed: %v", err)
	}
}

// Quadratic time on any of these would be hours, and so would fail the test at its timeout.
func TestMegabyteWithNoSpaces(t *testing.T) {
	files := smallFiles(t)
	for _, c := range []struct{ name, unit string }{
		{"BERT", "a"}, {"GPT-2", "a"}, {"Llama 3", "\t"}, {"Llama 2", "the"}, {"T5", "a织"}, {"Qwen", "\u0301\u0323"},
		{"added tokens", "<s>he"},
	} {
		tok, text := load(t, files[c.name]), strings.Repeat(c.unit, 1<<20/len(c.unit))
		e := encode(t, tok, text, tokenizer.EncodeOptions{OmitSpecial: true})
		if first, last := e.Offsets[0], e.Offsets[len(e.IDs)-1]; first.Start != 0 || last.End != len(text) {
			t.Errorf("%s: the tokens run from %v to %v", c.name, first, last)
		}
		if _, err := streamed(tok, e.IDs, tokenizer.DecodeOptions{}); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
