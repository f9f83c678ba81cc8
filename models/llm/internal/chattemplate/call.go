package chattemplate

import (
	"slices"
	"strings"
	"time"
)

// A call is the arguments of a function, a filter or a test, as they are written.
type call struct {
	positional []expression
	named      []expression // names and values in turn
}

// arguments are those of a call, evaluated.
type arguments struct {
	positional []any
	named      *dict
}

// absent stands for an argument that was not given.
type absent struct{}

// call reads arguments, after their opening bracket.
func (p *parser) call() (c call) {
	p.commaSeparated(")", func() {
		if p.peek().isName() && p.tokens[1].is("=") {
			name, _ := p.name(), p.next()
			c.named = append(c.named, constant(name), p.expression())
		} else {
			c.positional = append(c.positional, p.expression())
		}
	})
	return c
}

func (c call) eval(r *renderer) arguments {
	args := arguments{r.evalAll(c.positional), newDict(r.evalAll(c.named)...)}
	r.spend(weight(args.positional...))
	return args
}

// bind returns the value of each parameter in order, and refuses any other argument.
func (r *renderer) bind(args arguments, parameters ...string) []any {
	if len(args.positional) > len(parameters) {
		panic(failf("a call has %d arguments, and takes at most %d", len(args.positional), len(parameters)))
	}
	values := slices.Repeat([]any{absent{}}, len(parameters))
	copy(values, args.positional)
	for _, name := range args.named.keys {
		r.spend(len(parameters) * itemCost)
		i := slices.Index(parameters, asString(name))
		if i < len(args.positional) {
			panic(failf("a call has the unexpected argument %q", name))
		}
		values[i] = args.named.values[name]
		r.spend(weight(values[i]))
	}
	return values
}

// or returns an argument, or its default if it was not given.
func or(argument, otherwise any) any {
	if argument == (absent{}) {
		return otherwise
	}
	return argument
}

// orIfNone is like or, for a parameter that takes none to mean its default.
func orIfNone(argument, otherwise any) any {
	if argument == nil {
		return otherwise
	}
	return or(argument, otherwise)
}

func (r *renderer) call(callee any, args arguments) any {
	f, ok := callee.(function)
	if !ok {
		panic(mismatch(callee, "a function"))
	}
	return f(r, args)
}

// global returns the function that every template has under a name, or nil.
func global(name string) function {
	switch name {
	case "range":
		return (*renderer).integers
	case "dict":
		return func(r *renderer, args arguments) any { return r.collect(args) }
	case "namespace":
		return func(r *renderer, args arguments) any { return namespace{r.collect(args)} }
	case "raise_exception":
		return func(r *renderer, args arguments) any { panic(failure(r.str(r.bind(args, "message")[0]))) }
	case "strftime_now":
		return func(r *renderer, args arguments) any {
			return r.strftime(time.Now(), asString(r.bind(args, "format")[0]))
		}
	}
	return nil
}

// collect makes a dict as Python's dict does: from another or from pairs, and then from the named arguments.
func (r *renderer) collect(args arguments) *dict {
	d := newDict()
	for _, source := range append(slices.Clip(args.positional), args.named) {
		if other, ok := source.(*dict); ok {
			source = r.pairs(other)
		}
		for _, pair := range r.items(source) {
			if len(r.items(pair)) != 2 {
				panic(mismatch(pair, "a key and a value"))
			}
			d.set(r.item(pair, 0), r.item(pair, 1))
		}
	}
	return d
}

func (r *renderer) integers(args arguments) any {
	a := r.bind(args, "start", "stop", "step")
	if a[1] == (absent{}) {
		a[0], a[1] = 0, a[0]
	}
	return r.progression(asInt(a[0]), asInt(a[1]), asInt(or(a[2], 1)), func(i int) any { return i })
}

// progression lists an item for each number of a range.
func (r *renderer) progression(start, stop, step int, item func(int) any) []any {
	if step == 0 {
		panic(failf("a step is 0"))
	}
	items := []any{}
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		r.spend(stepCost)
		items = append(items, item(i))
	}
	return items
}

// timeLayouts has Go's layout for each of strftime's directives, in the C locale.
var timeLayouts = map[string]string{
	"a": "Mon", "A": "Monday", "b": "Jan", "B": "January", "d": "02", "-d": "2", "e": "_2", "j": "002", "m": "01", "-m": "1",
	"y": "06", "Y": "2006", "F": "2006-01-02", "H": "15", "I": "03", "-I": "3", "M": "04", "S": "05", "T": "15:04:05", "p": "PM", "%": "%",
}

func (r *renderer) strftime(t time.Time, format string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		if r.write(&b, before); !found {
			return b.String()
		}
		directive := after[:min(len(after), 1)]
		if directive == "-" {
			directive = after[:min(len(after), 2)]
		}
		if timeLayouts[directive] == "" {
			panic(failf("strftime's %%%s is not supported", directive))
		}
		r.write(&b, t.Format(timeLayouts[directive]))
		format = after[len(directive):]
	}
}
