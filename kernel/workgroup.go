package kernel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	naga "github.com/gogpu/naga/ir"
)

var override = regexp.MustCompile(`(?:@\s*id\s*\([^)]*\)\s*)?\boverride\b`)

// workgroupSize evaluates an entry point's @workgroup_size, or returns zeros if
// it cannot. naga reads most expressions there as 1, even 64u, but it evaluates
// the lengths of arrays well. So each size is handed to it as one.
func workgroupSize(source, entry string) [3]int {
	code := override.ReplaceAllString(blankBodies(source), "const")
	attribute := regexp.MustCompile(`@\s*workgroup_size\s*\(([^@{};]*)\)\s*(?:@[^{};]*)?fn\s+` + regexp.QuoteMeta(entry) + `\s*\(`)
	match := attribute.FindStringSubmatch(code)
	if match == nil {
		return [3]int{}
	}
	sizes := splitArguments(match[1])
	for axis, size := range sizes {
		code += fmt.Sprintf("\nvar<workgroup> weft_axis_%d: array<u32, (%s)>;", axis, size)
	}
	m, _, err := lowerSource(code)
	if err != nil || len(sizes) > 3 {
		return [3]int{}
	}
	result := [3]int{1, 1, 1}
	for axis := range sizes {
		i := slices.IndexFunc(m.GlobalVariables, func(v naga.GlobalVariable) bool { return v.Name == fmt.Sprint("weft_axis_", axis) })
		array, _ := m.Types[m.GlobalVariables[i].Type].Inner.(naga.ArrayType)
		if array.Size.Constant == nil {
			return [3]int{}
		}
		result[axis] = int(*array.Size.Constant)
	}
	return result
}

// splitArguments cuts a list at the commas that are not within parentheses.
func splitArguments(list string) []string {
	var arguments []string
	depth, start := 0, 0
	for i, c := range list + "," {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			if argument := strings.TrimSpace(list[start:i]); argument != "" {
				arguments = append(arguments, argument)
			}
			start = i + 1
		}
	}
	return arguments
}
