package graph

import (
	"fmt"

	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/wire"
)

// A namespace holds the names of one graph, or of one call of a function.
type namespace struct {
	outer  *namespace // of the graph around this one
	target *Graph
	depth  int // how many graphs and calls are around it

	opset      int         // of the default domain, or 0 if the model names none
	invocation *invocation // inside a function

	values    map[string]*Value
	producers map[string]*wire.Node
	started   map[*wire.Node]bool
}

func (b *builder) resolveAll(ns *namespace, names []string) (values []*Value, err error) {
	values = make([]*Value, len(names))
	for i, name := range names {
		if values[i], err = b.resolve(ns, name); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// maxWaiting bounds a chain of nodes that each come before the one that they read from.
const maxWaiting = 10000

// resolve returns the value of a name. The standard wants nodes sorted, but some tools
// leave them otherwise, so a node that is needed early is built then.
func (b *builder) resolve(ns *namespace, name string) (*Value, error) {
	for ; ns != nil && name != ""; ns = ns.outer {
		if v, defined := ns.values[name]; defined {
			return v, nil
		}
		switch n := ns.producers[name]; {
		case n == nil:
		case ns.started[n]:
			return nil, fmt.Errorf("%s depends on its own output", operator.Label(n))
		case b.waiting > maxWaiting:
			return nil, fmt.Errorf("more than %d nodes in a row are out of order", maxWaiting)
		default:
			err := b.node(ns, n)
			return ns.values[name], err
		}
	}
	if name == "" {
		return nil, nil
	}
	return nil, fmt.Errorf("nothing defines the value %q", name)
}
