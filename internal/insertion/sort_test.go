package insertion

import (
	"slices"
	"testing"
)

func TestSortIsStable(t *testing.T) {
	words := []string{"ccc", "b", "aa", "a", "", "bb"}
	Sort(words, func(a, b string) int { return len(a) - len(b) })
	if want := []string{"", "b", "a", "aa", "bb", "ccc"}; !slices.Equal(words, want) {
		t.Errorf("got %q, want %q", words, want)
	}
}
