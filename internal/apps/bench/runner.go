package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// A time is the median of a few rounds, each long enough to hide the cost of
	// waiting for a device.
	rounds       = 5
	roundTime    = 60 * time.Millisecond
	maxRoundRuns = 2000

	// rest lets one library's threads stop spinning before another is timed.
	rest = 200 * time.Millisecond

	// trivial is an amount of work that is affordable anywhere.
	trivial = 0.02
)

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
}

// Faulty reports whether the work was tried, and gave a wrong result or none.
func (r Result) Faulty() bool { return r.Status == Wrong || r.Status == Failed }

// A Runner gives each contender each work.
type Runner struct {
	// Budget leaves out work of which one run would take longer.
	Budget time.Duration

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
		a := newAnswer(w)
		for _, c := range contenders {
			result := r.attempt(ctx, c, w, a)
			if ctx.Err() != nil {
				return results, ctx.Err()
			}
			if results = append(results, result); r.Progress != nil {
				r.Progress(result)
			}
		}
	}
	return results, nil
}

func (r *Runner) attempt(ctx context.Context, c Contender, w Work, a *answer) Result {
	amount, unit := w.Amount()
	if expected := r.expect(ctx, c, w); expected > r.Budget {
		note := fmt.Sprintf("one run would take about %.3g s", expected.Seconds())
		return Result{Work: w, Label: c.Label(), Unit: unit, Status: OverBudget, Note: note}
	}
	result := r.Measure(ctx, c, w, a, amount, unit)
	if key := seriesOf(c, w); result.Status == Measured && amount >= r.paces[key].amount {
		r.paces[key] = pace{amount, result.Rate}
	}
	return result
}

// A Judge says whether a result is right, from some of its elements.
type Judge interface {
	Positions() []int
	Check(got []float64) (worstError float64, err error)
}

// Measure checks a contender's result and, if it is right, times it. One run
// does the given amount.
func (r *Runner) Measure(ctx context.Context, c Contender, w Work, j Judge, amount float64, unit string) Result {
	result := Result{Work: w, Label: c.Label(), Unit: unit}
	switch err := r.measure(ctx, c, j, &result); {
	case errors.Is(err, ErrUnavailable):
		result.Status, result.Note = Unavailable, err.Error()
	case err != nil:
		result.Status, result.Note = cmp.Or(result.Status, Failed), err.Error()
	default:
		result.Status, result.Rate = Measured, amount/result.Seconds
	}
	return result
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
		r.attempt(ctx, c, half, newAnswer(half))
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
	return w
}

func (r *Runner) measure(ctx context.Context, c Contender, j Judge, result *Result) error {
	trial, err := c.Prepare(ctx, result.Work)
	if err != nil {
		return err
	}
	defer trial.Close()
	got, err := trial.Sample(ctx, j.Positions())
	if err != nil {
		return err
	}
	if result.Error, err = j.Check(got); err != nil {
		result.Status = Wrong
		return err
	}
	time.Sleep(rest)
	result.Seconds, err = r.time(ctx, trial)
	return err
}

// time returns the median seconds for a run. It stops early at the budget.
func (r *Runner) time(ctx context.Context, trial Trial) (float64, error) {
	var times []float64
	for runs, spent := 1, time.Duration(0); len(times) < rounds && (len(times) == 0 || spent < r.Budget); {
		took, err := trial.Run(ctx, runs)
		if err != nil {
			return 0, err
		}
		took = max(took, 1) // a browser's clock may not have moved
		if spent += took; took < roundTime/2 && runs < maxRoundRuns && len(times) == 0 {
			runs = int(min(time.Duration(runs)*roundTime/took, maxRoundRuns))
			continue
		}
		times = append(times, took.Seconds()/float64(runs))
	}
	slices.Sort(times)
	return times[(len(times)-1)/2], nil
}
