package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/onnx"
)

func describeModel(path string, m *onnx.Info) string {
	var b, values, operators strings.Builder
	var nodes int64
	for _, name := range slices.Sorted(maps.Keys(m.Operators)) {
		nodes += int64(m.Operators[name])
		fmt.Fprintf(&operators, "%s\t%d\n", cli.Printable(name), m.Operators[name])
	}
	fmt.Fprintf(&b, "%s: an ONNX model, %s, %s of weights\n", path, plural(nodes, "node"), byteSize(m.WeightBytes))
	if m.Producer != "" {
		fmt.Fprintf(&b, "producer: %s\n", cli.Printable(m.Producer))
	}
	for _, domain := range slices.Sorted(maps.Keys(m.Opsets)) {
		fmt.Fprintf(&b, "opset %s: %d\n", cli.Printable(cmp.Or(domain, "ai.onnx")), m.Opsets[domain])
	}
	b.WriteString(describeMetadata(m.Metadata))
	for _, reason := range m.Unsupported {
		fmt.Fprintf(&b, "unsupported: %s\n", cli.Printable(reason))
	}
	for _, v := range m.Inputs {
		role := "input"
		if v.Optional {
			role = "optional input"
		}
		values.WriteString(valueRow(v, role))
	}
	for _, v := range m.Outputs {
		values.WriteString(valueRow(v, "output"))
	}
	return b.String() + "\n" + table("NAME\tROLE\tDTYPE\tSHAPE\n"+values.String()) + "\n" + table("OPERATOR\tNODES\n"+operators.String())
}

func valueRow(v onnx.Value, role string) string {
	dt, shape := v.DType.String(), fmt.Sprint(v.Shape)
	if v.DType == 0 {
		dt = "?"
	}
	if v.Shape == nil {
		shape = "?"
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s\n", cli.Printable(v.Name), role, dt, cli.Printable(shape))
}
