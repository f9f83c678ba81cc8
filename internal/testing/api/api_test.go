//go:build !js

package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReleasedNamesHold(t *testing.T) {
	const root = "../../.."
	// The go command reuses a test's result until a folder that the test itself read has changed.
	err := filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	facts, err := listPlatforms(root)
	if err != nil {
		t.Fatal(err)
	}
	releases, _ := filepath.Glob("releases/*.txt") // the pattern is well formed
	if len(releases) == 0 {
		t.Fatal("no release is recorded")
	}
	exceptions, err := os.ReadFile("exceptions.txt")
	if err != nil {
		t.Fatal(err)
	}
	excepted := func(line string) bool { return slices.Contains(strings.Split(string(exceptions), "\n"), line) }
	for _, path := range releases {
		release, err := os.ReadFile(path)
		if err != nil || len(release) == 0 {
			t.Fatalf("%s is empty or unreadable: %v", path, err)
		}
		if lines := slices.DeleteFunc(broken(string(release), facts), excepted); len(lines) > 0 {
			t.Errorf("these lines of %s have gone or changed:\n%s", path, strings.Join(lines, "\n"))
		}
	}
}

func factsOf(t *testing.T, source string) []string {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", "package p;"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(maps.Keys(list([]*types.Package{pkg})))
}

func TestWhatCountsAsABreak(t *testing.T) {
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F()", "func G()", true},
		{"func F(int)", "func F(int, ...int)", true},
		{"func F(...int)", "func F([]int)", true},
		{"func F() int", "func F() (int, error)", true},
		{"func F[T any](T) {}", "func F[T comparable](T) {}", true},
		{"const C = 1", "const C = 2", true},
		{"const C = 1", "const C int = 1", true},
		{"var V error", "const V = 0", true},
		{"type T int", "type T int64", true},
		{"type T struct{ A int }", "type T struct{ A int32 }", true},
		{"type T struct{ A int }", "type T struct{ A int; b []int }", true},
		{"type T int; func (T) M()", "type T int; func (*T) M()", true},
		{"type T = t; type t int; func (t) M()", "type T = t; type t int", true},
		{"type T struct{ e }; type e int; func (e) M()", "type T struct{ e }; type e int", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type C interface{ int | uint }", "type C interface{ int }", true},
		{"type C interface{ ~int }", "type C interface{ int }", true},

		{"func F(a byte)", "func F(b uint8); func G()", false},
		{"func F[T any](T) {}", "func F[U interface{}](U) {}", false},
		{"type T struct{ A int; b int }", "type T struct{ A, B int }", false},
		{"type T int; func (*T) M()", "type T int; func (T) M(); func (T) N()", false},
		{"type T = t; type t int; func F(t)", "type T int; func F(T)", false},
		{"type C interface{ int }", "type C interface{ ~int | uint }", false},
	} {
		now := map[string][]string{}
		for _, fact := range factsOf(t, c.after) {
			now[fact] = []string{"[native]", "[js]"}
		}
		if lines := broken(strings.Join(factsOf(t, c.before), "\n"), now); (len(lines) > 0) != c.breaks {
			t.Errorf("from %q to %q, the broken lines are %q", c.before, c.after, lines)
		}
	}
}

func TestEachPlatformCounts(t *testing.T) {
	facts := map[string][]string{"a": {"[js]"}, "b": {"[js]", "[native]"}}
	got := broken("a\na [js]\na [native]\nb\nb [js]\n", facts)
	if want := []string{"a", "a [native]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
