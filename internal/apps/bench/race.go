package bench

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weftgpu/weft/tensor"
)

const (
	defaultRounds = 5

	// defaultTurn is long enough to hide the cost of waiting for a device.
	defaultTurn = 60 * time.Millisecond

	// maxTurnRuns bounds what a library that queues its work must hold at once.
	maxTurnRuns = 2000
)

// A Judge says whether a result is right, from some of its elements.
type Judge interface {
	Positions() []int
	Check(got []float64) (worstError float64, err error)
}

// A Task is some work, with the means to check it and to count it.
type Task struct {
	Work   Work
	Judge  Judge
	Amount float64 // that one run does
	Unit   string  // of that amount in a second

	peerJudge Judge // for the other libraries, if they may be less exact than Weft
}

func (t Task) judgeOf(l Label) Judge {
	if l.Library != Us && t.peerJudge != nil {
		return t.peerJudge
	}
	return t.Judge
}

// A Ratio sums up one ratio of times for each round. The middle half of them
// lie between the quartiles Low and High.
type Ratio struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Rounds int     `json:"rounds"`
}

// An entrant is a contender in a race. It is in the running for as long as its
// result has no status.
type entrant struct {
	contender Contender
	result    Result
	err       error

	trial Trial
	runs  int           // in a turn
	spent time.Duration // in all its turns
	times []float64     // seconds for a run, in each round
}

func (t Task) enter(contenders []Contender) (entrants []*entrant) {
	for _, c := range contenders {
		entrants = append(entrants, &entrant{contender: c, result: Result{Work: t.Work, Label: c.Label(), Unit: t.Unit}})
	}
	return entrants
}

// Race checks each contender's result, and times those that are right. Those on
// one device take turns, so that a machine whose speed drifts slows them alike,
// and are compared round by round.
func (r *Runner) Race(ctx context.Context, task Task, contenders ...Contender) []Result {
	return r.race(ctx, task, task.enter(contenders))
}

func (r *Runner) race(ctx context.Context, task Task, entrants []*entrant) (results []Result) {
	for _, e := range entrants {
		if e.running() {
			r.heat(ctx, task, slices.DeleteFunc(slices.Clone(entrants), func(other *entrant) bool {
				return !other.running() || other.result.Device != e.result.Device
			}))
		}
		results = append(results, e.result)
	}
	return results
}

// heat races entrants that share a device, and gives each a status.
func (r *Runner) heat(ctx context.Context, task Task, entrants []*entrant) {
	for _, e := range entrants {
		e.fail(e.start(ctx, task))
	}
	order := slices.Clone(entrants)
	for round := range cmp.Or(r.Rounds, defaultRounds) {
		for _, e := range order {
			if e.running() && r.Rewarm {
				_, err := e.trial.Run(ctx, 1)
				e.fail(err)
			}
			if e.running() && (round == 0 || e.spent < r.Budget) {
				e.fail(cmp.Or(ctx.Err(), e.takeTurn(ctx, cmp.Or(r.Turn, defaultTurn))))
			}
		}
		slices.Reverse(order) // so that a steady drift favours nobody
	}
	for _, e := range entrants {
		if weigher, ok := e.trial.(Weigher); ok && e.running() {
			var err error
			e.result.PeakBytes, err = weigher.PeakMemory(ctx)
			e.fail(err)
		}
		e.finish(task)
	}
	compare(entrants)
	for _, e := range entrants {
		if len(entrants) > 1 && errors.Is(e.err, tensor.ErrOutOfMemory) { // it may fit without the others' operands
			*e = *task.enter([]Contender{e.contender})[0]
			r.heat(ctx, task, []*entrant{e})
		}
	}
}

func (e *entrant) running() bool { return e.result.Status == "" }

// fail takes e out of the running, unless the error is nil.
func (e *entrant) fail(err error) {
	if err == nil {
		return
	}
	status := Failed
	if errors.Is(err, ErrUnavailable) {
		status = Unavailable
	}
	e.err, e.result.Status, e.result.Note = err, cmp.Or(e.result.Status, status), err.Error()
}

// start prepares the work, and checks its result.
func (e *entrant) start(ctx context.Context, task Task) error {
	trial, err := e.contender.Prepare(ctx, task.Work)
	if err != nil {
		return err
	}
	e.trial, e.runs = trial, 1
	judge := task.judgeOf(e.result.Label)
	got, err := trial.Sample(ctx, judge.Positions())
	if err != nil {
		return err
	}
	if e.result.Error, err = judge.Check(got); err != nil {
		e.result.Status = Wrong
	}
	return err
}

// takeTurn adds a time. The first turn also finds how many runs fill one.
func (e *entrant) takeTurn(ctx context.Context, turn time.Duration) error {
	for {
		took, err := e.trial.Run(ctx, e.runs)
		if err != nil {
			return err
		}
		took = max(took, 1) // a browser's clock may not have moved
		e.spent += took
		if len(e.times) > 0 || took >= turn/2 || e.runs == maxTurnRuns {
			e.times = append(e.times, took.Seconds()/float64(e.runs))
			return nil
		}
		e.runs = int(min(time.Duration(e.runs)*turn/took, maxTurnRuns))
	}
}

func (e *entrant) finish(task Task) {
	if e.trial != nil {
		e.trial.Close()
	}
	if e.running() {
		e.result.Status, e.result.Seconds = Measured, quantile(e.times, 0.5)
		e.result.Rate = task.Amount / e.result.Seconds
	}
}

// compare gives each result Weft's lead over it, from the rounds that both ran.
func compare(entrants []*entrant) {
	i := slices.IndexFunc(entrants, func(e *entrant) bool { return e.result.Kernel == Tuned && e.result.Status == Measured })
	if i < 0 {
		return
	}
	weft := entrants[i]
	for _, e := range entrants {
		if e == weft || e.result.Status != Measured {
			continue
		}
		ratios := make([]float64, min(len(e.times), len(weft.times)))
		for round := range ratios {
			ratios[round] = e.times[round] / weft.times[round]
		}
		e.result.Lead = Ratio{Median: quantile(ratios, 0.5), Low: quantile(ratios, 0.25), High: quantile(ratios, 0.75), Rounds: len(ratios)}
	}
}

// quantile interpolates between the two values nearest to a fraction of the way
// from the least to the greatest.
func quantile(values []float64, fraction float64) float64 {
	sorted, place := slices.Sorted(slices.Values(values)), fraction*float64(len(values)-1)
	below := int(place)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (place-float64(below))*(sorted[above]-sorted[below])
}
