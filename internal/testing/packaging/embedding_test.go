//go:build !js

package packaging

import (
	"regexp"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/modeltest"
)

// readmeEmbedding returns the README's first piece of Go.
func readmeEmbedding(t *testing.T) string {
	return regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(checkout(t).read("README.md"))[1]
}

func TestReadmeStartsWithTheEmbeddingExample(t *testing.T) {
	example := strings.ReplaceAll(checkout(t).read("models/embedding/example_test.go"), "\n\t", "\n")
	wantText(t, example, readmeEmbedding(t))
}

func TestSlowConsumerEmbedsInFiveLinesWithoutCgo(t *testing.T) {
	modeltest.Need(t)
	sh, code := consumer(t).with("CGO_ENABLED=0"), readmeEmbedding(t)
	if lines := strings.Count(code, "\n"); lines > 5 {
		t.Errorf("it takes %d lines", lines)
	}
	sh.write("main.go", `package main

import (
	"context"
	"fmt"

	"`+module+`"
	"`+module+`/models/embedding"
)

func main() {
ctx := context.Background()
`+code+`fmt.Printf("%d by %d: %.4f", len(vectors), len(vectors[0]), vectors[0][:3])
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
`)
	wantText(t, sh.run("go", "run", "."), "2 by 384: [-0.0153 0.0149 -0.0026]") // as sentence-transformers has them
}
