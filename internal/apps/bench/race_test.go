package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/tensor"
)

// A machine is what some actors share.
type machine struct {
	slowdown func(turn int) float64
	turns    []string // who took each
	room     int      // for how many more trials
}

// An actor claims that a run takes a second for each unit of its cost, times the
// machine's slowdown.
type actor struct {
	*machine
	label Label
	cost  float64
	err   error
}

func (a actor) Label() Label { return a.label }
func (a actor) Close()       { a.room++ }

func (a actor) Prepare(context.Context, Work) (Trial, error) {
	if a.room == 0 {
		return nil, unavailable(tensor.ErrOutOfMemory)
	}
	a.room--
	return a, nil
}

func (a actor) Sample(context.Context, []int) ([]float64, error) { return nil, unavailable(a.err) }

func (a actor) Run(_ context.Context, n int) (time.Duration, error) {
	seconds := float64(n) * a.cost * a.slowdown(len(a.turns))
	a.turns = append(a.turns, a.label.Library)
	return time.Duration(seconds * float64(time.Second)), nil
}

func steady(int) float64 { return 1 }

func raceActors(runner Runner, actors ...Contender) []Result {
	return runner.Race(context.Background(), Task{Judge: &answer{}, Amount: 1}, actors...)
}

var tuned = Label{Library: Us, Kernel: Tuned}

// Timed one after the other, these two would seem equally fast.
func TestLeadSurvivesAChangeOfPace(t *testing.T) {
	m := &machine{room: 2, slowdown: func(turn int) float64 { return float64(2 - turn/5) }}
	results := raceActors(Runner{Budget: time.Hour, Rounds: 5}, actor{m, tuned, 1, nil}, actor{m, Label{Library: "peer"}, 2, nil})
	if got, want := strings.Join(m.turns, " "), "Weft peer peer Weft Weft peer peer Weft Weft peer"; got != want {
		t.Errorf("the turns went to %s, want %s", got, want)
	}
	if got, want := results[1].Lead, (Ratio{Median: 2, Low: 2, High: 2, Rounds: 5}); got != want || results[0].Lead != (Ratio{}) {
		t.Errorf("the leads are %v and %v, want none and %v", results[0].Lead, got, want)
	}
}

func TestSlowContenderStopsAtTheBudget(t *testing.T) {
	m := &machine{room: 2, slowdown: steady}
	results := raceActors(Runner{Budget: 10 * time.Second, Rounds: 9}, actor{m, tuned, 1, nil}, actor{m, Label{Library: "peer"}, 6, nil})
	if lead := results[1].Lead; lead.Median != 6 || lead.Rounds != 2 || len(m.turns) != 9+2 {
		t.Errorf("the lead is %v after the turns %v", lead, m.turns)
	}
}

func TestOnlyThoseOnOneDeviceAreCompared(t *testing.T) {
	m := &machine{room: 1, slowdown: steady}
	results := raceActors(Runner{}, actor{m, tuned, 1, nil}, actor{m, Label{Library: "peer", Device: "another"}, 2, nil})
	if r := results[1]; r.Status != Measured || r.Lead != (Ratio{}) {
		t.Errorf("got %+v", r)
	}
}

func TestContenderThatIsCrowdedOutRunsAlone(t *testing.T) {
	m := &machine{room: 1, slowdown: steady}
	for _, r := range raceActors(Runner{}, actor{m, tuned, 1, nil}, actor{m, Label{Library: "peer"}, 1, nil}) {
		if r.Status != Measured || r.Seconds != 1 {
			t.Errorf("%s: %s, %s", r.Library, r.Status, r.Note)
		}
	}
}

func TestOnlyALackIsUnavailable(t *testing.T) {
	for cause, want := range map[error]string{
		tensor.ErrUnsupported: Unavailable, tensor.ErrOutOfMemory: Unavailable,
		tensor.ErrArgument: Failed, tensor.ErrShape: Failed, errors.New("anything else"): Failed,
	} {
		m := &machine{room: 1, slowdown: steady}
		if r := raceActors(Runner{}, actor{m, tuned, 1, fmt.Errorf("MatMul: %w", cause)})[0]; r.Status != want || m.room != 1 {
			t.Errorf("%v: the status is %s, want %s; %d trials are left open", cause, r.Status, want, 1-m.room)
		}
	}
}

func TestOnlyPeersMayRoundTheirSteps(t *testing.T) {
	a := newAnswer(works(t, Selection{Shapes: "1x1x1x4x64x8", DTypes: "bf16"}, "attention")[0])
	task, got := Task{Judge: a, peerJudge: a.forPeers(0)}, make([]float64, len(a.want))
	for i, want := range a.want {
		got[i] = want + 0x1p-9*a.scale[i]
	}
	_, weftErr := task.judgeOf(tuned).Check(got)
	_, peerErr := task.judgeOf(Label{Library: "peer"}).Check(got)
	if weftErr == nil || peerErr != nil {
		t.Errorf("Weft got %v, and the peer %v", weftErr, peerErr)
	}
}

func TestQuantile(t *testing.T) {
	for fraction, want := range map[float64]float64{0: 1, 0.25: 1.75, 0.5: 3, 1: 8} {
		if got := quantile([]float64{8, 1, 4, 2}, fraction); math.Abs(got-want) > 1e-12 {
			t.Errorf("at %v: got %v, want %v", fraction, got, want)
		}
	}
}
