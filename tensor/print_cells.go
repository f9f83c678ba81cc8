package tensor

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
)

// printPrecision is the most digits that an array shows after the point.
const printPrecision = 8

// formatScalar prints a tensor of rank 0, for which NumPy has rules of its own.
func formatScalar(d dtype.DType, data []byte) string {
	if !d.IsFloat() {
		return formatIntegerOrBool(d, data)
	}
	v := element.Get(d, data)
	if text, ok := formatNonFinite(v); ok {
		return text
	}
	if size := math.Abs(v); size != 0 && (size < 1e-4 || size >= positionalLimit(d, 1e16)) {
		return strconv.FormatFloat(shortest(d, v), 'e', -1, 64)
	}
	text := strconv.FormatFloat(shortest(d, v), 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// positionalLimit returns the size from which values of d print with an
// exponent: where their digits would no longer all be meaningful.
func positionalLimit(d dtype.DType, forFloat64 float64) float64 {
	switch d {
	case dtype.F64:
		return forFloat64
	case dtype.F32:
		return 1e6
	default:
		return 1e3
	}
}

func formatIntegerOrBool(d dtype.DType, data []byte) string {
	switch v := element.Int(d, data); {
	case d != dtype.Bool:
		return strconv.FormatInt(v, 10)
	case v != 0:
		return "True"
	default:
		return "False"
	}
}

func formatNonFinite(v float64) (text string, ok bool) {
	if isFinite(v) {
		return "", false
	}
	return strings.TrimPrefix(strings.ToLower(fmt.Sprint(v)), "+"), true
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// shortest returns the number with the fewest decimal digits that d stores as v.
func shortest(d dtype.DType, v float64) float64 {
	for digits := range 17 {
		short, err := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits, 64), 64)
		if err == nil && element.Round(d, short) == v {
			return short
		}
	}
	return v
}

// formatCells returns the elements of an array as text of one width.
func formatCells(d dtype.DType, data []byte) []string {
	var cells []string
	var floats []float64
	for item := range slices.Chunk(data, d.Size()) {
		if d.IsFloat() {
			floats = append(floats, element.Get(d, item))
		} else {
			cells = append(cells, formatIntegerOrBool(d, item))
		}
	}
	if d.IsFloat() {
		cells = formatFloats(d, floats)
	}
	width := widest(cells)
	if d == dtype.Bool {
		width = len("False")
	}
	return pad(cells, width)
}

func widest(cells []string) (width int) {
	for _, cell := range cells {
		width = max(width, len(cell))
	}
	return width
}

// pad aligns the cells to the right of a width, or to the left of a negative one.
func pad(cells []string, width int) []string {
	for i, cell := range cells {
		cells[i] = fmt.Sprintf("%*s", width, cell)
	}
	return cells
}

// formatFloats gives all the values one notation and one number of places after
// the point, the most that any needs, so that their points line up.
func formatFloats(d dtype.DType, values []float64) []string {
	notation := notationFor(d, values)
	places := make([]int, len(values))
	for i, v := range values {
		if isFinite(v) {
			places[i] = placesFor(shortest(d, v), notation)
		}
	}
	most := slices.Max(places)
	cells := make([]string, len(values))
	for i, v := range values {
		switch text, nonFinite := formatNonFinite(v); {
		case nonFinite:
			cells[i] = text
		case notation == 'e':
			cells[i] = fmt.Sprintf("%#.*e", most, v)
		default:
			cells[i] = fmt.Sprintf("%#.*f%*s", places[i], v, most-places[i], "")
		}
	}
	return cells
}

// notationFor chooses between 'e' and 'f' by NumPy's rule.
func notationFor(d dtype.DType, values []float64) byte {
	least, greatest := math.Inf(1), 0.0
	for _, v := range values {
		if isFinite(v) && v != 0 {
			least, greatest = min(least, math.Abs(v)), max(greatest, math.Abs(v))
		}
	}
	if greatest >= positionalLimit(d, 1e8) || least < element.Round(d, 1e-4) || greatest/least > 1e3 {
		return 'e'
	}
	return 'f'
}

// placesFor returns how many digits v needs after the point, up to printPrecision.
func placesFor(v float64, notation byte) int {
	fraction := func(precision int) string {
		digits, _, _ := strings.Cut(strconv.FormatFloat(v, notation, precision, 64), "e")
		_, after, _ := strings.Cut(digits, ".")
		return strings.TrimRight(after, "0")
	}
	if exact := len(fraction(-1)); exact <= printPrecision {
		return exact
	}
	return len(fraction(printPrecision))
}
