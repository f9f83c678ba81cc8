package tensor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
)

// The verbs of package fmt that apply to elements.
const (
	floatVerbs   = "eEfFgG"
	integerVerbs = "cdoOU"
	numberVerbs  = "bxX" // for floats and integers alike
)

// Format implements [fmt.Formatter]. A verb for numbers or bools, with its flags,
// width and precision, applies to each element, in the layout of [Tensor.String]:
//
//	%e %f %g        any dtype
//	%b %x           any dtype, as Go prints a float or an integer
//	%d %o %c        integers, and bools as 0 and 1
//	%t              bools
//	%v %s %q        what String returns; but %8v and %.3v apply to each element
//	%#v             the dtype and shape alone, without waiting for the device
func (t *Tensor) Format(state fmt.State, verb rune) {
	_, hasWidth := state.Width()
	_, hasPrecision := state.Precision()
	switch {
	case verb == 's' || verb == 'q':
		fmt.Fprintf(state, fmt.FormatString(state, verb), t.String())
	case t.Err() != nil:
		fmt.Fprint(state, t.String())
	case verb == 'v' && state.Flag('#'):
		fmt.Fprintf(state, "%T(%s)", t, t.core().Signature())
	case verb == 'v' && !hasWidth && !hasPrecision:
		fmt.Fprint(state, t.String())
	case !suits(verb, t.DType()):
		fmt.Fprintf(state, "%%!%c(%T=%s)", verb, t, t.core().Signature())
	default:
		fmt.Fprint(state, t.text(func(data []byte) []string { return formatWithVerb(state, verb, t.DType(), data) }))
	}
}

// suits reports whether a verb can print elements of dtype d.
func suits(verb rune, d dtype.DType) bool {
	return strings.ContainsRune("v"+floatVerbs+numberVerbs, verb) ||
		strings.ContainsRune(integerVerbs, verb) && !d.IsFloat() ||
		verb == 't' && d == dtype.Bool
}

// formatWithVerb returns the elements in data as cells of one width.
func formatWithVerb(state fmt.State, verb rune, d dtype.DType, data []byte) []string {
	format := fmt.FormatString(state, verb)
	_, hasPrecision := state.Precision()
	var cells []string
	for item := range slices.Chunk(data, d.Size()) {
		var value any
		switch {
		case d.IsFloat() && !hasPrecision && strings.ContainsRune("gGv", verb):
			// These verbs ask for the fewest digits, which depends on the dtype.
			value = shortest(d, element.Get(d, item))
		case d.IsFloat() || strings.ContainsRune(floatVerbs, verb):
			value = element.Get(d, item)
		case d == dtype.Bool && strings.ContainsRune("tv", verb):
			value = element.Int(d, item) != 0
		default:
			value = element.Int(d, item)
		}
		cells = append(cells, fmt.Sprintf(format, value))
	}
	if state.Flag('-') {
		return pad(cells, -widest(cells))
	}
	return pad(cells, widest(cells))
}
