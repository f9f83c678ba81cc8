package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A Progress draws a bar on standard error, if that is a terminal. A nil
// Progress draws nothing.
type Progress struct{ bar *progressbar.ProgressBar }

// NewProgress starts a bar that counts up to total.
func NewProgress(label string, total int) *Progress { return newProgress(label, int64(total), false) }

// NewByteProgress starts a bar for a transfer, whose total is -1 if unknown.
// With no terminal it prints the label alone, so that a log explains the wait.
func NewByteProgress(label string, total int64) *Progress {
	p := newProgress(label, total, true)
	if p == nil {
		fmt.Fprintln(os.Stderr, label)
	}
	return p
}

func newProgress(label string, total int64, bytes bool) *Progress {
	if total == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &Progress{progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(label),
		progressbar.OptionShowBytes(bytes),
		progressbar.OptionSetWidth(16),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)}
}

// Add advances the bar. Failing to draw is no reason to stop the work.
func (p *Progress) Add(n int) {
	if p != nil {
		_ = p.bar.Add(n)
	}
}

// Set moves the bar to n, which may be backwards.
func (p *Progress) Set(n int64) {
	if p != nil {
		_ = p.bar.Set64(n)
	}
}

// Close erases the bar.
func (p *Progress) Close() {
	if p != nil {
		_ = p.bar.Finish()
	}
}
