package chattemplate

// A flow says how a statement ended.
type flow int

const (
	finished flow = iota
	broke
	continued
)

type statement struct {
	line int
	run  func(r *renderer) flow
}

type block []statement

// block reads statements up to a tag that has one of the given names, or with none to the end.
func (p *parser) block(ends ...string) (body block, end string) {
	defer p.nest()()
	for {
		switch t := p.next(); {
		case t.kind == endOfSource && len(ends) > 0:
			panic(p.unexpected(ends[len(ends)-1]))
		case t.kind == endOfSource:
			return body, ""
		case t.kind == text:
			body = append(body, statement{t.line, write(constant(t.text))})
		case t.is("{{"):
			body = append(body, statement{t.line, write(p.tuple(p.expression))})
			p.expect("}}")
		case p.peek().is(ends...):
			return body, p.next().text
		default:
			body = append(body, statement{t.line, p.statement()})
			p.expect("%}")
		}
	}
}

// body closes the present tag, and reads the block that follows it.
func (p *parser) body(ends ...string) (body block, end string) {
	p.accept(":")
	p.expect("%}")
	return p.block(ends...)
}

// captured reads a body as an expression for its text. No break leads out of one.
func (p *parser) captured(end string) expression {
	inLoop := p.inLoop
	p.inLoop = false
	body, _ := p.body(end)
	p.inLoop = inLoop
	return func(r *renderer) any { return r.capture(body) }
}

func write(e expression) func(*renderer) flow {
	return func(r *renderer) flow {
		r.write(r.out, r.str(r.eval(e)))
		return finished
	}
}

func (p *parser) statement() func(*renderer) flow {
	switch name := p.name(); {
	case name == "if":
		return p.conditional()
	case name == "for":
		return p.loop()
	case name == "set":
		return p.assignment()
	case name == "macro":
		return p.macro()
	case name == "generation": // marks the assistant's text for training
		return write(p.captured("endgeneration"))
	case name == "filter":
		var body expression
		filtered := p.filters(p.filter(func(r *renderer) any { return r.eval(body) }))
		body = p.captured("endfilter")
		return write(filtered)
	case name == "break" && p.inLoop:
		return func(*renderer) flow { return broke }
	case name == "continue" && p.inLoop:
		return func(*renderer) flow { return continued }
	default:
		panic(failf("the tag %.40q is out of place or not supported", name))
	}
}

func (p *parser) conditional() func(*renderer) flow {
	var conditions []expression
	var bodies []block
	for end := "elif"; end != "endif"; {
		condition, ends := constant(true), []string{"endif"}
		if end == "elif" {
			condition, ends = p.tuple(p.expression), []string{"elif", "else", "endif"}
		}
		var body block
		body, end = p.body(ends...)
		conditions, bodies = append(conditions, condition), append(bodies, body)
	}
	return func(r *renderer) flow {
		for i, condition := range conditions {
			if truth(r.eval(condition)) {
				return r.run(bodies[i])
			}
		}
		return finished
	}
}

// targets reads one name, or several to unpack a value into, and returns what assigns to them.
func (p *parser) targets() func(r *renderer, value any) {
	bracketed := p.accept("(")
	names := []string{p.name()}
	for p.accept(",") {
		names = append(names, p.name())
	}
	if bracketed {
		p.expect(")")
	}
	return func(r *renderer, value any) {
		values := []any{value}
		if len(names) > 1 {
			values = r.items(value)
		}
		if len(values) != len(names) {
			panic(failf("cannot unpack %d values into %d names", len(values), len(names)))
		}
		for i, name := range names {
			r.set(name, values[i])
		}
	}
}

func (p *parser) assignment() func(*renderer) flow {
	var assign func(*renderer, any)
	if p.peek().isName() && p.tokens[1].is(".") {
		name, _, attribute := p.name(), p.next(), p.name()
		assign = func(r *renderer, value any) {
			ns, ok := r.lookup(name).(namespace)
			if !ok {
				panic(failf("cannot set an attribute of %q, which is not a namespace", name))
			}
			ns.attributes.set(attribute, value)
		}
	} else {
		assign = p.targets()
	}
	var value, body expression
	if p.accept("=") {
		value = p.tuple(p.expression)
	} else {
		value = p.filters(func(r *renderer) any { return r.eval(body) })
		body = p.captured("endset")
	}
	return func(r *renderer) flow {
		assign(r, r.eval(value))
		return finished
	}
}

func (p *parser) loop() func(*renderer) flow {
	assign := p.targets()
	p.expect("in")
	source, condition := p.tuple(p.disjunction), constant(true)
	if p.accept("if") {
		condition = p.expression()
	}
	inLoop := p.inLoop
	p.inLoop = true
	body, end := p.body("else", "endfor")
	p.inLoop = inLoop
	var otherwise block
	if end == "else" {
		otherwise, _ = p.body("endfor")
	}
	return func(r *renderer) flow {
		outer := r.scope
		defer func() { r.scope = outer }()
		var items []any
		for _, item := range r.items(r.eval(source)) {
			r.enter(outer)
			if assign(r, item); truth(r.eval(condition)) {
				items = append(items, item)
			}
		}
		if len(items) == 0 {
			r.enter(outer)
			return r.run(otherwise)
		}
		for i, item := range items {
			r.enter(outer) // nothing that one turn sets is seen by the next
			r.set("loop", &loop{items, i})
			if assign(r, item); r.run(body) == broke {
				break
			}
		}
		return finished
	}
}

func (p *parser) macro() func(*renderer) flow {
	name := p.name()
	var parameters []string
	var defaults []expression
	p.expect("(")
	p.commaSeparated(")", func() {
		parameter := p.name()
		value := constant(undefined{parameter})
		if p.accept("=") {
			value = p.expression()
		}
		parameters, defaults = append(parameters, parameter), append(defaults, value)
	})
	body := p.captured("endmacro")
	return func(r *renderer) flow {
		home := r.scope
		r.set(name, function(func(r *renderer, args arguments) any {
			caller := r.scope
			defer func() { r.scope = caller }()
			r.enter(home)
			for i, value := range r.bind(args, parameters...) {
				if value == (absent{}) {
					value = r.eval(defaults[i])
				}
				r.set(parameters[i], value)
			}
			return r.eval(body)
		}))
		return finished
	}
}
