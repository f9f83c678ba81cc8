package sweep

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/weftgpu/weft/internal/apps/bench"
)

// worstShown rows are named again under a table that is too long for a screen.
const worstShown = 20

// A line is Weft's result at a row, and the peer's.
type line struct{ weft, peer bench.Result }

// WriteSummary writes each row with Weft's lead, the worst first, and then the
// geometric means. The results come in pairs, Weft's before the peer's.
func WriteSummary(w io.Writer, results []bench.Result) error {
	var lines []line
	var faults []string
	for pair := range slices.Chunk(results, 2) {
		if pair[1].Lead.Rounds > 0 {
			lines = append(lines, line{pair[0], pair[1]})
		}
		for _, r := range pair {
			if r.Status != bench.Measured {
				faults = append(faults, fmt.Sprintf("%v, %s: %s: %s\n", r.Work, r.Library, r.Status, r.Note))
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.peer.Lead.Median, b.peer.Lead.Median) })

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	writeLines(table, lines)
	if len(lines) > 2*worstShown {
		fmt.Fprintln(table, "The worst again:")
		writeLines(table, lines[:worstShown])
	}
	writeMeans(table, lines)
	fmt.Fprint(table, strings.Join(faults, ""))
	return table.Flush()
}

func writeLines(w io.Writer, lines []line) {
	fmt.Fprintln(w, "lead\tquartiles\tWeft µs\tpeer µs\tpeer\trow")
	for _, l := range lines {
		lead := l.peer.Lead
		name, _, _ := strings.Cut(l.peer.Library, " ")
		fmt.Fprintf(w, "%.2f×\t%.2f–%.2f\t%7.0f\t%7.0f\t%s\t%v\n", lead.Median, lead.Low, lead.High, l.weft.Seconds*1e6, l.peer.Seconds*1e6, name, l.weft.Work)
	}
	fmt.Fprintln(w)
}

// writeMeans sums up the lines of each peer, which are sorted.
func writeMeans(w io.Writer, lines []line) {
	var peers []string
	leads := map[string][]float64{}
	for _, l := range lines {
		if leads[l.peer.Library] == nil {
			peers = append(peers, l.peer.Library)
		}
		leads[l.peer.Library] = append(leads[l.peer.Library], l.peer.Lead.Median)
	}
	slices.Sort(peers)
	for _, peer := range peers {
		sorted, logs := leads[peer], 0.0
		for _, lead := range sorted {
			logs += math.Log(lead)
		}
		slower, _ := slices.BinarySearch(sorted, 1)
		farSlower, _ := slices.BinarySearch(sorted, 0.7)
		fmt.Fprintf(w, "Beside %s: geometric mean %.2f× over %d rows, of which %d are under 1× and %d under 0.7×. The worst is %.2f×.\n",
			peer, math.Exp(logs/float64(len(sorted))), len(sorted), slower, farSlower, sorted[0])
	}
}
