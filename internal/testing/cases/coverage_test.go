package cases

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/ops"
)

// opNames lists the methods of Scope that compute something.
func opNames() (names []string) {
	for method := range reflect.TypeFor[*ops.Scope]().Methods() {
		if !slices.Contains([]string{"Child", "Close", "Device", "Err", "Keep"}, method.Name) {
			names = append(names, method.Name)
		}
	}
	return names
}

func TestEveryOpHasCases(t *testing.T) {
	againstReference, againstStored := map[string]bool{}, map[string]bool{}
	for _, c := range All() {
		op, rest, _ := strings.Cut(c.Name, "/")
		if strings.HasPrefix(rest, "stored") {
			againstStored[op] = true
		} else if !strings.HasPrefix(rest, "gradient") && !strings.HasPrefix(rest, "second derivative") {
			againstReference[op] = true
		}
	}
	// The random streams are Weft's own. TestThreefry ties them to published values.
	for _, op := range []string{"Uniform", "Normal", "UniformFrom", "NormalFrom", "RandomInts", "Permutation", "Categorical", "Dropout"} {
		againstStored[op] = true
	}
	for _, op := range opNames() {
		if !againstReference[op] {
			t.Errorf("%s has no case against the reference", op)
		}
		if !againstStored[op] {
			t.Errorf("%s has no entry in stored/generate.py", op)
		}
	}
}

// withoutGradient says why an op needs no gradient case.
var withoutGradient = map[string][]string{
	"its result depends on no float's value": {
		"Zeros", "Ones", "Full", "ZerosLike", "OnesLike", "FullLike", "Eye", "Arange", "Linspace", "OneHot",
		"Uniform", "Normal", "UniformFrom", "NormalFrom", "RandomInts", "Permutation",
		"Dequantize", "QuantizedRows",
	},
	"its result is no float": {
		"Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual", "IsNaN", "IsInf", "AllClose", "Any", "All",
		"Not", "And", "Or", "Xor", "ShiftLeft", "ShiftRight", "ArgMax", "ArgMin", "ArgSort", "Categorical",
		"ArgSortDescending", "NonZero", "SearchSorted",
	},
	"bits have no slope": {"Bitcast"},
	"every gradient case runs it, in the table or in gradient_test.go": {"Grad", "VJP", "Recompute"},
}

func TestEveryOpHasAGradientOrAReason(t *testing.T) {
	excused := slices.Concat(slices.Collect(maps.Values(withoutGradient))...)
	for _, op := range opNames() {
		hasCase := slices.ContainsFunc(All(), func(c Case) bool { return strings.HasPrefix(c.Name, op+"/gradient") })
		if hasCase == slices.Contains(excused, op) {
			t.Errorf("%s needs either an entry in stored/gradients.py or a reason in withoutGradient", op)
		}
	}
}

func TestEveryOpIsOnTheNumPyPage(t *testing.T) {
	if runtime.GOOS == "js" {
		t.Skip("a browser has no files")
	}
	page, err := os.ReadFile("../../../docs/numpy.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented []string
	for _, match := range regexp.MustCompile("`s\\.(\\w+)").FindAllSubmatch(page, -1) {
		documented = append(documented, string(match[1]))
	}
	for _, op := range opNames() {
		if !slices.Contains(documented, op) {
			t.Errorf("docs/numpy.md lacks s.%s", op)
		}
	}
	for _, op := range documented {
		if !slices.Contains(opNames(), op) {
			t.Errorf("docs/numpy.md has s.%s, which is no op", op)
		}
	}
}

func TestNamesAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range All() {
		if seen[c.Name] {
			t.Errorf("two cases are called %q", c.Name)
		}
		seen[c.Name] = true
	}
}
