package engine

import "slices"

// A variable is a constant of a trace whose value differs from run to run: a
// Scalar input, or what [Scope.Fold] makes of such inputs. Each replay computes the
// values on the host, and passes them to its kernels as launch parameters.
type variable struct {
	trace *trace
	index int // in trace.variables

	// The value is compute of args or, if compute is nil, that of an input.
	compute HostFunc
	args    [3]hostValue
	input   int
}

// A hostValue is a variable or, if that is nil, a literal.
type hostValue struct {
	variable *variable
	literal  float64
}

// in returns h in a run whose variables have the given values.
func (h hostValue) in(values []float64) float64 {
	if h.variable == nil {
		return h.literal
	}
	return values[h.variable.index]
}

// hostValue returns a constant as t's recording knows it. A nil trace, as in
// eager code, knows only literals.
func (t *trace) hostValue(c *Tensor) hostValue {
	if v := c.constant().variable; v != nil && v.trace == t {
		return hostValue{variable: v}
	}
	return hostValue{literal: c.Value()}
}

// A guard tests something that the traced function found out about a constant,
// given the values of the variables. The recording is right only where it holds.
type guard func(values []float64) bool

// require adds a guard to v's trace, unless v has outlived it.
func (v *variable) require(holds func(value float64) bool) {
	t := v.trace
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	if !t.finished {
		t.guards = append(t.guards, func(values []float64) bool { return holds(values[v.index]) })
	}
}

// addVariable makes v a variable of t. It returns nil if t is finished.
func (t *trace) addVariable(v *variable) *variable {
	t.device.mu.Lock()
	defer t.device.mu.Unlock()
	if t.finished {
		return nil
	}
	v.trace, v.index = t, len(t.variables)
	t.variables = append(t.variables, v)
	return v
}

// isOpen reports whether v is a variable of a trace that is still being made.
func (v *variable) isOpen() bool {
	if v == nil {
		return false
	}
	v.trace.device.mu.Lock()
	defer v.trace.device.mu.Unlock()
	return !v.trace.finished
}

// deriveVariable returns the variable for f of some constants, or nil if none of
// them is a variable.
func deriveVariable(f HostFunc, operands []*Tensor) *variable {
	first := slices.IndexFunc(operands, func(t *Tensor) bool { return t.constant().variable.isOpen() })
	if first < 0 {
		return nil
	}
	t, v := operands[first].constant().variable.trace, &variable{compute: f}
	for i, operand := range operands {
		v.args[i] = t.hostValue(operand)
	}
	return t.addVariable(v)
}

// evaluate returns the values of t's variables in a run on inputs of some signature,
// and whether t is right for that run.
func (t *trace) evaluate(signature []byte, inputs []*Tensor) (values []float64, ok bool) {
	if t.signature != string(signature) {
		return nil, false
	}
	values = make([]float64, len(t.variables))
	for i, v := range t.variables {
		if v.compute == nil {
			values[i] = inputs[v.input].Value()
			continue
		}
		var err error
		if values[i], err = v.compute([3]float64{v.args[0].in(values), v.args[1].in(values), v.args[2].in(values)}); err != nil {
			return nil, false
		}
	}
	return values, !slices.ContainsFunc(t.guards, func(holds guard) bool { return !holds(values) })
}
