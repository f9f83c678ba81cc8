package tokenizer_test

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/models/tokenizer"
)

func TestTruncatedTokensAreTheFirstOfTheWholeText(t *testing.T) {
	// Most parts have few tokens for their bytes, which brings the cuts close to the last token that is kept.
	parts := []string{
		"the", "they're", " ", " ", "\n", strings.Repeat(" ", 40), strings.Repeat("\x00", 20), "织", "织布机", "e\u0301", "\u3164", "12", ".",
		"<s>", "<mask>", "[MASK]", "New York City Hall Park",
	}
	files := map[string][]byte{"a phrase": []byte(`{"model": {"vocab": {"<unk>": 0}}, "pre_tokenizer": {"type": "Whitespace"},
		"added_tokens": [{"content": "New York City Hall Park"}]}`)}
	maps.Copy(files, smallFiles(t))
	for name, file := range files {
		tok, random := load(t, file), rand.New(rand.NewPCG(1, 2))
		for range 20 {
			var text string
			for range 30 {
				text += parts[random.IntN(len(parts))]
			}
			opts := tokenizer.EncodeOptions{OmitSpecial: true, PadTo: tokenizer.Off, MaxLength: tokenizer.Off,
				Truncation: tokenizer.LongestFirst, TruncateSide: tokenizer.Right}
			whole := encode(t, tok, text, opts)
			for opts.MaxLength = 1; opts.MaxLength <= min(len(whole.IDs), 6); opts.MaxLength++ {
				n, got := opts.MaxLength, encode(t, tok, text, opts)
				if !slices.Equal(got.IDs, whole.IDs[:n]) || !slices.Equal(got.Offsets, whole.Offsets[:n]) || got.Truncated != (n < len(whole.IDs)) {
					t.Fatalf("%s: %+q cut to %d gave %+v, and whole it begins with %v", name, text, n, got, whole.IDs[:n])
				}
			}
		}
	}
}

func TestTruncationSkipsTheRestOfALongText(t *testing.T) {
	opts := tokenizer.EncodeOptions{MaxLength: 256}
	for _, c := range []struct{ name, unit string }{{"BERT", "the loom "}, {"BERT", "织"}, {"GPT-2", "the loom "}, {"T5", "the\n"}} {
		tok, text := load(t, smallFiles(t)[c.name]), strings.Repeat(c.unit, 4<<20/len(c.unit))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		alone := encode(t, tok, text, opts)
		pair, err := tok.EncodePair("which loom?", text, opts)
		runtime.ReadMemStats(&after)
		if err != nil || !alone.Truncated || !pair.Truncated || len(alone.IDs) != 256 || len(pair.IDs) != 256 {
			t.Fatalf("%s: got %+v and %+v, %v", c.name, alone, pair, err)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > uint64(len(text)) {
			t.Errorf("%s: %d bytes of %q took %d of memory", c.name, len(text), c.unit, used)
		}
	}
}
