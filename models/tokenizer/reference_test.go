package tokenizer_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer"
)

var casesFile = flag.String("cases", "", "compare with this `file` from testdata/reference.py, in place of the stored one")

// A record is a line that testdata/reference.py wrote: a tokenizer if it has a name, and otherwise a case for the last one.
type record struct {
	Name      string
	Tokenizer json.RawMessage

	Texts                       []string // none, if the ids are only to be decoded
	Options                     tokenizer.EncodeOptions
	Fails                       bool
	IDs, TypeIDs, Mask, Special []int32
	Offsets                     [][2]int // in characters
	Decoded                     []string // with special tokens, and without
}

// The stored cases are embedded, since a browser has no files.
//
//go:embed testdata/*.jsonl.gz
var storedCases embed.FS

// records reads a stored file, or else one of the machine's.
func records(t testing.TB, path string) iter.Seq[record] {
	return func(yield func(record) bool) {
		file, err := storedCases.Open(path)
		if err != nil {
			file, err = os.Open(path)
		}
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		lines, err := gzip.NewReader(file)
		if err != nil {
			t.Fatal(err)
		}
		for decoder := json.NewDecoder(lines); ; {
			var r record
			if err := decoder.Decode(&r); err == io.EOF {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			if !yield(r) {
				return
			}
		}
	}
}

const smallCases = "testdata/small.jsonl.gz"

// smallFiles returns the tokenizer.json of each small tokenizer, by name.
func smallFiles(t testing.TB) map[string][]byte {
	if len(smallFilesRead) == 0 {
		for r := range records(t, smallCases) {
			if r.Name != "" {
				smallFilesRead[r.Name] = r.Tokenizer
			}
		}
	}
	return smallFilesRead
}

var smallFilesRead = map[string][]byte{}

func load[Text string | []byte](t testing.TB, file Text) *tokenizer.Tokenizer {
	t.Helper()
	tok, err := tokenizer.Load(bytes.NewReader([]byte(file)))
	if err != nil {
		t.Fatal(err)
	}
	return tok
}

func TestSmallTokenizersMatchPython(t *testing.T) {
	compareWithPython(t, smallCases, func(r record) []byte { return r.Tokenizer })
}

// compareWithPython runs the cases of a file, and reports the first few that differ for each tokenizer.
func compareWithPython(t *testing.T, stored string, fileOf func(record) []byte) {
	var tok *tokenizer.Tokenizer
	var name string
	ran, failed := map[string]int{}, map[string]int{}
	for r := range records(t, cmp.Or(*casesFile, stored)) {
		if r.Name != "" {
			name, tok = r.Name, load(t, fileOf(r))
			continue
		}
		ran[name]++
		if err := cmp.Or(r.checkEncoding(tok), r.checkDecoding(tok)); err != nil {
			if failed[name]++; failed[name] <= 2 {
				t.Errorf("%s, on %+q with %+v: %v", name, r.Texts, r.Options, err)
			}
		}
	}
	if len(ran) == 0 {
		t.Fatal("there are no cases")
	}
	for _, name := range slices.Sorted(maps.Keys(ran)) {
		if failed[name] > 0 || testing.Verbose() {
			t.Logf("%s: %d of %d cases differ", name, failed[name], ran[name])
		}
	}
}

func encodeTexts(tok *tokenizer.Tokenizer, texts []string, opts tokenizer.EncodeOptions) (*tokenizer.Encoding, error) {
	if len(texts) == 2 {
		return tok.EncodePair(texts[0], texts[1], opts)
	}
	return tok.Encode(texts[0], opts)
}

func (r record) checkEncoding(tok *tokenizer.Tokenizer) error {
	if r.Texts == nil {
		return nil
	}
	e, err := encodeTexts(tok, r.Texts, r.Options)
	if r.Fails && err == nil {
		return errors.New("there is no error")
	} else if r.Fails {
		return nil
	} else if err != nil {
		return err
	}
	offsets, special := make([][2]int, len(e.IDs)), make([]int32, len(e.IDs))
	for i, span := range e.Offsets {
		text := r.Texts[max(e.SequenceIDs[i], 0)]
		offsets[i] = [2]int{utf8.RuneCountInString(text[:span.Start]), utf8.RuneCountInString(text[:span.End])}
		if e.SequenceIDs[i] < 0 {
			special[i] = 1
		}
	}
	return cmp.Or(differ("ids", e.IDs, r.IDs), differ("offsets", offsets, r.Offsets), differ("type ids", e.TypeIDs, r.TypeIDs),
		differ("masks", e.AttentionMask, r.Mask), differ("special tokens", special, r.Special))
}

func differ[T comparable](what string, got, want []T) error {
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			return fmt.Errorf("the %s from token %d on are %v, want %v", what, i, got[i:min(i+6, len(got))], want[i:min(i+6, len(want))])
		}
	}
	return nil
}

func (r record) checkDecoding(tok *tokenizer.Tokenizer) error {
	for i, want := range r.Decoded {
		opts := tokenizer.DecodeOptions{OmitSpecial: i == 1}
		got, decodeErr := tok.Decode(r.IDs, opts)
		pieces, streamErr := streamed(tok, r.IDs, opts)
		if err := cmp.Or(decodeErr, streamErr); err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("%v decodes to %+q, want %+q", r.IDs, got, want)
		}
		if slices.ContainsFunc(pieces, func(piece string) bool { return !utf8.ValidString(piece) }) {
			return fmt.Errorf("%v streams as %+q", r.IDs, pieces)
		}
		// Random ids may put a broken character after whole ones in a run of bytes, where a stream is allowed to differ.
		_, hasBytes := tok.ID("<0x80>")
		mayDiffer := hasBytes && strings.Contains(want, "\uFFFD\uFFFD")
		if got := strings.Join(pieces, ""); got != want && !mayDiffer {
			return fmt.Errorf("%v streams as %+q, want %+q", r.IDs, got, want)
		}
	}
	return nil
}

// streamed returns what a stream gives for each id, and then at the end.
func streamed(tok *tokenizer.Tokenizer, ids []int32, opts tokenizer.DecodeOptions) (pieces []string, err error) {
	stream := tok.NewStream(opts)
	for _, id := range ids {
		piece, err := stream.Next(id)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	return append(pieces, stream.Flush()), nil
}
