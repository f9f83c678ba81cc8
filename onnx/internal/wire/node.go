package wire

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

func (p *parser) function() *Function {
	f := record[Function](p)
	f.Opsets = map[string]int{}
	for field := range p.message() {
		switch field {
		case 1:
			f.ID.Type = p.text()
		case 4:
			f.Inputs = append(f.Inputs, p.text())
		case 5:
			f.Outputs = append(f.Outputs, p.text())
		case 6:
			f.Attributes = append(f.Attributes, p.text())
		case 7:
			f.Nodes = append(f.Nodes, p.node())
		case 9:
			p.opset(f.Opsets)
		case 10:
			f.ID.Domain = p.domain()
		case 11:
			f.Defaults = append(f.Defaults, p.attribute())
		case 13:
			f.ID.Overload = p.text()
		}
	}
	return f
}

func (p *parser) node() *Node {
	n := record[Node](p)
	for field := range p.message() {
		switch field {
		case 1:
			n.Inputs = append(n.Inputs, p.text())
		case 2:
			n.Outputs = append(n.Outputs, p.text())
		case 3:
			n.Name = p.text()
		case 4:
			n.Operator.Type = p.text()
		case 5:
			n.Attributes = append(n.Attributes, p.attribute())
		case 7:
			n.Operator.Domain = p.domain()
		case 8:
			n.Operator.Overload = p.text()
		}
	}
	seen := map[string]bool{}
	for _, a := range n.Attributes {
		if seen[a.Name] {
			p.corrupt("a node of %v has the attribute %s twice", n.Operator, a.Name)
		}
		seen[a.Name] = true
	}
	return n
}

func (p *parser) attribute() *Attribute {
	a := record[Attribute](p)
	for field := range p.message() {
		switch field {
		case 1:
			a.Name = p.text()
		case 2:
			p.expect(protowire.Fixed32Type)
			a.Float = math.Float32frombits(p.fixed32())
		case 3:
			a.Int = p.int()
		case 4:
			a.String = p.text()
		case 5:
			a.Tensor = p.tensor()
		case 6:
			a.Graph = p.graph()
		case 7:
			a.Floats = p.appendFloats(a.Floats)
		case 8:
			a.Ints = p.appendInts(a.Ints)
		case 9:
			a.Strings = append(a.Strings, p.text())
		case 20:
			a.Kind = AttributeKind(p.int())
		case 21:
			a.Reference = p.text()
		}
	}
	return a
}
