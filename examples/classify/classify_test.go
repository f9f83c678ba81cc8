//go:build !js

package main

import (
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/modeltest"
)

func TestSlowNamesTheClockAndReportsTheRest(t *testing.T) {
	modeltest.Need(t)
	var out strings.Builder
	err := run(t.Context(), []string{"main.go", "resnet/testdata/colour.jpg", "--top", "1"}, &out)
	if !strings.HasSuffix(out.String(), "%  wall clock\n") {
		t.Errorf("got %q", out.String())
	}
	if err == nil || err.Error() != "main.go: this is not a JPEG or PNG image" {
		t.Errorf("got the error %v", err)
	}
}
