package report

import (
	_ "embed"
	"html/template"
	"io"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/apps/bench"
)

// The page draws its bars with CSS, among real text, so that it fits any screen
// and any length of label.
//
//go:embed report.html
var page string

func (r *Report) writeHTML(w io.Writer) error {
	t, err := template.New("report").Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, struct {
		*Report
		Grids []*grid
	}{r, r.grids()})
}

// A bar shows one cell of a grid.
type bar struct {
	cell
	Contender string
	Percent   float64 // of the greatest rate in the grid
}

// Tuned reports whether the bar is for Weft's own choice of kernel.
func (b bar) Tuned() bool { return b.Kernel == bench.Tuned }

// Bars returns the bars of a row, with that of Weft's own choice first.
func (g *grid) Bars(r row) (bars []bar) {
	longest := g.greatest(func(c cell) float64 { return c.Rate })
	for i, c := range r.Cells {
		b := bar{cell: c, Contender: g.Columns[i]}
		if c.Rate > 0 {
			b.Percent = math.Ceil(1000*c.Rate/longest) / 10
		}
		switch {
		case c.Status == "": // the contender was not given this work
		case b.Tuned():
			bars = slices.Insert(bars, 0, b)
		default:
			bars = append(bars, b)
		}
	}
	return bars
}

// Reason says briefly why there is no bar. The grid's notes have the longer reasons.
func (b bar) Reason() string {
	if b.Status == bench.OverBudget {
		return b.Status + ": " + b.Note
	}
	return b.Status
}
