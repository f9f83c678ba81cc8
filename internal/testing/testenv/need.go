// Package testenv gives tests the devices at hand, and decides what becomes
// of a test when something that it needs is missing.
package testenv

import (
	"os"
	"testing"
)

// Need ends the test unless missing is nil. On a user's machine the test is
// skipped, with missing as the reason. Under CI=true it fails, so that nothing
// goes untested without anyone noticing.
func Need(t testing.TB, missing error) {
	t.Helper()
	if missing == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI must run this test: %v", missing)
	}
	t.Skip(missing)
}

// Thorough reports whether there is time for tests that take minutes, as there
// is under the test scripts and in CI.
func Thorough() bool {
	return !testing.Short() && (os.Getenv("WEFT_TEST_SLOW") != "" || os.Getenv("CI") == "true")
}

// Slow skips a test unless the run is [Thorough]. Of the two scripts,
// scripts/test-slow runs it if its name starts with TestSlow, and else scripts/test.
func Slow(t testing.TB) {
	t.Helper()
	if !Thorough() {
		t.Skip("slow: set WEFT_TEST_SLOW=1, or run the test scripts")
	}
}
