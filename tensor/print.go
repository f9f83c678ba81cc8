package tensor

import (
	"bytes"
	"context"
	"strings"
)

// NumPy's default print options.
const (
	summaryThreshold = 1000
	edgeItems        = 3
	lineWidth        = 75
)

// String waits for t and prints it as NumPy would, leaving out the middle of a
// large tensor. A failed tensor prints as its error.
func (t *Tensor) String() string {
	p := printer{shape: t.Shape(), summary: t.Len() > summaryThreshold}
	data, err := p.shown(t, 0)
	if err != nil {
		return "<failed tensor: " + err.Error() + ">"
	}
	switch {
	case t.Len() == 0:
		return "[]"
	case t.Rank() == 0:
		return formatScalar(t.DType(), data)
	}
	p.cells = formatCells(t.DType(), data)
	p.block(0)
	return string(p.text)
}

type printer struct {
	shape   []int
	summary bool
	cells   []string // still to be printed
	text    []byte
	line    int // where the present line starts in text
}

func (p *printer) elides(axis int) bool { return p.summary && p.shape[axis] > 2*edgeItems }

// shown reads the elements that will be printed, and no others. Axes before
// the given one are already cut down.
func (p *printer) shown(t *Tensor, axis int) ([]byte, error) {
	for axis < len(p.shape) && !p.elides(axis) {
		axis++
	}
	if axis == len(p.shape) {
		return t.bytes(context.Background(), "String")
	}
	head, err := p.shown(t.Narrow(axis, 0, edgeItems), axis+1)
	if err != nil {
		return nil, err
	}
	tail, err := p.shown(t.Narrow(axis, -edgeItems, edgeItems), axis+1)
	if err != nil {
		return nil, err
	}
	outer := t.layout().Axes(0, axis)
	run := len(head) / outer.Len()
	var both []byte
	for i := 0; i < len(head); i += run {
		both = append(append(both, head[i:i+run]...), tail[i:i+run]...)
	}
	return both, nil
}

func (p *printer) block(axis int) {
	entries := p.shape[axis]
	if p.elides(axis) {
		entries = 2*edgeItems + 1
	}
	inner := len(p.shape) - 1 - axis
	p.text = append(p.text, '[')
	for i := range entries {
		word, gap := "...", p.elides(axis) && i == edgeItems
		if inner == 0 && !gap {
			word, p.cells = p.cells[0], p.cells[1:]
		}
		switch {
		case i == 0:
		case inner > 0 || len(p.text)-p.line+1+len(word) > lineWidth-len(p.shape):
			p.breakLine(max(inner, 1), axis+1)
		default:
			p.text = append(p.text, ' ')
		}
		if inner == 0 || gap {
			p.text = append(p.text, word...)
		} else {
			p.block(axis + 1)
		}
	}
	p.text = append(p.text, ']')
}

func (p *printer) breakLine(newlines, indent int) {
	p.text = append(bytes.TrimRight(p.text, " "), strings.Repeat("\n", newlines)...)
	p.line = len(p.text)
	p.text = append(p.text, strings.Repeat(" ", indent)...)
}
