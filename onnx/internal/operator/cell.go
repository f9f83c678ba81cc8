package operator

// This file holds one step of each recurrent layer.

func rnn(n *node) function {
	r := n.recurrent(1, 1, "Tanh")
	r.step = func(c *call, p *pass, x *Tensor, states []*Tensor) []*Tensor {
		return []*Tensor{p.activate(c, 0, c.Add(x, p.project(c, states[0], 0, 1)))}
	}
	return r.run
}

func gru(n *node) function {
	const update, reset, candidate = 0, 1, 2
	r, resetsLast := n.recurrent(3, 1, "Sigmoid", "Tanh"), n.flag("linear_before_reset")
	r.step = func(c *call, p *pass, x *Tensor, states []*Tensor) []*Tensor {
		h := states[0]
		gates := p.activate(c, 0, c.Add(x.Narrow(-1, 0, 2*p.size), p.project(c, h, update, 2)))
		var recalled *Tensor
		if resetsLast {
			recalled = c.Mul(p.gate(gates, reset), p.project(c, h, candidate, 1))
		} else {
			recalled = p.project(c, c.Mul(p.gate(gates, reset), h), candidate, 1)
		}
		fresh, kept := p.activate(c, 1, c.Add(p.gate(x, candidate), recalled)), p.gate(gates, update)
		return []*Tensor{c.Add(c.Mul(c.Sub(c.Scalar(1), kept), fresh), c.Mul(kept, h))}
	}
	return r.run
}

func lstm(n *node) function {
	const input, output, forget, candidate = 0, 1, 2, 3
	r, coupled := n.recurrent(4, 2, "Sigmoid", "Tanh", "Tanh"), n.flag("input_forget")
	r.step = func(c *call, p *pass, x *Tensor, states []*Tensor) []*Tensor {
		sums, cell := c.Add(x, p.project(c, states[0], 0, 4)), states[1]
		gate := func(i int) *Tensor { // which peeks at the cell as it is by then
			sum := p.gate(sums, i)
			if c.has(peepholes) {
				sum = c.Add(sum, c.Mul(p.gate(c.in(peepholes).Select(0, p.direction), i), cell))
			}
			return p.activate(c, 0, sum)
		}
		admitted := gate(input)
		var kept *Tensor
		if coupled {
			kept = c.Sub(c.Scalar(1), admitted)
		} else {
			kept = gate(forget)
		}
		cell = c.Add(c.Mul(kept, cell), c.Mul(admitted, p.activate(c, 1, p.gate(sums, candidate))))
		return []*Tensor{c.Mul(gate(output), p.activation(2)(c, cell)), cell}
	}
	return r.run
}
