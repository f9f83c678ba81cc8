//go:build !js

package operator

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the table of operators into the manual")

func TestManualListsTheOperators(t *testing.T) {
	const path, header = "../../../docs/onnx.md", "| From opset | Operators |\n|---|---|\n"
	bySince := map[int][]string{}
	for _, name := range slices.Sorted(maps.Keys(table())) {
		since := max(table()[name].since, FirstOpset)
		bySince[since] = append(bySince[since], name)
	}
	want := header
	for _, since := range slices.Sorted(maps.Keys(bySince)) {
		want += fmt.Sprintf("| %d | %s |\n", since, strings.Join(bySince[since], ", "))
	}
	manual, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile(regexp.QuoteMeta(header) + `(\|.*\n)*`)
	if *update {
		if err := os.WriteFile(path, rows.ReplaceAllLiteral(manual, []byte(want)), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(rows.Find(manual)) != want {
		t.Error("the manual's table is out of date: run go test ./onnx/internal/operator -update")
	}
}
