package wgsl

import (
	"fmt"
	"strconv"
	"strings"
)

// holds evaluates a condition whose placeholders have been replaced. It checks
// every term, so that a misspelt name cannot hide behind a short circuit.
func holds(condition string) (bool, error) {
	some := false
	for alternative := range strings.SplitSeq(condition, "||") {
		all := true
		for term := range strings.SplitSeq(alternative, "&&") {
			ok, err := test(strings.TrimSpace(term))
			if err != nil {
				return false, err
			}
			all = all && ok
		}
		some = some || all
	}
	return some, nil
}

func test(term string) (bool, error) {
	for _, relation := range [...]string{"==", "!=", "<=", ">=", "<", ">"} {
		if left, right, ok := strings.Cut(term, " "+relation+" "); ok {
			return compare(left, relation, right)
		}
	}
	switch term {
	case "true", "!false":
		return true, nil
	case "false", "!true":
		return false, nil
	default:
		return false, fmt.Errorf("%q is neither true nor false", term)
	}
}

func compare(left, relation, right string) (bool, error) {
	a, errLeft := evaluate(left)
	b, errRight := evaluate(right)
	switch {
	case errLeft == nil && errRight == nil:
		return a < b && strings.ContainsAny(relation, "<!") ||
			a > b && strings.ContainsAny(relation, ">!") ||
			a == b && relation != "!=" && strings.Contains(relation, "="), nil
	case left != strings.ToLower(left):
		return false, fmt.Errorf("%s has no value", left)
	case relation == "==" || relation == "!=":
		return (left == right) == (relation == "=="), nil
	default:
		return false, fmt.Errorf("cannot order %q and %q", left, right)
	}
}

// evaluate folds integers and operators, set apart by spaces, from left to right.
func evaluate(formula string) (int, error) {
	words := strings.Fields("+ " + formula)
	if len(words)%2 != 0 {
		return 0, fmt.Errorf("%q is not a formula", formula)
	}
	result := 0
	for ; len(words) > 0; words = words[2:] {
		n, err := strconv.Atoi(words[1])
		switch operator := words[0]; {
		case err != nil:
			return 0, fmt.Errorf("%q is not an integer", words[1])
		case operator == "+":
			result += n
		case operator == "-":
			result -= n
		case operator == "*":
			result *= n
		case operator == "/" && n != 0:
			result /= n
		case operator == "%" && n != 0:
			result %= n
		default:
			return 0, fmt.Errorf("cannot apply %s %d", operator, n)
		}
	}
	return result, nil
}
