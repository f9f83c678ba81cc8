package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weftgpu/weft/internal/core/intmath"
)

// trivial is an amount of work that is affordable anywhere.
const trivial = 0.02

// ErrUnavailable is the cause when a contender has no way to do some work.
var ErrUnavailable = errors.New("not available")

// A Label says who did some work, and where.
type Label struct {
	Library string `json:"library"` // with its version, unless it is Weft
	Kernel  string `json:"kernel,omitempty"`
	Device  string `json:"device"` // equal for those that share a processor or adapter
}

// A Contender is a library on a device.
type Contender interface {
	Label() Label

	// Prepare puts the operands on the device.
	Prepare(ctx context.Context, w Work) (Trial, error)
}

// A Trial is some work, ready to run.
type Trial interface {
	// Sample does the work, and returns the results at some row-major positions.
	Sample(ctx context.Context, at []int) ([]float64, error)

	// Run does the work n times, waits for it, and returns how long all that took.
	Run(ctx context.Context, n int) (time.Duration, error)

	Close()
}

// A Weigher is a Trial that can also say how much memory its work takes.
type Weigher interface {
	// PeakMemory returns the most bytes that the work holds at once, or 0 if that is not known.
	PeakMemory(ctx context.Context) (int, error)
}

// The statuses of a result.
const (
	Measured    = "measured"
	OverBudget  = "over budget"
	Unavailable = "unavailable"
	Wrong       = "wrong"
	Failed      = "failed"
)

// A Result is how a contender fared at some work.
type Result struct {
	Work
	Label
	Status string `json:"status"`
	Note   string `json:"note,omitempty"` // why it was not measured

	Seconds float64 `json:"seconds,omitempty"` // for one run
	Rate    float64 `json:"rate,omitempty"`
	Unit    string  `json:"unit"`
	Error   float64 `json:"error"` // the worst sample's, relative to the size of its terms

	PeakBytes int `json:"peakBytes,omitempty"` // for the work that is weighed

	// Lead is how many times faster Weft's own choice was on the same device.
	Lead Ratio `json:"lead,omitzero"`
}

// Faulty reports whether the work was tried, and gave a wrong result or none.
func (r Result) Faulty() bool { return r.Status == Wrong || r.Status == Failed }

// A Runner gives each contender each work.
type Runner struct {
	// Budget leaves out work of which one run would take longer.
	Budget time.Duration

	// Rounds is how many turns each contender gets, and Turn is about how long
	// one lasts. Zero picks a default.
	Rounds int
	Turn   time.Duration

	// Rewarm adds an untimed run before each turn. Short turns need it, or they would
	// mostly time the refilling of caches that the last contender has emptied.
	Rewarm bool

	// Progress, if not nil, is called with each result.
	Progress func(Result)

	paces map[series]pace
}

// A series is one contender's results at one kind of work, over all sizes.
type series struct {
	Label
	op, dtype, layout string
}

// A pace is the rate of a series at the largest amount of work timed so far.
type pace struct{ amount, rate float64 }

func seriesOf(c Contender, w Work) series { return series{c.Label(), w.Op, w.DType, w.Layout} }

// Run returns a result for each work and contender. Its only error is the
// context's, which comes with the results so far.
func (r *Runner) Run(ctx context.Context, works []Work, contenders []Contender) ([]Result, error) {
	r.paces = map[series]pace{}
	var results []Result
	for _, w := range works {
		some := r.attempt(ctx, w, contenders...)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		for _, result := range some {
			if results = append(results, result); r.Progress != nil {
				r.Progress(result)
			}
		}
	}
	return results, nil
}

// attempt races the contenders that are likely to stay within the budget.
func (r *Runner) attempt(ctx context.Context, w Work, contenders ...Contender) []Result {
	a := newAnswer(w)
	task := Task{Work: w, Judge: a, peerJudge: a.forPeers(operations[w.Op].peerTolerance)}
	task.Amount, task.Unit = w.Amount()
	entrants := task.enter(contenders)
	for _, e := range entrants {
		if expected := r.expect(ctx, e.contender, w); expected > r.Budget {
			e.result.Status, e.result.Note = OverBudget, fmt.Sprintf("one run would take about %.3g s", expected.Seconds())
		}
	}
	results := r.race(ctx, task, entrants)
	for i, result := range results {
		if key := seriesOf(contenders[i], w); result.Status == Measured && task.Amount >= r.paces[key].amount {
			r.paces[key] = pace{task.Amount, result.Rate}
		}
	}
	return results
}

// expect returns how long a run should take. If the contender's pace is not
// known, or is known only from far less work, it tries half the size first.
func (r *Runner) expect(ctx context.Context, c Contender, w Work) time.Duration {
	amount, _ := w.Amount()
	estimate := func() time.Duration {
		if p := r.paces[seriesOf(c, w)]; p.rate > 0 {
			return time.Duration(min(amount/p.rate, 1e9) * float64(time.Second))
		}
		return 0
	}
	half := w.halved()
	less, _ := half.Amount()
	known := r.paces[seriesOf(c, w)].amount
	if amount > trivial && less < amount && 2*known < less && (known == 0 || estimate() > r.Budget) {
		r.attempt(ctx, half, c)
	}
	return estimate()
}

// halved returns w with each of its large sizes halved.
func (w Work) halved() Work {
	w.Shape = slices.Clone(w.Shape)
	for i, size := range w.Shape {
		if size >= 32 {
			w.Shape[i] /= 2
		}
	}
	if f, depth := w.format(), &w.Shape[len(w.Shape)-1]; f != 0 {
		*depth = intmath.RoundUp(*depth, f.BlockLen())
	}
	return w
}
