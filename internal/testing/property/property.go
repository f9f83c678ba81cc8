// Package property runs rapid's property tests from a fixed seed, so that a
// test which passes once passes again. RAPID_SEED or -rapid.seed picks another
// seed, and RAPID_CHECKS or -rapid.checks another number of tries.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// The seed reproduces a failure, so there is no need for rapid's files either.
var seed = sync.OnceValue(func() error {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			return err
		}
	}
	return flag.Set("rapid.nofailfile", "true")
})

// Check is rapid.Check, seeded.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	if err := seed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, holds)
}
