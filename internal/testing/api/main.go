//go:build !js

// Api lists what a checkout of Weft exports, one fact a line. The folder releases
// has such a listing for each release, and a test fails if a line of one no
// longer holds. To record a release, run this at its commit:
//
//	go run ./internal/testing/api . > internal/testing/api/releases/NAME.txt
//
// A change that breaks no program only adds lines. A line that holds on just one
// platform ends with its name in brackets. A break that cannot be avoided goes in
// exceptions.txt, with its reason.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: api CHECKOUT")
		os.Exit(2)
	}
	facts, err := listPlatforms(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "api:", err)
		os.Exit(1)
	}
	for _, fact := range slices.Sorted(maps.Keys(facts)) {
		if on := facts[fact]; len(on) < len(platforms) {
			fact += " " + on[0]
		}
		fmt.Println(fact)
	}
}

// platforms has the go command's environment for each platform's mark.
var platforms = map[string][]string{"[native]": nil, "[js]": {"GOOS=js", "GOARCH=wasm"}}

// listPlatforms returns the marks of the platforms on which each fact holds.
func listPlatforms(checkout string) (map[string][]string, error) {
	facts := map[string][]string{}
	for mark, env := range platforms {
		packages, err := load(checkout, env)
		if err != nil {
			return nil, err
		}
		for fact := range list(packages) {
			facts[fact] = append(facts[fact], mark)
		}
	}
	return facts, nil
}

// broken returns the lines of a release's listing that are no longer true.
func broken(release string, facts map[string][]string) []string {
	var lines []string
	for line := range strings.Lines(release) {
		line = strings.TrimSpace(line)
		holds := len(facts[line]) == len(platforms)
		for mark := range platforms {
			if fact, marked := strings.CutSuffix(line, " "+mark); marked {
				holds = slices.Contains(facts[fact], mark)
			}
		}
		if !holds {
			lines = append(lines, line)
		}
	}
	return lines
}

// load compiles the packages that other modules may rely on, and reads their types.
func load(checkout string, env []string) ([]*types.Package, error) {
	goList := func(args ...string) (string, error) {
		var stderr strings.Builder
		cmd := exec.Command("go", append([]string{"list"}, args...)...)
		cmd.Dir, cmd.Stderr = checkout, &stderr
		cmd.Env = append(cmd.Environ(), env...)
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("go list: %w\n%s", err, &stderr)
		}
		return string(out), nil
	}
	libraries, err := goList("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(strings.Fields(libraries), isPrivate)
	exports, err := goList(append([]string{"-export", "-f", "{{.Export}}"}, paths...)...)
	if err != nil {
		return nil, err
	}
	files := strings.Split(exports, "\n")
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[slices.Index(paths, path)])
	})
	packages := make([]*types.Package, len(paths))
	for i, path := range paths {
		if packages[i], err = compiled.Import(path); err != nil {
			return nil, err
		}
	}
	return packages, nil
}

// isPrivate reports whether a package promises nothing. Those of the examples are
// importable only so that the benchmark can time them, and a copied example builds.
func isPrivate(path string) bool {
	folders := strings.Split(path, "/")
	return slices.Contains(folders, "internal") || slices.Contains(folders, "examples")
}
