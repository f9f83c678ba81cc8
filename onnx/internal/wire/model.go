// Package wire parses the protocol buffer of an ONNX model, in one pass over a reader.
// Its types follow the messages of onnx.proto, without the fields that do not bear on
// running a model.
package wire

// A Model is a ModelProto.
type Model struct {
	Producer  string
	Opsets    map[string]int // by domain, of which the default is ""
	Metadata  map[string]string
	Graph     *Graph
	Functions []*Function

	// WeightBytes is the size of all tensors, in this file or in others.
	WeightBytes int64
}

// A Graph is a GraphProto.
type Graph struct {
	Nodes           []*Node
	Initializers    []*Tensor
	Inputs, Outputs []ValueInfo
	HasSparse       bool // whether it has sparse initializers, which are not parsed
}

// A Function is an operator that the model defines in terms of others.
type Function struct {
	ID              OperatorID
	Inputs, Outputs []string
	Attributes      []string     // the names of those without a default
	Defaults        []*Attribute // the others
	Opsets          map[string]int
	Nodes           []*Node
}

// An OperatorID names an operator or a function.
type OperatorID struct{ Domain, Type, Overload string }

func (id OperatorID) String() string {
	if id.Domain == "" {
		return id.Type
	}
	return id.Domain + "." + id.Type
}

// A Node is one use of an operator. An empty name stands for an input or output that is left out.
type Node struct {
	Name            string
	Operator        OperatorID
	Inputs, Outputs []string
	Attributes      []*Attribute
}

// Attribute returns the attribute of a name, or nil.
func (n *Node) Attribute(name string) *Attribute {
	for _, a := range n.Attributes {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// An Attribute is a named constant of a node. Its Kind says which field holds its value.
type Attribute struct {
	Name string
	Kind AttributeKind

	// Reference, inside a function, names the function's attribute that gives the value.
	Reference string

	Float   float32
	Int     int
	String  string
	Tensor  *Tensor
	Graph   *Graph
	Floats  []float32
	Ints    []int
	Strings []string
}

// An AttributeKind is an AttributeProto.AttributeType.
type AttributeKind int

// The kinds of attribute that are parsed.
const (
	FloatAttribute AttributeKind = iota + 1
	IntAttribute
	StringAttribute
	TensorAttribute
	GraphAttribute
	FloatsAttribute
	IntsAttribute
	StringsAttribute
)

// A ValueInfo declares an input or output of a graph.
type ValueInfo struct {
	Name     string
	Type     ElementType
	Shape    []Dim // nil if not even the rank is declared
	Optional bool

	// Container is "sequence", "map" or "sparse tensor" if the value is not a tensor.
	Container string
}

// A Dim is the size of an axis, or -1 and perhaps a name if that varies.
type Dim struct {
	Size int
	Name string
}
