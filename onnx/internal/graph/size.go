package graph

// Functions let a small file repeat its nodes without bound, so the builder counts all that it builds.

import (
	"fmt"

	"github.com/weftgpu/weft/onnx/internal/wire"
)

// bytesPerNode is about what a plain node takes in memory. One with long names or attributes counts as several.
const bytesPerNode = 512

// count notes a node, a subgraph or a call of some size in bytes. It fails at the limit, or once the context has ended.
func (b *builder) count(size int) error {
	if b.nodes += 1 + size/bytesPerNode; b.nodes > wire.MaxNodes {
		return fmt.Errorf("the model has more than the limit of %d nodes", wire.MaxNodes)
	}
	return b.ctx.Err()
}

func sizeOfNames(names ...string) (size int) {
	const overhead = 16
	for _, name := range names {
		size += overhead + len(name)
	}
	return size
}

// sizeOfAttributes leaves out tensors, which are shared, and subgraphs, which are counted as they are built.
func sizeOfAttributes(attributes []*wire.Attribute) (size int) {
	for _, a := range attributes {
		size += sizeOfNames(a.Name, a.Reference, a.String) + sizeOfNames(a.Strings...) + 8*(len(a.Ints)+len(a.Floats))
	}
	return size
}

func sizeOfNode(n *wire.Node) int {
	id := n.Operator
	return sizeOfNames(n.Name, id.Domain, id.Type, id.Overload) + sizeOfNames(n.Inputs...) + sizeOfNames(n.Outputs...) + sizeOfAttributes(n.Attributes)
}

// sizeOfGraph leaves out the nodes.
func sizeOfGraph(g *wire.Graph) (size int) {
	for _, t := range g.Initializers {
		size += sizeOfNames(t.Name)
	}
	for _, declared := range [][]wire.ValueInfo{g.Inputs, g.Outputs} {
		for _, v := range declared {
			size += sizeOfNames(v.Name)
		}
	}
	return size
}

// sizeOfFunction leaves out the nodes. It is 0 for nil.
func sizeOfFunction(f *wire.Function) int {
	if f == nil {
		return 0
	}
	return sizeOfNames(f.Inputs...) + sizeOfNames(f.Outputs...) + sizeOfNames(f.Attributes...) + sizeOfAttributes(f.Defaults)
}
