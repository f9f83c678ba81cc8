package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/internal/apps/bench"
)

// A grid holds the results for one op and dtype on one device: a row for each
// work, and a column for each contender.
type grid struct {
	Title, Unit string
	Columns     []string
	Rows        []row
}

type row struct {
	Name  string
	Cells []cell // as many as there are columns
	work  bench.Work
}

type cell struct {
	bench.Result
	Best bool
}

func (r *Report) grids() (grids []*grid) {
	for _, result := range r.Results {
		title := fmt.Sprintf("%s, %s, on %s", result.Op, result.DType, result.Device)
		g := findOrAdd(&grids, &grid{Title: title, Unit: result.Unit}, func(g *grid) bool { return g.Title == title })
		(*g).add(result)
	}
	for _, g := range grids {
		g.dropUnavailable()
		for _, row := range g.Rows {
			row.compare()
		}
	}
	return grids
}

// findOrAdd returns the first element that matches, appending one if none does.
func findOrAdd[T any](list *[]T, fresh T, matches func(T) bool) *T {
	i := slices.IndexFunc(*list, matches)
	if i < 0 {
		i, *list = len(*list), append(*list, fresh)
	}
	return &(*list)[i]
}

func (g *grid) add(result bench.Result) {
	name, column := strings.TrimSpace(result.Size()+" "+result.Layout+result.Variant), strings.TrimSpace(result.Library+" "+result.Kernel)
	findOrAdd(&g.Columns, column, func(c string) bool { return c == column })
	cells := &findOrAdd(&g.Rows, row{Name: name, work: result.Work}, func(r row) bool { return r.Name == name }).Cells
	for i := range g.Rows {
		g.Rows[i].Cells = append(g.Rows[i].Cells, make([]cell, len(g.Columns)-len(g.Rows[i].Cells))...)
	}
	(*cells)[slices.Index(g.Columns, column)].Result = result
}

// dropUnavailable removes the columns of contenders that could do none of the
// work, as long as one is left to say why.
func (g *grid) dropUnavailable() {
	for c := len(g.Columns) - 1; c >= 0 && len(g.Columns) > 1; c-- {
		if !slices.ContainsFunc(g.Rows, func(r row) bool { return r.Cells[c].Status != bench.Unavailable }) {
			g.Columns = slices.Delete(g.Columns, c, c+1)
			for i := range g.Rows {
				g.Rows[i].Cells = slices.Delete(g.Rows[i].Cells, c, c+1)
			}
		}
	}
}

func (r row) compare() {
	best := 0.0
	for _, c := range r.Cells {
		best = max(best, c.Rate)
	}
	for i, c := range r.Cells {
		r.Cells[i].Best = c.Rate > 0 && c.Rate == best
	}
}

// Text returns the cell's rate, or why it has none.
func (c cell) Text() string {
	if c.Status != bench.Measured {
		return c.Status
	}
	return figure(c.Rate)
}

// LeadText returns Weft's median lead over the cell with its quartiles, or "".
func (c cell) LeadText() string {
	if c.Lead.Rounds == 0 {
		return ""
	}
	return fmt.Sprintf("%s×, %s–%s", figure(c.Lead.Median), figure(c.Lead.Low), figure(c.Lead.High))
}

// figure prints three significant digits, with no exponent.
func figure(v float64) string {
	return strconv.FormatFloat(v, 'f', max(2-int(math.Floor(math.Log10(v))), 0), 64)
}

// WorstError returns the greatest error in the grid, or "" if nothing was measured.
func (g *grid) WorstError() string {
	if g.greatest(func(c cell) float64 { return c.Rate }) == 0 {
		return ""
	}
	return fmt.Sprintf("%.1e", g.greatest(func(c cell) float64 { return c.Error }))
}

// greatest returns the greatest of some value of the cells, or 0.
func (g *grid) greatest(value func(cell) float64) (most float64) {
	for _, row := range g.Rows {
		for _, c := range row.Cells {
			most = max(most, value(c))
		}
	}
	return most
}

// Notes explains the results that were not measured, but for lack of time, and gives the
// memory of those that were weighed.
func (g *grid) Notes() (notes []string) {
	for _, row := range g.Rows {
		for i, c := range row.Cells {
			note := g.Columns[i] + ": " + c.Note
			if c.Status != bench.Unavailable {
				note = row.Name + ", " + note
			}
			if c.Note != "" && c.Status != bench.OverBudget && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
			if c.PeakBytes > 0 {
				notes = append(notes, fmt.Sprintf("%s, %s: %.1f MB of memory at its peak", row.Name, g.Columns[i], float64(c.PeakBytes)/1e6))
			}
		}
	}
	return notes
}
