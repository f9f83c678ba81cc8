package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/weftgpu/weft/wgpu/internal/shaderreport/isa"
)

// writeTable writes a row for each build of each shader.
func writeTable(w io.Writer, shaders []*shader, results []result) error {
	var rows strings.Builder
	rows.WriteString("sample\tkernel\tprofiles\tnaga\tfamily\tVGPRs\tSGPRs\tspills\tscratch\tshared\twaves\t")
	rows.WriteString("multiply-adds\tshare\tfetches\toverlap\tshared reads\n")
	for i, s := range shaders {
		for _, b := range results[i].builds {
			fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%s\n",
				s.sample, s.kernel, profileCell(s.profiles), s.driver.naga, b.family,
				b.vectorRegisters, b.scalarRegisters, b.spills, b.scratch, b.workgroupBytes, b.waves, loopCells(b.hot))
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, rows.String()); err != nil {
		return err
	}
	return table.Flush()
}

func profileCell(pickers []profile) string {
	if len(pickers) == len(profiles) {
		return "all"
	}
	var names []string
	for _, p := range pickers {
		names = append(names, p.name)
	}
	return strings.Join(names, ",")
}

func loopCells(t *isa.Turn) string {
	if t == nil {
		return "-\t-\t-\t-\t-"
	}
	about, overlap, reads := "", "-", "-"
	if t.Approximate {
		about = "~"
	}
	if t.Fetches > 0 {
		overlap = fmt.Sprint(t.Overlap)
	}
	if len(t.SharedReads) > 0 {
		var counts []string
		for _, width := range slices.Sorted(maps.Keys(t.SharedReads)) {
			counts = append(counts, fmt.Sprint(t.SharedReads[width], " ", width))
		}
		reads = strings.Join(counts, ", ")
	}
	return fmt.Sprintf("%d/%d\t%s%.1f%%\t%d\t%s\t%s", t.MultiplyAdds, t.Instructions, about, t.Share(), t.Fetches, overlap, reads)
}
