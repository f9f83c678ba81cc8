package operator

import (
	"fmt"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/onnx/internal/wire"
)

// A node hands out its attributes to a build function. It notes which were read, so that
// none can be ignored by mistake.
type node struct {
	*wire.Node
	opset  int
	kernel *Kernel
	in     arity // which a build function may narrow for an older opset

	read        map[string]bool
	unsupported []string
	err         error
}

// malformed records that the node breaks the standard.
func (n *node) malformed(format string, args ...any) {
	if n.err == nil {
		n.err = fmt.Errorf(format, args...)
	}
}

// lacks records something that the node asks for and that is not supported.
func (n *node) lacks(format string, args ...any) {
	n.unsupported = append(n.unsupported, fmt.Sprintf(format, args...)+" of "+n.Operator.Type)
}

// finish checks all that the build function has not.
func (n *node) finish(mostOutputs int) {
	for _, a := range n.Attributes {
		if !n.read[a.Name] {
			n.lacks("attribute %s", a.Name)
		}
	}
	least, most := n.in[0], n.in[1]
	if count := countNamed(n.Inputs); count > most {
		n.malformed("it has %d inputs, and takes at most %d in opset %d", count, most, n.opset)
	}
	for i := range least {
		if !n.hasInput(i) {
			n.malformed("it lacks input %d", i)
		}
	}
	if count := n.kernel.Outputs; count > mostOutputs {
		n.malformed("it has %d outputs, and gives at most %d", count, mostOutputs)
	}
}

func (n *node) hasInput(i int) bool { return i < len(n.Inputs) && n.Inputs[i] != "" }

func (n *node) has(name string) bool { return n.Attribute(name) != nil }

// require checks that the node has some attributes.
func (n *node) require(names ...string) {
	for _, name := range names {
		if !n.has(name) {
			n.malformed("it lacks the attribute %s", name)
		}
	}
}

// hint accepts attributes that, by the standard, cannot change the result here.
func (n *node) hint(names ...string) {
	for _, name := range names {
		n.read[name] = true
	}
}

// lookUp returns an attribute of a given kind. It is empty, and not ok, if the node has none.
func (n *node) lookUp(name string, kind wire.AttributeKind) (a *wire.Attribute, ok bool) {
	n.read[name] = true
	if a = n.Attribute(name); a != nil && a.Kind == kind {
		return a, true
	}
	if a != nil {
		n.malformed("the attribute %s has the wrong type", name)
	}
	return &noAttribute, false
}

var noAttribute wire.Attribute

func (n *node) int(name string, absent int) int {
	if a, ok := n.lookUp(name, wire.IntAttribute); ok {
		return a.Int
	}
	return absent
}

// positive is int for an attribute that counts something.
func (n *node) positive(name string, absent int) int {
	v := n.int(name, absent)
	if n.has(name) && (v < 1 || v > maxExtent) {
		n.malformed("the attribute %s is %d", name, v)
	}
	return v
}

// maxExtent bounds the sizes that attributes give, so that products of two cannot overflow.
const maxExtent = 1 << 30

// flag returns an attribute that is off by default.
func (n *node) flag(name string) bool { return n.int(name, 0) != 0 }

// flagOn returns an attribute that is on by default.
func (n *node) flagOn(name string) bool { return n.int(name, 1) != 0 }

// float returns an attribute. Its default is rounded to f32, as the standard's are.
func (n *node) float(name string, absent float32) float64 {
	if a, ok := n.lookUp(name, wire.FloatAttribute); ok {
		return float64(a.Float)
	}
	return float64(absent)
}

// ints returns a list, which is nil only if the node has none.
func (n *node) ints(name string) []int {
	if a, ok := n.lookUp(name, wire.IntsAttribute); ok {
		return append([]int{}, a.Ints...)
	}
	return nil
}

func (n *node) floats(name string) []float64 {
	a, _ := n.lookUp(name, wire.FloatsAttribute)
	return mapped(a.Floats, func(v float32) float64 { return float64(v) })
}

func (n *node) strings(name string) []string {
	a, _ := n.lookUp(name, wire.StringsAttribute)
	return a.Strings
}

func (n *node) string(name, absent string) string {
	if a, ok := n.lookUp(name, wire.StringAttribute); ok {
		return a.String
	}
	return absent
}

// oneOf returns an attribute that is one of some words, of which the first is the default.
func (n *node) oneOf(name string, words ...string) string {
	word := n.string(name, words[0])
	if !slices.Contains(words, word) {
		n.lacks("%s %q", name, word)
	}
	return word
}

// choose returns what an attribute's word stands for.
func choose[T any](n *node, name, absent string, meanings map[string]T) T {
	word := n.string(name, absent)
	meaning, known := meanings[word]
	if !known {
		n.lacks("%s %q", name, word)
	}
	return meaning
}

// dtype returns an attribute that names an element type.
func (n *node) dtype(name string, absent dtype.DType) dtype.DType {
	t := wire.ElementType(n.int(name, 0))
	if t == 0 {
		return absent
	}
	if t.DType() == 0 {
		n.lacks("type %v in attribute %s", t, name)
	}
	return t.DType()
}

func (n *node) tensor(name string) *wire.Tensor {
	a, _ := n.lookUp(name, wire.TensorAttribute)
	return a.Tensor
}

// graph returns a subgraph, which becomes the next of a call's bodies.
func (n *node) graph(name string) *wire.Graph {
	a, _ := n.lookUp(name, wire.GraphAttribute)
	if a.Graph == nil {
		n.malformed("it lacks the graph %s", name)
		return &wire.Graph{}
	}
	n.kernel.Graphs = append(n.kernel.Graphs, a.Graph)
	return a.Graph
}

// intsOrInput returns a list that is an attribute before some opset, and the i'th input from then on.
func (n *node) intsOrInput(name string, since, i int) func(*call) []int {
	if n.opset >= since {
		return func(c *call) []int { return c.ints(i) }
	}
	ints := n.ints(name)
	n.in = arity{min(n.in[0], i), min(n.in[1], i)}
	return func(*call) []int { return ints }
}
