package tokenizer

// cached is a model that remembers how it split short words, most of which come again and again.
type cached struct{ model }

// A wordCache belongs to a workspace, and so needs no lock.
type wordCache struct {
	places map[string]span // in pieces
	pieces []piece
}

// These hold the common words of a language in a megabyte or two. A full cache is emptied.
const (
	maxCachedWord   = 48 // bytes
	maxCachedPieces = 1 << 15
)

func (m cached) split(w *workspace, dst []piece, word []byte) ([]piece, error) {
	if len(word) > maxCachedWord {
		return m.model.split(w, dst, word)
	}
	c := &w.cache
	if place, ok := c.places[string(word)]; ok {
		return append(dst, c.pieces[place.Start:place.End]...), nil
	}
	all, err := m.model.split(w, dst, word)
	if len(all) <= len(dst) {
		return all, err
	}
	if c.places == nil || len(c.pieces) > maxCachedPieces {
		c.places, c.pieces = map[string]span{}, c.pieces[:0]
	}
	start := len(c.pieces)
	c.pieces = append(c.pieces, all[len(dst):]...)
	c.places[string(word)] = span{Start: start, End: len(c.pieces)}
	return all, nil
}
