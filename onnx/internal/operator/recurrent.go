package operator

import (
	"slices"
	"strings"

	"github.com/weftgpu/weft/ops"
)

func recurrentRows() map[string]row {
	return map[string]row{
		"GRU":  {in: arity{3, 6}, out: 2, traits: widens, build: gru},
		"LSTM": {in: arity{3, 8}, out: 3, traits: widens, build: lstm},
		"RNN":  {in: arity{3, 6}, out: 2, traits: widens, build: rnn},
	}
}

// The inputs of a recurrent layer after the first.
const (
	inputWeights = iota + 1
	stateWeights
	biases
	sequenceLengths
	initialStates // one for each of the layer's states
	peepholes     = initialStates + 2
)

// A recurrent is a layer, which is unrolled over its input's length.
type recurrent struct {
	gates, states int
	hiddenSize    int          // 0 if the weights are left to say
	backwards     []bool       // for each direction
	activations   []activation // of each direction in turn
	clip          float64      // 0 for none
	batchFirst    bool

	// step returns the next states, of which the first is the output. x is one time of the
	// input, already multiplied by its weights and with its bias.
	step func(c *call, p *pass, x *Tensor, states []*Tensor) []*Tensor
}

// A pass is one direction of a layer.
type pass struct {
	*recurrent
	direction, size int
	weights, bias   *Tensor // of the state
}

func (n *node) recurrent(gates, states int, defaults ...string) *recurrent {
	r := &recurrent{
		gates: gates, states: states, hiddenSize: n.positive("hidden_size", 0), clip: n.float("clip", 0), batchFirst: n.flag("layout"),
		backwards: choose(n, "direction", "forward", map[string][]bool{"forward": {false}, "reverse": {true}, "bidirectional": {false, true}}),
	}
	names, count := n.strings("activations"), len(defaults)*len(r.backwards)
	if len(names) == 0 {
		names = slices.Repeat(defaults, 2)
	}
	if len(names) < count {
		n.malformed("it has %d activations in place of %d", len(names), count)
		return r
	}
	r.activations = n.activations(names[:count])
	return r
}

// activations returns the named functions. Those that have parameters take them in turn from two lists.
func (n *node) activations(names []string) []activation {
	taking := func(list []float64) func(absent float64) float64 {
		return func(next float64) float64 {
			if len(list) > 0 {
				next, list = list[0], list[1:]
			}
			return next
		}
	}
	alpha, beta := taking(n.floats("activation_alpha")), taking(n.floats("activation_beta"))
	type scope = *ops.Scope
	return mapped(names, func(name string) activation {
		switch strings.ToLower(name) {
		case "relu":
			return withoutParameter(scope.ReLU)
		case "tanh":
			return withoutParameter(scope.Tanh)
		case "sigmoid":
			return withoutParameter(scope.Sigmoid)
		case "softsign":
			return withoutParameter(scope.Softsign)
		case "softplus":
			return withoutParameter(scope.Softplus)
		case "leakyrelu":
			return withParameter(scope.LeakyReLU, alpha(0.01))
		case "elu":
			return withParameter(scope.ELU, alpha(1))
		case "thresholdedrelu":
			return thresholdedRelu(alpha(1))
		case "hardsigmoid":
			return hardSigmoid(alpha(0.2), beta(0.5))
		case "affine":
			a, b := alpha(1), beta(0)
			return func(c *call, x *Tensor) *Tensor { return c.plus(c.times(x, a), b) }
		case "scaledtanh":
			a, b := alpha(1), beta(1)
			return func(c *call, x *Tensor) *Tensor { return c.times(c.Tanh(c.times(x, b)), a) }
		}
		n.lacks("activation %q", name)
		return nil
	})
}

func (r *recurrent) run(c *call) *Tensor {
	timeFirst := func(t *Tensor) *Tensor {
		if r.batchFirst {
			return t.Transpose(0, 1)
		}
		return t
	}
	x, directions, size := timeFirst(c.ranked(0, 3, 3)), len(r.backwards), c.ranked(stateWeights, 3, 3).Dim(2)
	need(r.hiddenSize == 0 || r.hiddenSize == size, "hidden_size is %d for weights of shape %v", r.hiddenSize, c.value(stateWeights).Shape())
	width, stateShape := r.gates*size, []int{directions, x.Dim(1), size}
	if r.batchFirst {
		stateShape[0], stateShape[1] = stateShape[1], stateShape[0]
	}
	w, u := c.state(inputWeights, 0, directions, width, x.Dim(2)), c.state(stateWeights, 0, directions, width, size)
	bias := c.state(biases, x.DType(), directions, 2*width)
	outputs, finals := make([]*Tensor, directions), make([][]*Tensor, r.states)
	for d := range directions {
		p := pass{recurrent: r, direction: d, size: size, weights: u.Select(0, d), bias: bias.Select(0, d).Narrow(0, width, width)}
		states := mapped(span(0, r.states), func(i int) *Tensor {
			return timeFirst(c.state(initialStates+i, x.DType(), stateShape...)).Select(0, d)
		})
		outputs[d], states = p.unroll(c, valid(c.Linear(x, w.Select(0, d), bias.Select(0, d).Narrow(0, 0, width))), states)
		for i, state := range states {
			finals[i] = append(finals[i], state)
		}
	}
	for i, final := range finals {
		c.set(1+i, timeFirst(c.Stack(0, final...)))
	}
	if r.batchFirst {
		return moveAxis(c.Stack(1, outputs...), 2, 0)
	}
	return c.Stack(1, outputs...)
}

// unroll returns the outputs for the projected input x [T, B, gates·H], and the last states.
// Past the end of its sequence, an entry of the batch keeps its state and gives zeros.
func (p *pass) unroll(c *call, x *Tensor, states []*Tensor) (outputs *Tensor, last []*Tensor) {
	var lengths *Tensor
	if c.has(sequenceLengths) {
		lengths = c.reshape(c.lengths(sequenceLengths, x.Dim(0)), x.Dim(1), 1)
	}
	if p.backwards[p.direction] {
		x = reversed(x, 0)
	}
	var list []*Tensor
	for i := range x.Dim(0) {
		next := p.step(c, p, x.Select(0, i), states)
		output := valid(next[0])
		if lengths != nil {
			time := i
			if p.backwards[p.direction] {
				time = x.Dim(0) - 1 - i
			}
			isLive := c.Greater(lengths, c.Scalar(float64(time)))
			output = c.Where(isLive, output, c.Scalar(0))
			for j := range next {
				next[j] = c.Where(isLive, next[j], states[j])
			}
		}
		list, states = append(list, output), next
	}
	if p.backwards[p.direction] {
		slices.Reverse(list)
	}
	return c.stack(0, list, x.DType(), []int{x.Dim(1), p.size}), states
}

// activation returns the i'th activation of the pass's direction.
func (p *pass) activation(i int) activation {
	return p.activations[p.direction*len(p.activations)/len(p.backwards)+i]
}

// activate applies the i'th activation to a gate's sum, which it clips first.
func (p *pass) activate(c *call, i int, x *Tensor) *Tensor {
	if p.clip > 0 {
		x = c.Clamp(x, c.Scalar(-p.clip), c.Scalar(p.clip))
	}
	return p.activation(i)(c, x)
}

// gate returns the i'th gate's part of the last axis of x.
func (p *pass) gate(x *Tensor, i int) *Tensor { return x.Narrow(-1, i*p.size, p.size) }

// project multiplies a state by the weights of some consecutive gates, and adds their bias.
func (p *pass) project(c *call, state *Tensor, first, count int) *Tensor {
	return c.Linear(state, p.weights.Narrow(0, first*p.size, count*p.size), p.bias.Narrow(0, first*p.size, count*p.size))
}
