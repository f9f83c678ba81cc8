package chattemplate

// An expression is evaluated through [renderer.eval], which counts its work and its depth.
type expression func(r *renderer) any

func constant(value any) expression { return func(*renderer) any { return value } }

// tuple reads one item, or several with commas between them.
func (p *parser) tuple(item func() expression) expression {
	items := []expression{item()}
	if !p.peek().is(",") {
		return items[0]
	}
	for p.accept(",") && !p.peek().is(")", "}}", "%}") {
		items = append(items, item())
	}
	return func(r *renderer) any { return tuple(r.evalAll(items)) }
}

// expression and the functions after it go from the loosest operators to the tightest.
func (p *parser) expression() expression {
	defer p.nest()()
	e := p.disjunction()
	for p.accept("if") {
		yes, condition, no := e, p.disjunction(), constant(undefined{"else"})
		if p.accept("else") {
			no = p.expression()
		}
		e = func(r *renderer) any {
			if truth(r.eval(condition)) {
				return r.eval(yes)
			}
			return r.eval(no)
		}
	}
	return e
}

func (p *parser) disjunction() expression { return p.shortCircuit("or", true, p.conjunction) }
func (p *parser) conjunction() expression { return p.shortCircuit("and", false, p.negation) }

func (p *parser) shortCircuit(operator string, decisive bool, operand func() expression) expression {
	e := operand()
	for p.accept(operator) {
		left, right := e, operand()
		e = func(r *renderer) any {
			if value := r.eval(left); truth(value) == decisive {
				return value
			}
			return r.eval(right)
		}
	}
	return e
}

func (p *parser) negation() expression {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.nest()()
	operand := p.negation()
	return func(r *renderer) any { return !truth(r.eval(operand)) }
}

// comparison reads a chain, such as 0 <= i < n.
func (p *parser) comparison() expression {
	operands := []expression{p.arithmetic(0)}
	var operators []string
	for {
		if p.accept("not", "in") {
			operators = append(operators, "not in")
		} else if p.peek().is("==", "!=", "<", "<=", ">", ">=", "in") {
			operators = append(operators, p.next().text)
		} else {
			break
		}
		operands = append(operands, p.arithmetic(0))
	}
	if len(operators) == 0 {
		return operands[0]
	}
	return func(r *renderer) any {
		left := r.eval(operands[0])
		for i, operator := range operators {
			right := r.eval(operands[i+1])
			if !r.compare(operator, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

var precedence = [][]string{{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}}

func (p *parser) arithmetic(level int) expression {
	if level == len(precedence) {
		return p.filters(p.signed())
	}
	e := p.arithmetic(level + 1)
	for p.peek().is(precedence[level]...) {
		left, operator, right := e, p.next().text, p.arithmetic(level+1)
		e = func(r *renderer) any { return r.operate(operator, r.eval(left), r.eval(right)) }
	}
	return e
}

// filters reads the filters and tests that follow an operand.
func (p *parser) filters(e expression) expression {
	for {
		switch {
		case p.accept("|"):
			e = p.filter(e)
		case p.accept("is"):
			e = p.test(e)
		default:
			return e
		}
	}
}

// filter leaves the name to be looked up when it runs, so that one we lack matters only on a branch that is taken.
func (p *parser) filter(operand expression) expression {
	name := p.name()
	var args call
	if p.accept("(") {
		args = p.call()
	}
	return func(r *renderer) any { return r.filter(name, r.eval(operand), args.eval(r)) }
}

func (p *parser) test(operand expression) expression {
	negated, name := p.accept("not"), p.name()
	var args call
	if t := p.peek(); p.accept("(") {
		args = p.call()
	} else if t.kind == literal || t.is("[", "{") || t.isName() && !t.is("else", "or", "and") {
		args.positional = []expression{p.postfix(p.primary())}
	}
	return func(r *renderer) any { return r.test(name, r.eval(operand), args.eval(r)) != negated }
}

func (p *parser) signed() expression {
	if !p.peek().is("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.nest()()
	sign, operand := p.next().text, p.signed()
	return func(r *renderer) any { return r.operate(sign, 0, r.eval(operand)) }
}

func (p *parser) postfix(e expression) expression {
	for {
		switch operand := e; {
		case p.accept("("):
			args := p.call()
			e = func(r *renderer) any { return r.call(r.eval(operand), args.eval(r)) }
		case p.accept("["):
			e = p.subscript(operand)
		case !p.accept("."):
			return e
		case p.peek().kind == literal:
			index := p.next().value
			e = func(r *renderer) any { return r.item(r.eval(operand), index) }
		default:
			name := p.name()
			e = func(r *renderer) any { return r.attribute(r.eval(operand), name) }
		}
	}
}

func (p *parser) subscript(operand expression) expression {
	bounds := []expression{constant(nil), constant(nil), constant(nil)}
	colons := 0
	for {
		if !p.peek().is(":", "]") {
			bounds[colons] = p.expression()
		}
		if colons == len(bounds)-1 || !p.accept(":") {
			break
		}
		colons++
	}
	if p.expect("]"); colons == 0 {
		return func(r *renderer) any { return r.item(r.eval(operand), r.eval(bounds[0])) }
	}
	return func(r *renderer) any {
		return r.slice(r.eval(operand), r.eval(bounds[0]), r.eval(bounds[1]), r.eval(bounds[2]))
	}
}

var keywords = map[string]any{"true": true, "True": true, "false": false, "False": false, "none": nil, "None": nil}

func (p *parser) primary() expression {
	var items []expression
	switch t := p.peek(); {
	case t.kind == literal:
		return constant(p.literal())
	case p.accept("(", ")"):
		return constant(tuple{})
	case p.accept("("):
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.accept("["):
		p.commaSeparated("]", func() { items = append(items, p.expression()) })
		return func(r *renderer) any { return r.evalAll(items) }
	case p.accept("{"):
		p.commaSeparated("}", func() {
			key := p.expression()
			p.expect(":")
			items = append(items, key, p.expression())
		})
		return func(r *renderer) any { return newDict(r.evalAll(items)...) }
	case !t.isName():
		panic(p.unexpected("a value"))
	}
	name := p.name()
	if value, ok := keywords[name]; ok {
		return constant(value)
	}
	return func(r *renderer) any { return r.lookup(name) }
}

// literal joins strings that stand side by side.
func (p *parser) literal() any {
	if _, ok := p.peek().value.(string); !ok {
		return p.next().value
	}
	var joined []byte
	for s, ok := p.peek().value.(string); ok; s, ok = p.peek().value.(string) {
		joined = append(joined, s...)
		p.next()
	}
	return string(joined)
}
