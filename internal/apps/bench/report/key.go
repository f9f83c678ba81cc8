package report

import (
	"fmt"
	"slices"
)

// layoutMeanings has the layouts of a gemm, and those of a gemv.
var layoutMeanings = map[string]string{
	"nn": "neither factor is stored transposed",
	"nt": "the second factor is stored transposed",
	"tn": "the first factor is stored transposed",
	"tt": "both factors are stored transposed",
	"n":  "the matrix is stored by rows",
	"t":  "the matrix is stored transposed",
}

// Key returns the sentences that explain the names of the grid's rows.
func (g *grid) Key() (sentences []string) {
	add := func(sentence string) {
		if !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	for _, row := range g.Rows {
		if form := row.work.Form(); form != "" {
			add(fmt.Sprintf("Shapes are %s.", form))
		}
		if layout := row.work.Layout; layout != "" {
			add(fmt.Sprintf("With %s, %s.", layout, layoutMeanings[layout]))
		}
	}
	return sentences
}
