package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/onnx"
)

// describeProfile returns a table of operators and one of nodes, each with the slowest first.
func describeProfile(nodes []onnx.NodeTime) string {
	var total time.Duration
	times, counts := map[string]time.Duration{}, map[string]int{}
	for _, node := range nodes {
		total += node.Time
		times[node.Operator] += node.Time
		counts[node.Operator]++
	}
	timeAndShare := func(d time.Duration) string {
		return fmt.Sprintf("%.3f ms\t%.1f%%", d.Seconds()*1e3, 100*float64(d)/float64(max(total, 1)))
	}

	var byOperator, byNode strings.Builder
	slowestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a, b)) }
	for _, operator := range slices.SortedFunc(maps.Keys(times), slowestFirst) {
		fmt.Fprintf(&byOperator, "%s\t%d\t%s\n", cli.Printable(operator), counts[operator], timeAndShare(times[operator]))
	}
	fmt.Fprintf(&byOperator, "all\t%d\t%s\n", len(nodes), timeAndShare(total))
	for _, node := range slices.SortedStableFunc(slices.Values(nodes), func(a, b onnx.NodeTime) int { return cmp.Compare(b.Time, a.Time) }) {
		fmt.Fprintf(&byNode, "%s\t%s\t%s\n", cmp.Or(cli.Printable(node.Name), "-"), cli.Printable(node.Operator), timeAndShare(node.Time))
	}
	return "\n" + table("OPERATOR\tNODES\tTIME\tSHARE\n"+byOperator.String()) + "\n" + table("NODE\tOPERATOR\tTIME\tSHARE\n"+byNode.String())
}
