package chattemplate

import "strings"

// Work is counted in units of about one byte read or allocated, so the budget
// bounds both time and memory. It grows with the conversation, since some
// templates copy all that they have so far at each message.
const (
	baseBudget      = 128 << 20
	budgetPerByte   = 256
	messageOverhead = 256 // the bytes that a message counts for, besides its text

	stepCost = 64 // of an expression, a statement or a variable
	itemCost = 32 // of an element of a list
)

// A renderer is the state of one call of Render.
type renderer struct {
	out    *strings.Builder
	scope  *scope
	line   int
	depth  int
	budget int64
}

type scope struct {
	vars   map[string]any
	parent *scope
}

// spend takes the product of some counts from the budget. It comes before the work that it pays for.
func (r *renderer) spend(counts ...int) {
	cost := 1.0
	for _, n := range counts {
		cost *= float64(max(n, 0))
	}
	if cost > float64(r.budget) {
		panic(failf("it takes too much time or memory"))
	}
	r.budget -= int64(cost)
}

// descend pays for one level of recursion, which the caller ends with ascend.
func (r *renderer) descend() {
	r.spend(stepCost)
	if r.depth++; r.depth > maxDepth {
		panic(failf("it recurses more than %d deep", maxDepth))
	}
}

func (r *renderer) ascend() { r.depth-- }

func (r *renderer) eval(e expression) any {
	r.descend()
	defer r.ascend()
	return e(r)
}

func (r *renderer) evalAll(expressions []expression) []any {
	values := make([]any, len(expressions))
	for i, e := range expressions {
		values[i] = r.eval(e)
	}
	return values
}

func (r *renderer) run(body block) flow {
	r.descend()
	defer r.ascend()
	for _, s := range body {
		r.spend(stepCost)
		r.line = s.line
		if end := s.run(r); end != finished {
			return end
		}
	}
	return finished
}

// capture runs a block in a scope of its own, and returns what it writes.
func (r *renderer) capture(body block) string {
	out, outer, line := r.out, r.scope, r.line
	r.out = &strings.Builder{}
	r.enter(outer)
	r.run(body)
	captured := r.out.String()
	r.out, r.scope, r.line = out, outer, line
	return captured
}

func (r *renderer) write(b *strings.Builder, s string) {
	r.spend(len(s) + 1)
	b.WriteString(s)
}

// enter begins a new scope within parent.
func (r *renderer) enter(parent *scope) {
	r.spend(stepCost)
	r.scope = &scope{vars: map[string]any{}, parent: parent}
}

func (r *renderer) set(name string, value any) {
	r.spend(stepCost + len(name))
	r.scope.vars[name] = value
}

func (r *renderer) lookup(name string) any {
	for s := r.scope; s != nil; s = s.parent {
		r.spend(len(name))
		if value, ok := s.vars[name]; ok {
			return value
		}
	}
	if f := global(name); f != nil {
		return f
	}
	return undefined{name}
}
