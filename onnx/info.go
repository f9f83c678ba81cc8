package onnx

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/onnx/internal/graph"
	"github.com/weftgpu/weft/onnx/internal/wire"
)

// Info describes a model.
type Info struct {
	// Inputs leaves out those that the file has values for, which count as weights.
	Inputs, Outputs []Value

	Producer string            // the tool that wrote the file, and its version
	Opsets   map[string]int    // the version of each domain, of which the default is ""
	Metadata map[string]string // the file's metadata_props

	// Operators counts the nodes of each operator, with the model's functions inlined.
	Operators map[string]int

	// Unsupported lists what keeps the model from loading, in phrases such as "operator StringSplit".
	Unsupported []string

	WeightBytes int64 // external data included
}

// A Value describes an input or an output.
type Value struct {
	Name  string
	DType dtype.DType // 0 if the file does not say, or Weft has no such type
	Shape []Dim       // nil if the file does not even give the rank

	// Optional is set for an input that may be left out, and for an output that may be missing.
	Optional bool
}

// A Dim is the size of an axis.
type Dim struct {
	Size int    // -1 if it varies from run to run
	Name string // of a size that varies, if it has one
}

// String returns the size, or else its name, or else a question mark.
func (d Dim) String() string {
	switch {
	case d.Size >= 0:
		return strconv.Itoa(d.Size)
	case d.Name != "":
		return d.Name
	default:
		return "?"
	}
}

// String returns the name, the dtype and the shape, as in "input_ids i64[batch 128]".
func (v Value) String() string { return v.Name + " " + v.signature() }

func (v Value) signature() string {
	var text strings.Builder
	if v.Optional {
		text.WriteString("optional ")
	}
	if v.DType == 0 {
		text.WriteString("?")
	} else {
		text.WriteString(v.DType.String())
	}
	if v.Shape == nil {
		text.WriteString("[...]")
	} else {
		fmt.Fprint(&text, v.Shape)
	}
	return text.String()
}

// Stat describes the model in r without loading its weights. It does not open external data.
func Stat(ctx context.Context, r io.Reader) (*Info, error) {
	info, err := stat(ctx, r)
	return info, inFunction("Stat", "", err)
}

// StatPath is [Stat] for the file at path.
func StatPath(ctx context.Context, path string) (*Info, error) {
	file, err := open(path)
	if err != nil {
		return nil, inFunction("StatPath", "", err)
	}
	defer file.Close()
	info, err := stat(ctx, file)
	return info, inFunction("StatPath", path, err)
}

func stat(ctx context.Context, r io.Reader) (*Info, error) {
	_, info, err := parse(ctx, r, nil)
	return info, err
}

func parse(ctx context.Context, r io.Reader, sink wire.Sink) (*graph.Graph, *Info, error) {
	m, err := wire.Parse(ctx, r, sink)
	if err != nil {
		return nil, nil, err
	}
	g, survey, err := graph.Build(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	return g, &Info{
		Inputs: describe(survey.Inputs), Outputs: describe(m.Graph.Outputs),
		Producer: m.Producer, Opsets: m.Opsets, Metadata: m.Metadata,
		Operators: survey.Operators, Unsupported: survey.Unsupported, WeightBytes: m.WeightBytes,
	}, nil
}

func describe(declared []wire.ValueInfo) []Value {
	values := make([]Value, len(declared))
	for i, v := range declared {
		values[i] = Value{Name: v.Name, DType: v.Type.DType(), Optional: v.Optional}
		if v.Container != "" {
			values[i].DType = 0
		}
		if v.Shape != nil {
			values[i].Shape = []Dim{}
		}
		for _, d := range v.Shape {
			values[i].Shape = append(values[i].Shape, Dim(d))
		}
	}
	return values
}

func (info Info) clone() *Info {
	for _, values := range []*[]Value{&info.Inputs, &info.Outputs} {
		*values = slices.Clone(*values)
		for i := range *values {
			(*values)[i].Shape = slices.Clone((*values)[i].Shape)
		}
	}
	info.Opsets, info.Metadata, info.Operators = maps.Clone(info.Opsets), maps.Clone(info.Metadata), maps.Clone(info.Operators)
	return &info
}
