package cases

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
)

// storedText is a heading and then entries, with a blank line before each. An
// entry is a name, then lines such as "in f32 [2,1] 0.5 -1" and "out i32 [] 7".
//
//go:embed stored/results.txt
var storedText string

// storedGradientsText has the same form. Its outputs are the gradients of the float inputs.
//
//go:embed stored/gradients.txt
var storedGradientsText string

// A storedEntry is an op's inputs and what NumPy or PyTorch made of them.
type storedEntry struct {
	name  string
	lines []string
}

func storedEntries() []storedEntry { return parseEntries(storedText) }

func parseEntries(text string) []storedEntry {
	// A checkout on Windows may have changed the line ends.
	blocks := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), "\n\n")
	return mapped(blocks[1:], func(block string) storedEntry {
		lines := strings.Split(block, "\n")
		return storedEntry{lines[0], lines[1:]}
	})
}

// arrays parses the lines of one role, "in" or "out".
func (e storedEntry) arrays(role string) (arrays []*reference.Array, err error) {
	number := func(word string) float64 {
		v, bad := strconv.ParseFloat(word, 64)
		if bad != nil {
			err = fmt.Errorf("stored entry %q: %w", e.name, bad)
		}
		return v
	}
	for _, line := range e.lines {
		words := strings.Fields(line)
		if words[0] != role {
			continue
		}
		sizes := strings.FieldsFunc(words[2], func(r rune) bool { return strings.ContainsRune("[,]", r) })
		arrays = append(arrays, &reference.Array{
			DType: allDTypes[slices.IndexFunc(allDTypes, func(dt dtype.DType) bool { return dt.String() == words[1] })],
			Shape: mapped(sizes, func(word string) int { return int(number(word)) }),
			Data:  mapped(words[3:], number),
		})
	}
	return arrays, err
}
