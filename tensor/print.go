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
// large tensor. A failed tensor prints as its error. One that a compiled
// function is given or computes has no values yet, and prints as its dtype and
// shape, such as <f32[2 3] being compiled>.
func (t *Tensor) String() string {
	return t.text(func(data []byte) []string {
		if t.Rank() == 0 {
			return []string{formatScalar(t.DType(), data)}
		}
		return formatCells(t.DType(), data)
	})
}

// text lays out the cells that format makes of the elements to be shown.
func (t *Tensor) text(format func(data []byte) []string) string {
	if t.Err() == nil && t.core().Traced() {
		return "<" + t.core().Signature() + " being compiled>"
	}
	p := printer{shape: t.Shape(), summary: t.Len() > summaryThreshold}
	data, err := p.readShown(t, 0)
	if err != nil {
		return "<failed tensor: " + err.Error() + ">"
	}
	if t.Len() == 0 {
		return "[]"
	}
	if p.cells = format(data); t.Rank() == 0 {
		return p.cells[0]
	}
	p.printBlock(0)
	return string(p.text)
}

// A printer arranges cells, the texts of the elements, in nested brackets.
type printer struct {
	shape     []int
	summary   bool     // long axes show only their ends
	cells     []string // still to be printed
	text      []byte
	lineStart int // where the last line starts in text
}

// elides reports whether the middle of an axis is left out.
func (p *printer) elides(axis int) bool { return p.summary && p.shape[axis] > 2*edgeItems }

// readShown reads the elements that will be printed, and no others. Axes before
// the given one are already cut down.
func (p *printer) readShown(t *Tensor, axis int) ([]byte, error) {
	for axis < len(p.shape) && !p.elides(axis) {
		axis++
	}
	if axis == len(p.shape) {
		return t.bytes(context.Background(), "String")
	}
	head, err := p.readShown(t.Narrow(axis, 0, edgeItems), axis+1)
	if err != nil {
		return nil, err
	}
	tail, err := p.readShown(t.Narrow(axis, -edgeItems, edgeItems), axis+1)
	if err != nil {
		return nil, err
	}
	// Concatenate the two ends along the axis.
	outer := t.layout().Axes(0, axis)
	blockSize := len(head) / outer.Len()
	var both []byte
	for i := 0; i < len(head); i += blockSize {
		both = append(append(both, head[i:i+blockSize]...), tail[i:i+blockSize]...)
	}
	return both, nil
}

// printBlock prints one pair of brackets: an axis and all those after it.
func (p *printer) printBlock(axis int) {
	entries := p.shape[axis]
	if p.elides(axis) {
		entries = 2*edgeItems + 1
	}
	innerAxes := len(p.shape) - 1 - axis
	p.text = append(p.text, '[')
	for i := range entries {
		word, elided := "...", p.elides(axis) && i == edgeItems
		if innerAxes == 0 && !elided {
			word, p.cells = p.cells[0], p.cells[1:]
		}
		switch {
		case i == 0:
		case innerAxes > 0 || !p.fits(word):
			p.breakLine(max(innerAxes, 1), axis+1)
		default:
			p.text = append(p.text, ' ')
		}
		if innerAxes == 0 || elided {
			p.text = append(p.text, word...)
		} else {
			p.printBlock(axis + 1)
		}
	}
	p.text = append(p.text, ']')
}

// fits reports whether the line has room for a space, word and the closing brackets.
func (p *printer) fits(word string) bool {
	return len(p.text)-p.lineStart+1+len(word)+len(p.shape) <= lineWidth
}

func (p *printer) breakLine(newlines, indent int) {
	p.text = append(bytes.TrimRight(p.text, " "), strings.Repeat("\n", newlines)...)
	p.lineStart = len(p.text)
	p.text = append(p.text, strings.Repeat(" ", indent)...)
}
