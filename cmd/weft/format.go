package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// table aligns lines of tab-separated cells.
func table(lines string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, lines)
	_ = w.Flush() // a Builder cannot fail
	return b.String()
}

func byteSize(n int64) string {
	if n < 1<<10 {
		return fmt.Sprintf("%d B", n)
	}
	size, prefixes := float64(n)/(1<<10), "KMGTPE"
	for size >= 1<<10 {
		size, prefixes = size/(1<<10), prefixes[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, prefixes[0])
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
