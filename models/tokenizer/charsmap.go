package tokenizer

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
)

// A charsmap is SentencePiece's precompiled normalizer: a double-array trie in the format of darts-clone, whose values
// are places in a list of replacements.
type charsmap struct {
	units        []uint32
	replacements string // each ends with a zero byte
}

// parseCharsmap reads the size of the trie in bytes, the trie, and the replacements.
func parseCharsmap(data []byte) (*charsmap, error) {
	if len(data) < 8 || binary.LittleEndian.Uint32(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, errors.New("precompiled_charsmap is cut short")
	}
	m := &charsmap{units: make([]uint32, binary.LittleEndian.Uint32(data)/4)}
	for i := range m.units {
		m.units[i] = binary.LittleEndian.Uint32(data[4+4*i:])
	}
	m.replacements = string(data[4+4*len(m.units):])
	if !utf8.ValidString(m.replacements) {
		return nil, errors.New("the replacements in precompiled_charsmap are not UTF-8")
	}
	for replacement := range strings.SplitSeq(m.replacements, "\x00") {
		if len(replacement) > maxInsertion {
			return nil, errors.New("a replacement in precompiled_charsmap is too long")
		}
	}
	return m, nil
}

// find returns the replacement of the shortest key that s begins with.
func (m *charsmap) find(s []byte) (replacement string, ok bool) {
	const isValue, hasLeaf, hasWideOffset = 1 << 31, 1 << 8, 1 << 9
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & hasWideOffset >> 6) }
	size := uint32(len(m.units))
	node := offset(m.units[0])
	for _, b := range s {
		if node ^= uint32(b); b == 0 || node >= size || m.units[node]&(isValue|0xFF) != uint32(b) {
			break
		}
		unit := m.units[node]
		if node ^= offset(unit); unit&hasLeaf != 0 && node < size {
			place := min(int(m.units[node]&^isValue), len(m.replacements))
			replacement, _, _ = strings.Cut(m.replacements[place:], "\x00")
			return replacement, true
		}
	}
	return "", false
}

// rewrite follows the reference, which is not quite SentencePiece: it replaces a short grapheme cluster whole if any key
// begins it, and goes through other clusters a character at a time.
func (m *charsmap) rewrite(w *workspace, dst *text, src text) {
	const shortCluster = 5 // bytes
	graphemes := charset.GraphemeRules()
	edits := slices.Grow(w.edits[:0], len(src.bytes))
	for s := src.bytes; len(s) > 0; {
		cluster := s[:graphemes.Len(s)]
		s = s[len(cluster):]
		if 1 < len(cluster) && len(cluster) <= shortCluster {
			if replacement, ok := m.find(cluster); ok {
				edits = appendReplacement(edits, utf8.RuneCount(cluster), replacement)
				continue
			}
		}
		for len(cluster) > 0 {
			c, size := utf8.DecodeRune(cluster)
			if replacement, ok := m.find(cluster[:size]); ok {
				edits = appendReplacement(edits, 1, replacement)
			} else {
				edits = append(edits, edit{c, 1})
			}
			cluster = cluster[size:]
		}
	}
	dst.appendEdits(src, edits)
	w.edits = edits
}

// appendReplacement pairs old characters with those of their replacement, and gives any left over to the last edit. So
// characters removed from the very start go uncounted, and shift the later offsets, just as they do in the reference.
func appendReplacement(edits []edit, old int, replacement string) []edit {
	for _, c := range replacement {
		edits = append(edits, edit{c, int32(min(old, 1))})
		old = max(old-1, 0)
	}
	if len(edits) > 0 {
		edits[len(edits)-1].replaces += int32(old)
	}
	return edits
}
