// Package report presents benchmark results as a table, JSON and HTML.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/files/atomicfile"
)

// A Report is all that one run found. Its JSON only ever gains fields.
type Report struct {
	Format  int            `json:"format"`
	Date    string         `json:"date"`
	Machine string         `json:"machine"`
	Checks  []Check        `json:"checks,omitempty"`
	Results []bench.Result `json:"results"`
	Absent  []string       `json:"absent,omitempty"` // the peers that could not be run, and why
}

// A Check is how a device fared at the table of correctness cases.
type Check struct {
	Device   string   `json:"device"`
	Passed   int      `json:"passed"`
	Skipped  int      `json:"skipped"` // for want of a dtype
	Failures []string `json:"failures,omitempty"`
	Notices  []string `json:"notices,omitempty"` // such as of kernels that did not compile
}

func (c Check) String() string {
	return fmt.Sprintf("%s: %d cases right, %d wrong, %d for dtypes that it lacks", c.Device, c.Passed, len(c.Failures), c.Skipped)
}

// New returns an empty report of this machine, today.
func New() *Report {
	return &Report{
		Format: 1, Date: time.Now().Format(time.DateOnly),
		Machine: fmt.Sprintf("%s/%s, %d threads, %s", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.Version()),
	}
}

// Faults counts the checks and results that were wrong or failed.
func (r *Report) Faults() (n int) {
	for _, c := range r.Checks {
		n += len(c.Failures) + len(c.Notices)
	}
	for _, result := range r.Results {
		if result.Faulty() {
			n++
		}
	}
	return n
}

// DefaultName is the name of a report for which the user gave none, or only a folder.
const DefaultName = "weft-bench"

// Name returns the name to save a report under, from a path as a user typed it:
// a name, the name of either file, or a folder with a slash at its end.
func Name(path string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(path, ".html"), ".json")
	if _, file := filepath.Split(name); file == "" || file == "." || file == ".." {
		return filepath.Join(name, DefaultName)
	}
	return name
}

// CanSave makes the folder for a report, and finds out before a long run
// whether Save will be able to write there.
func CanSave(name string) error {
	err := os.MkdirAll(filepath.Dir(name), 0o755)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(filepath.Dir(name), ".weft"); err == nil {
			return errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	return fmt.Errorf("cannot write %s.json: %w", name, err)
}

// Save writes name.json and name.html, each whole or not at all.
func (r *Report) Save(name string) error {
	if err := r.SaveJSON(name); err != nil {
		return err
	}
	return atomicfile.Write(name+".html", r.writeHTML)
}

// SaveJSON writes name.json alone.
func (r *Report) SaveJSON(name string) error { return atomicfile.Write(name+".json", r.writeJSON) }

func (r *Report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
