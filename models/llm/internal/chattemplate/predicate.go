package chattemplate

// comparisons has the operator for each test that is one.
var comparisons = map[string]string{
	"eq": "==", "equalto": "==", "==": "==", "ne": "!=", "!=": "!=", "in": "in",
	"lt": "<", "lessthan": "<", "<": "<", "le": "<=", "<=": "<=",
	"gt": ">", "greaterthan": ">", ">": ">", "ge": ">=", ">=": ">=",
}

// test evaluates "value is name".
func (r *renderer) test(name string, value any, args arguments) bool {
	if operator, ok := comparisons[name]; ok {
		return r.compare(operator, value, r.bind(args, "other")[0])
	}
	switch name {
	case "defined":
		return !is[undefined](value)
	case "undefined":
		return is[undefined](value)
	case "none":
		return value == nil
	case "true", "false":
		return value == (name == "true")
	case "boolean":
		return is[bool](value)
	case "integer":
		return is[int](value)
	case "float":
		return is[float64](value)
	case "number":
		return isNumber(value)
	case "string":
		return is[string](value)
	case "mapping":
		return is[*dict](value)
	case "callable":
		return is[function](value) || is[undefined](value)
	case "sequence":
		return isSequence(value)
	case "iterable":
		return isSequence(value) || is[generator](value)
	case "odd":
		return asFloat(calculate("%", value, 2)) == 1
	case "even":
		return asFloat(calculate("%", value, 2)) == 0
	case "divisibleby":
		return asFloat(calculate("%", value, r.bind(args, "num")[0])) == 0
	case "sameas":
		other := r.bind(args, "other")[0]
		return kind(value) == kind(other) && r.equal(value, other)
	}
	panic(failf("the test %.40q is not supported", name))
}

// isSequence is true of all that has a length and items, which in Jinja a dict and an undefined value have.
func isSequence(value any) bool {
	_, isList := elements(value)
	return isList || is[string](value) || is[*dict](value) || is[undefined](value)
}
