package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/files/tensorio"
)

// The limits of a model.
const (
	// MaxNesting bounds the graphs and function calls inside one another.
	MaxNesting = 32

	// MaxNodes bounds the nodes of a model, also once its functions are inlined.
	MaxNodes = 1 << 20

	// maxRecords bounds the nodes, attributes, tensors and the like together. Each may
	// take two bytes in a file, and a hundred times that in memory.
	maxRecords = 4 * MaxNodes
)

// ErrNesting is the error for a model that is nested deeper than [MaxNesting].
var ErrNesting = fmt.Errorf("graphs and functions are nested deeper than the limit of %d", MaxNesting)

// A parser turns messages into a Model. The numbers in its switches are those of onnx.proto.
type parser struct {
	decoder
	sink           Sink
	model          *Model
	depth, records int
}

// Parse reads a model. It hands the data of large tensors to sink, or skips it if that is nil.
func Parse(ctx context.Context, r io.Reader, sink Sink) (*Model, error) {
	stream, err := tensorio.NewStream(ctx, r)
	if err != nil {
		return nil, err
	}
	p := parser{
		decoder: decoder{ctx: ctx, stream: stream, r: bufio.NewReaderSize(stream, 64<<10), end: wholeFile},
		sink:    sink, model: &Model{Opsets: map[string]int{}, Metadata: map[string]string{}},
	}
	prefix := bytes.Clone(p.peek(tensorio.PrefixSize))
	if len(prefix) == 0 && p.err == nil {
		return nil, tensorio.ErrEmpty
	}
	if err := p.err; err != nil {
		return nil, err
	}
	p.parseModel()
	if p.err == nil && p.model.Graph != nil {
		return p.model, nil
	}
	// The format has no magic number, but every writer begins with ir_version.
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(prefix) >= 8 && string(prefix[4:8]) == "ORTM":
		return nil, errors.New("this is a model in ONNX Runtime's own format: load the .onnx file that it was made from")
	case prefix[0] != byte(protowire.EncodeTag(1, protowire.VarintType)):
		return nil, tensorio.Identify(prefix).InsteadOf(tensorio.ONNX)
	case p.err == nil:
		return nil, Missing("graph")
	}
	return nil, p.err
}

// Missing returns the error for a model that lacks a part which every model has.
func Missing(part string) error {
	return engine.Errorf(io.ErrUnexpectedEOF, "the file has no %s: it is truncated, or not an ONNX model", part)
}

// record returns a new part of the model, which it counts against the limit.
func record[T any](p *parser) *T {
	if p.records++; p.records > maxRecords {
		p.fail(fmt.Errorf("the model has more than the limit of %d nodes, attributes and tensors", maxRecords))
	}
	p.fail(p.ctx.Err())
	return new(T)
}

func (p *parser) parseModel() {
	m := p.model
	var name, version string
	for field := range p.fields {
		switch field {
		case 2:
			name = p.text()
		case 3:
			version = p.text()
		case 7:
			if m.Graph != nil {
				p.corrupt("it has a second graph")
			}
			m.Graph = p.graph()
		case 8:
			p.opset(m.Opsets)
		case 14:
			key, value := p.entry()
			m.Metadata[key] = value
		case 25:
			m.Functions = append(m.Functions, p.function())
		}
	}
	m.Producer = strings.TrimSpace(name + " " + version)
}

func (p *parser) domain() string {
	if domain := p.text(); domain != "ai.onnx" { // the default domain's other name
		return domain
	}
	return ""
}

func (p *parser) opset(opsets map[string]int) {
	domain, version := "", 0
	for field := range p.message() {
		switch field {
		case 1:
			domain = p.domain()
		case 2:
			version = p.int()
		}
	}
	opsets[domain] = version
}

func (p *parser) entry() (key, value string) {
	for field := range p.message() {
		switch field {
		case 1:
			key = p.text()
		case 2:
			value = p.text()
		}
	}
	return key, value
}

func (p *parser) graph() *Graph {
	g := record[Graph](p)
	if p.depth > MaxNesting {
		p.fail(ErrNesting)
	}
	p.depth++
	for field := range p.message() {
		switch field {
		case 1:
			g.Nodes = append(g.Nodes, p.node())
		case 5:
			g.Initializers = append(g.Initializers, p.tensor())
		case 11:
			g.Inputs = append(g.Inputs, p.valueInfo())
		case 12:
			g.Outputs = append(g.Outputs, p.valueInfo())
		case 15:
			g.HasSparse = true
		}
	}
	p.depth--
	return g
}
