//go:build !js

package main

import (
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/modeltest"
)

func TestSlowContinuesThePrompt(t *testing.T) {
	modeltest.Need(t)
	const prompt = "The best way to learn a language is"
	var out strings.Builder
	err := run(t.Context(), []string{prompt, "--tokens", "7"}, &out)
	if want := prompt + " to learn it from a teacher.\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v, want %q", out.String(), err, want)
	}
}
