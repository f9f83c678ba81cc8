package operator

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/onnx/internal/wire"
	"github.com/weftgpu/weft/ops"
)

func controlRows() map[string]row {
	return map[string]row{
		"If":   {in: arity{1, 1}, out: many, traits: Eager, build: branch},
		"Loop": {in: arity{0, many}, out: many, traits: Eager, build: loop},
		"Scan": {since: 8, in: arity{0, many}, out: many, traits: Eager, build: buildScan},
	}
}

// needSignature checks that a subgraph has so many inputs, and at least so many outputs.
func (n *node) needSignature(g *wire.Graph, inputs, outputs int) {
	if len(g.Inputs) != inputs || len(g.Outputs) < outputs {
		n.malformed("a subgraph has %d inputs and %d outputs in place of %d and %d", len(g.Inputs), len(g.Outputs), inputs, outputs)
	}
}

// runBody runs the i'th subgraph in a scope.
func (c *call) runBody(i int, s *ops.Scope, inputs ...Value) []Value {
	outputs, err := c.bodies[i](s, inputs)
	check(err)
	return outputs
}

// isTrue waits for a condition.
func (c *call) isTrue(condition Value) bool {
	number, ok := c.download(condition).Number()
	need(ok, "a condition must be one bool")
	return number != 0
}

func branch(n *node) function {
	n.needSignature(n.graph("then_branch"), 0, len(n.Outputs))
	n.needSignature(n.graph("else_branch"), 0, len(n.Outputs))
	return func(c *call) *Tensor {
		body := 1
		if c.isTrue(c.value(0)) {
			body = 0
		}
		copy(c.outputs, c.runBody(body, c.Scope))
		return nil
	}
}

// An iteration is the state of a Loop or a Scan between runs of its body.
type iteration struct {
	*call
	owner     *ops.Scope  // of the carried values
	carried   []Value     // from each run to the next
	collected [][]*Tensor // for each other output, from every run
}

// iterate begins with some carried values, for a body that has so many other outputs.
func (c *call) iterate(carried []Value, others int) *iteration {
	it := &iteration{call: c, owner: c.Child(), collected: make([][]*Tensor, others)}
	it.carry(carried)
	return it
}

// carry replaces the carried values. It moves them to the device, since a body would be
// compiled anew for each value that the host knows.
func (it *iteration) carry(values []Value) {
	previous := it.owner
	defer previous.Close()
	it.owner = it.Child()
	it.carried = mapped(values, func(v Value) Value { return v.RetainIn(it.owner).ToDevice(it.owner) })
}

// record takes the outputs of a run.
func (it *iteration) record(outputs []Value) {
	it.carry(outputs[:len(it.carried)])
	for i, v := range outputs[len(it.carried):] {
		need(v.Tensor != nil || v.Array != nil, "the outputs of each step must be tensors")
		it.collected[i] = append(it.collected[i], it.upload(v.RetainIn(it.Scope)))
	}
}

// stacked joins the i'th collected output along a new axis. If the body never ran, its
// declaration gives the dtype and the shape.
func (it *iteration) stacked(i, axis int, declared wire.ValueInfo) *Tensor {
	shape := mapped(declared.Shape, func(d wire.Dim) int { return max(d.Size, 0) })
	return it.stack(axis, it.collected[i], cmp.Or(declared.Type.DType(), dtype.F32), shape)
}

func loop(n *node) function {
	const tripCount, condition, firstCarried = 0, 1, 2
	body, carried := n.graph("body"), max(len(n.Inputs)-firstCarried, 0)
	n.needSignature(body, firstCarried+carried, 1+max(carried, len(n.Outputs)))
	// The body may declare its counter and its condition as scalars, or as vectors of one element.
	shapeOf := func(input int) []int { return ones(len(body.Inputs[input].Shape)) }
	return func(c *call) *Tensor {
		declared := body.Outputs[1+carried:]
		it := c.iterate(c.inputs[len(c.inputs)-carried:], len(declared))
		trips, goOn := c.int(tripCount, many), !c.has(condition) || c.isTrue(c.value(condition))
		for trip := 0; trip < trips && goOn; trip++ {
			c.checkContext()
			s := c.Child()
			counter, isLive := int64s([]int{trip}, shapeOf(tripCount)...), arrayOf([]bool{true}, shapeOf(condition)...)
			inputs := slices.Concat([]Value{counter.ToDevice(s), isLive}, it.carried)
			outputs := c.runBody(0, s, inputs...)
			// With a trip count and no condition, the standard has the body's condition ignored.
			goOn = c.has(tripCount) && !c.has(condition) || c.isTrue(outputs[0])
			it.record(outputs[1:])
			s.Close()
		}
		copy(c.outputs, it.carried)
		for i, info := range declared {
			c.set(carried+i, it.stacked(i, 0, info))
		}
		return nil
	}
}

// A scan is the attributes of Scan.
type scan struct {
	body                              *wire.Graph
	states                            int
	inputAxes, outputAxes             []int
	inputDirections, outputDirections []int
}

func buildScan(n *node) function {
	n.require("num_scan_inputs")
	s, scanned, isBatched := scan{body: n.graph("body")}, n.positive("num_scan_inputs", 1), n.opset < 9
	inputs := len(n.Inputs)
	if isBatched {
		inputs--
	}
	s.states = inputs - scanned
	if n.needSignature(s.body, inputs, max(s.states, len(n.Outputs))); s.states < 0 {
		n.malformed("it has fewer than %d inputs to scan", scanned)
	}
	if n.err != nil {
		return nil
	}
	list := func(name string, count int) []int {
		ints := n.ints(name)
		if len(ints) > 0 && len(ints) != count {
			n.malformed("%s has %d entries in place of %d", name, len(ints), count)
		}
		return append(ints, make([]int, count)...)
	}
	collected := len(s.body.Outputs) - s.states
	s.inputAxes, s.outputAxes = list("scan_input_axes", scanned), list("scan_output_axes", collected)
	s.outputDirections = list("scan_output_directions", collected)
	if isBatched {
		s.inputDirections = list("directions", scanned)
		return s.runBatches
	}
	s.inputDirections = list("scan_input_directions", scanned)
	return func(c *call) *Tensor {
		copy(c.outputs, s.run(c, c.all()))
		return nil
	}
}

func (s *scan) run(c *call, inputs []*Tensor) []Value {
	sequences := inputs[s.states:]
	for i, x := range sequences {
		if sequences[i] = moveAxis(x, s.inputAxes[i], 0); s.inputDirections[i] != 0 {
			sequences[i] = reversed(sequences[i], 0)
		}
		need(sequences[i].Dim(0) == sequences[0].Dim(0), "the scanned inputs differ in length")
	}
	declared := s.body.Outputs[s.states:]
	it := c.iterate(mapped(inputs[:s.states], tensorValue), len(declared))
	for t := range sequences[0].Dim(0) {
		c.checkContext()
		step := c.Child()
		entries := mapped(sequences, func(x *Tensor) Value { return tensorValue(x.Select(0, t)) })
		it.record(c.runBody(0, step, slices.Concat(it.carried, entries)...))
		step.Close()
	}
	outputs := it.carried
	for i, info := range declared {
		if s.outputDirections[i] != 0 {
			slices.Reverse(it.collected[i])
		}
		outputs = append(outputs, tensorValue(it.stacked(i, s.outputAxes[i], info)))
	}
	return outputs
}

// runBatches is Scan of opset 8, whose tensors all have a batch axis, and whose first input gives the sequences' lengths.
func (s *scan) runBatches(c *call) *Tensor {
	lengths, results := c.ints(0), make([][]*Tensor, len(s.body.Outputs))
	last := c.ranked(len(c.inputs)-1, 2, anyRank)
	batch, longest := last.Dim(0), last.Dim(1)
	need(batch > 0 && (lengths == nil || len(lengths) == batch), "the lengths %v do not fit a batch of %d", lengths, batch)
	for entry := range batch {
		length := longest
		if lengths != nil {
			length = lengths[entry]
		}
		inputs := mapped(span(1, len(c.inputs)), func(i int) *Tensor { return valid(c.in(i).Select(0, entry)) })
		for i := s.states; i < len(inputs); i++ {
			inputs[i] = inputs[i].Narrow(0, 0, length)
		}
		for i, v := range s.run(c, inputs) {
			result := valid(v.Tensor)
			if i >= s.states {
				result = c.padOrCrop(result, 0, append([][2]int{{0, longest - length}}, make([][2]int, result.Rank()-1)...))
			}
			results[i] = append(results[i], result)
		}
	}
	for i, list := range results {
		c.set(i, c.Stack(0, list...))
	}
	return nil
}

func tensorValue(t *Tensor) Value { return Value{Tensor: t} }
