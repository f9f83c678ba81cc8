package tensor

import (
	"maps"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/engine"
)

// Lookup returns tensors[name], such as a weight of a loaded file. If there is
// none it returns a failed tensor, whose error matches [ErrArgument] and suggests
// the nearest name. Indexing the map would give nil, which an op takes to mean
// that an optional operand, such as a bias, was left out.
func Lookup(tensors map[string]*Tensor, name string) *Tensor {
	t, found := tensors[name]
	var err error
	switch {
	case t != nil:
		return t
	case found:
		err = engine.Errorf(ErrArgument, "the tensor named %q is nil", name)
	case len(tensors) == 0:
		err = engine.Errorf(ErrArgument, "no tensor is named %q: the map is empty", name)
	default:
		nearest := nearestName(slices.Sorted(maps.Keys(tensors)), name)
		err = engine.Errorf(ErrArgument, "no tensor is named %q; the nearest name is %q", name, nearest)
	}
	return (*Tensor)(engine.Failed(engine.Blame("Lookup", err)))
}

// nearestName returns the first of the names that are most like wanted. One that
// differs only by a prefix, such as "model.", beats any misspelling.
func nearestName(names []string, wanted string) string {
	distances := make([]int, len(names))
	for i, name := range names {
		if !strings.HasSuffix(name, "."+wanted) && !strings.HasSuffix(wanted, "."+name) {
			distances[i] = editDistance(name, wanted)
		}
	}
	return names[slices.Index(distances, slices.Min(distances))]
}

// editDistance returns the Levenshtein distance between two strings of bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1) // from a[:i] to each prefix of b
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal, row[j+1] = row[j+1], min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
