package tokenizer

import (
	"slices"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/pattern"
)

// A span is a range of the bytes of a text.
type span = pattern.Span

// An origin is the range of the caller's string that a character came from.
type origin struct{ start, end int32 }

// A text is valid UTF-8 on its way to the model. Each byte has the origin of its character.
type text struct {
	bytes   []byte
	origins []origin
}

// reset empties t, and makes room for a rewriting of n bytes, which may add a mark for each space.
func (t *text) reset(n int) {
	t.bytes, t.origins = slices.Grow(t.bytes[:0], n+n/2), slices.Grow(t.origins[:0], n+n/2)
}

func (t text) slice(start, end int) text { return text{t.bytes[start:end], t.origins[start:end]} }

// origin returns the range of the caller's string that some bytes came from. There is at least one.
func (t text) origin(start, end int) origin {
	return origin{t.origins[start].start, t.origins[end-1].end}
}

// set makes t a copy of s, with U+FFFD for each byte that is not UTF-8.
func (t *text) set(s string) {
	bytes, origins := slices.Grow(t.bytes[:0], len(s)), slices.Grow(t.origins[:0], len(s))
	for i := 0; i < len(s); {
		c, size := utf8.DecodeRuneInString(s[i:])
		for bytes = utf8.AppendRune(bytes, c); len(origins) < len(bytes); {
			origins = append(origins, origin{int32(i), int32(i + size)})
		}
		i += size
	}
	t.bytes, t.origins = bytes, origins
}

func (t *text) append(src text) {
	t.bytes = append(t.bytes, src.bytes...)
	t.origins = append(t.origins, src.origins...)
}

func (t *text) appendRune(c rune, from origin) {
	t.bytes = utf8.AppendRune(t.bytes, c)
	for len(t.origins) < len(t.bytes) {
		t.origins = append(t.origins, from)
	}
}

func (t *text) appendString(s string, from origin) {
	t.bytes = append(t.bytes, s...)
	for range len(s) {
		t.origins = append(t.origins, from)
	}
}

// An edit is a character of a rewritten text, and how many characters of the old text it takes the place of.
type edit struct {
	char     rune
	replaces int32
}

// appendEdits appends the text that edits make of src. As in the reference, a character has the origin of the first one
// that it replaces, and one that replaces none has the origin of the last that was replaced.
func (t *text) appendEdits(src text, edits []edit) {
	next := 0
	for _, e := range edits {
		from := next
		if e.replaces == 0 {
			from = max(next-1, 0)
		}
		t.appendRune(e.char, src.origins[from])
		for range e.replaces {
			_, size := utf8.DecodeRune(src.bytes[next:])
			next += size
		}
	}
}

func isASCII(s []byte) bool {
	return !slices.ContainsFunc(s, func(b byte) bool { return b >= utf8.RuneSelf })
}
