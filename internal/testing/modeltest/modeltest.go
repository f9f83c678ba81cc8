// Package modeltest gives tests the published models, which are too large to keep here.
package modeltest

import (
	"encoding/json"
	"io/fs"
	"os"
	"testing"

	"github.com/weftgpu/weft/models/hub"
)

// Need skips the test unless it may download models.
func Need(t testing.TB) {
	t.Helper()
	if os.Getenv("CI") != "true" && os.Getenv("WEFT_TEST_MODELS") == "" {
		t.Skip("this downloads a model: set WEFT_TEST_MODELS=1 to allow that")
	}
}

// Files is [Need], and then the files of repo, by way of the user's cache.
func Files(t testing.TB, repo string) fs.FS {
	t.Helper()
	Need(t)
	files, err := hub.FS(t.Context(), repo, hub.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Reference decodes the cases in testdata/reference.json, which the script beside it made.
func Reference[Case any](t testing.TB) []Case {
	t.Helper()
	var cases []Case
	text, err := os.ReadFile("testdata/reference.json")
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("no reference results: %v", err)
	}
	return cases
}
