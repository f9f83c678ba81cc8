package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

const legend = `In brackets: how many times faster Weft's tuned kernel is, as the median and the quartiles
over rounds in which the two took turns. Errors are against float64, relative to the size
of a result's terms; a model's are against PyTorch. A software adapter runs on the CPU, and
its figures say nothing about a GPU.`

// WriteTable writes the report as text.
func (r *Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, c := range r.Checks {
		fmt.Fprintf(table, "%s\n\n", strings.Join(slices.Concat([]string{c.String()}, c.Failures, c.Notices), "\n  "))
	}
	for _, g := range r.grids() {
		fmt.Fprintf(table, "%s: %s", g.Title, g.Unit)
		if worst := g.WorstError(); worst != "" {
			fmt.Fprintf(table, ", worst error %s", worst)
		}
		fmt.Fprintln(table)
		fmt.Fprintf(table, "shape\t%s\t\n", strings.Join(g.Columns, "\t"))
		for _, row := range g.Rows {
			fmt.Fprintf(table, "%s\t", row.Name)
			for _, c := range row.Cells {
				fmt.Fprintf(table, "%s\t", strings.TrimSuffix(c.Text()+" ("+c.LeadText()+")", " ()"))
			}
			fmt.Fprintln(table)
		}
		for _, note := range slices.Concat(g.Key(), g.Notes()) {
			fmt.Fprintln(table, " ", note)
		}
		fmt.Fprintln(table)
	}
	for _, absent := range r.Absent {
		fmt.Fprintln(table, "Not run:", absent)
	}
	fmt.Fprintln(table, legend)
	return table.Flush()
}
