package chattemplate

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// operate applies an arithmetic operator, by Python's rules.
func (r *renderer) operate(operator string, a, b any) any {
	left, isList := elements(a)
	switch {
	case operator == "~", operator == "+" && is[string](a) && is[string](b):
		s, t := r.str(a), r.str(b)
		r.spend(len(s) + len(t))
		return s + t
	case isNumber(a) && isNumber(b):
		return calculate(operator, a, b)
	case operator == "+" && isList && kind(a) == kind(b):
		return like(a, slices.Concat(r.items(a), r.items(b)))
	case operator == "*" && isNumber(a):
		return r.operate(operator, b, a)
	case operator == "*" && is[string](a):
		r.spend(weight(a), asInt(b))
		return strings.Repeat(asString(a), max(asInt(b), 0))
	case operator == "*" && isList:
		r.spend(len(left), asInt(b), itemCost)
		return like(a, slices.Repeat(left, max(asInt(b), 0)))
	case operator == "%" && is[string](a):
		values, several := b.(tuple)
		if !several {
			values = tuple{b}
		}
		return r.interpolate(asString(a), values)
	}
	panic(unfit(operator, a, b))
}

func unfit(operator string, a, b any) failure {
	for _, operand := range []any{a, b} {
		if is[undefined](operand) {
			return mismatch(operand, "")
		}
	}
	return failf("%s does not apply to %s and %s", operator, kind(a), kind(b))
}

// maxInteger is where a float64, in which arithmetic is done, stops holding every integer.
const maxInteger = 1 << 53

func calculate(operator string, a, b any) any {
	x, y := asFloat(a), asFloat(b)
	if y == 0 && (operator == "/" || operator == "//" || operator == "%") {
		panic(failf("division by zero"))
	}
	remainder := math.Mod(x, y)
	if remainder != 0 && remainder < 0 != (y < 0) {
		remainder += y // Python's has the sign of the divisor
	}
	var z float64
	switch operator {
	case "+":
		z = x + y
	case "-":
		z = x - y
	case "*":
		z = x * y
	case "/":
		return x / y
	case "//":
		z = math.Round((x - remainder) / y)
	case "%":
		z = remainder
	case "**":
		z = math.Pow(x, y)
	}
	if is[float64](a) || is[float64](b) || operator == "**" && y < 0 {
		return z
	}
	return toInteger(z)
}

func toInteger(x float64) int {
	if !(math.Abs(x) < maxInteger) {
		panic(failf("an integer is too large"))
	}
	return int(x)
}

func (r *renderer) compare(operator string, a, b any) bool {
	switch operator {
	case "==", "!=":
		return r.equal(a, b) == (operator == "==")
	case "in", "not in":
		return r.contains(b, a) == (operator == "in")
	case "<":
		return r.order(a, b) < 0
	case "<=":
		return r.order(a, b) <= 0
	case ">":
		return r.order(a, b) > 0
	}
	return r.order(a, b) >= 0
}

func (r *renderer) equal(a, b any) bool {
	r.descend()
	defer r.ascend()
	if isNumber(a) && isNumber(b) {
		return asFloat(a) == asFloat(b)
	}
	if kind(a) != kind(b) {
		return false
	}
	switch a := a.(type) {
	case undefined:
		return true
	case function, generator:
		return false
	case []any, tuple:
		return slices.EqualFunc(r.items(a), r.items(b), r.equal)
	case *dict:
		other, _ := b.(*dict)
		return len(a.keys) == len(other.keys) && !slices.ContainsFunc(a.keys, func(key any) bool {
			value, found := other.get(key)
			return !found || !r.equal(a.values[key], value)
		})
	}
	r.spend(min(weight(a), weight(b)))
	return a == b
}

func (r *renderer) order(a, b any) int {
	r.descend()
	defer r.ascend()
	switch _, isList := elements(a); {
	case isNumber(a) && isNumber(b):
		return cmp.Compare(asFloat(a), asFloat(b))
	case is[string](a) && is[string](b):
		r.spend(min(weight(a), weight(b)))
		return strings.Compare(asString(a), asString(b))
	case isList && kind(a) == kind(b):
		return slices.CompareFunc(r.items(a), r.items(b), r.order)
	}
	panic(unfit("comparison", a, b))
}

func (r *renderer) contains(container, item any) bool {
	switch c := container.(type) {
	case string:
		r.spend(len(c))
		return strings.Contains(c, asString(item))
	case *dict:
		_, found := c.get(item)
		return found
	}
	return slices.ContainsFunc(r.items(container), func(other any) bool { return r.equal(item, other) })
}
