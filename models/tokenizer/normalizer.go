package tokenizer

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
)

// A rewriter appends a changed copy of src, which is not empty, to dst. Normalizers are lists of rewriters, and some
// pre-tokenizers apply one to each word.
type rewriter func(w *workspace, dst *text, src text)

// maxInsertion is the most bytes that a Replace or a Prepend may insert at a time.
const maxInsertion = 256

func newNormalizer(c *component) ([]rewriter, error) {
	if len(c.Content) > maxInsertion || len(c.Prepend) > maxInsertion {
		return nil, fmt.Errorf("it inserts more than %d bytes", maxInsertion)
	}
	switch c.Type {
	case "BertNormalizer":
		return bertNormalizer(c), nil
	case "Lowercase":
		return []rewriter{lowercase()}, nil
	case "NFD":
		return []rewriter{normalForm(norm.NFD, false)}, nil
	case "NFKD":
		return []rewriter{normalForm(norm.NFKD, false)}, nil
	case "NFC":
		return []rewriter{normalForm(norm.NFD, true)}, nil
	case "NFKC":
		return []rewriter{normalForm(norm.NFKD, true)}, nil
	case "StripAccents":
		return []rewriter{remove(charset.Mark())}, nil
	case "Nmt":
		return []rewriter{mapCharacters(cleanForTranslation)}, nil
	case "Strip":
		return []rewriter{strip(c.StripLeft, c.StripRight)}, nil
	case "Prepend":
		return []rewriter{prepend(c.Prepend)}, nil
	case "ByteLevel":
		return []rewriter{spellBytes}, nil
	case "Replace":
		find, err := c.Pattern.finder()
		return []rewriter{replace(find, c.Content)}, err
	case "Precompiled":
		if len(c.Charsmap) == 0 { // SentencePiece's identity rule has no map.
			return nil, nil
		}
		m, err := parseCharsmap(c.Charsmap)
		return []rewriter{m.rewrite}, err
	}
	return nil, errUnknownType
}

func bertNormalizer(c *component) []rewriter {
	var steps []rewriter
	if c.CleanText {
		control, space := charset.Control(), charset.Space()
		steps = append(steps, mapCharacters(func(dst []byte, c rune) []byte {
			switch {
			case control.Has(c):
				return dst
			case space.Has(c):
				return append(dst, ' ')
			}
			return utf8.AppendRune(dst, c)
		}))
	}
	if c.HandleChineseChars {
		ideograph := charset.Ideograph()
		steps = append(steps, mapCharacters(func(dst []byte, c rune) []byte {
			if ideograph.Has(c) {
				return append(utf8.AppendRune(append(dst, ' '), c), ' ')
			}
			return utf8.AppendRune(dst, c)
		}))
	}
	if valueOr(c.StripAccents, c.Lowercase) {
		steps = append(steps, normalForm(norm.NFD, false), remove(charset.Nonspacing()))
	}
	if c.Lowercase {
		steps = append(steps, lowercase())
	}
	return steps
}

// mapCharacters replaces each character with what change appends for it. Runs of ASCII that it leaves alone are copied.
func mapCharacters(change func(dst []byte, c rune) []byte) rewriter {
	var unchanged [256]bool
	for c := range rune(utf8.RuneSelf) {
		unchanged[c] = string(change(nil, c)) == string(c)
	}
	return func(_ *workspace, dst *text, src text) {
		for i := 0; i < len(src.bytes); {
			start := i
			for i < len(src.bytes) && unchanged[src.bytes[i]] {
				i++
			}
			if i > start {
				dst.append(src.slice(start, i))
				continue
			}
			c, size := utf8.DecodeRune(src.bytes[i:])
			dst.bytes = change(dst.bytes, c)
			for len(dst.origins) < len(dst.bytes) {
				dst.origins = append(dst.origins, src.origins[i])
			}
			i += size
		}
	}
}

func lowercase() rewriter {
	return mapCharacters(func(dst []byte, c rune) []byte {
		if c == 'İ' {
			return append(dst, "i\u0307"...)
		}
		return utf8.AppendRune(dst, charset.Lower(c))
	})
}

func remove(set *charset.Set) rewriter {
	return mapCharacters(func(dst []byte, c rune) []byte {
		if set.Has(c) {
			return dst
		}
		return utf8.AppendRune(dst, c)
	})
}

// cleanForTranslation is SentencePiece's NMT rule, which drops control characters and makes spaces of invisible ones.
func cleanForTranslation(dst []byte, c rune) []byte {
	switch c {
	case '\t', '\n', '\f', '\r', 0x1680, 0x200B, 0x200C, 0x200D, 0x200E, 0x200F, 0x2028, 0x2029, '▁', 0xFEFF, 0xFFFD:
		return append(dst, ' ')
	case 0x7F, 0x8F, 0x9F:
		return dst
	}
	if 0 < c && c < ' ' {
		return dst
	}
	return utf8.AppendRune(dst, c)
}

func strip(left, right bool) rewriter {
	isSpace := charset.Space().Has
	return func(_ *workspace, dst *text, src text) {
		start, end := 0, len(src.bytes)
		if right {
			end = len(bytes.TrimRightFunc(src.bytes, isSpace))
		}
		if left {
			start = end - len(bytes.TrimLeftFunc(src.bytes[:end], isSpace))
		}
		dst.append(src.slice(start, end))
	}
}

func prepend(prefix string) rewriter {
	return func(_ *workspace, dst *text, src text) {
		dst.appendString(prefix, src.origins[0])
		dst.append(src)
	}
}

// replace puts content in the place of each match. As in the reference, its origin is the match's last character.
func replace(find finder, content string) rewriter {
	return func(w *workspace, dst *text, src text) {
		w.matches = find(&w.matcher, w.matches[:0], src.bytes)
		done := 0
		for _, match := range w.matches {
			from := origin{src.origins[0].start, src.origins[0].start}
			if match.End > 0 {
				from = src.origins[match.End-1]
			}
			dst.append(src.slice(done, match.Start))
			dst.appendString(content, from)
			done = match.End
		}
		dst.append(src.slice(done, len(src.bytes)))
	}
}
