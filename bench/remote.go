//go:build !js

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weftgpu/weft/internal/apps/bench"
)

// A request goes to a peer as JSON, and gets one reply. So a peer only runs its
// library: the operands, the checks and the rounds are the same for all.
//
//	hello      names the library and its device, and any DTypes that it takes besides f32 and f64
//	prepare    loads the operands of Work or of a Formula, or the ONNX model in a Folder, or says Unavailable
//	sample     does the work, and gives the Values of the result At some positions
//	run        does it Runs times, waits for the device, and gives the Seconds
//	weigh      gives the most Bytes that the work holds at once, if prepare said that it Weighs
//	close      frees the operands
//	reference  evaluates a Formula in float64, and gives the result's Size and its Values At some positions
type request struct {
	Do       string      `json:"do"`
	Work     *bench.Work `json:"work,omitempty"`
	Formula  string      `json:"formula,omitempty"`
	Folder   string      `json:"folder,omitempty"`
	Operands []operand   `json:"operands,omitempty"`
	At       []int       `json:"at,omitempty"`
	Runs     int         `json:"runs,omitempty"`
}

// An operand is a file of raw little-endian elements.
type operand struct {
	Name       string `json:"name"`
	Path       string `json:"path"`
	DType      string `json:"dtype"`
	Shape      []int  `json:"shape"` // as stored
	Transposed bool   `json:"transposed"`
}

type reply struct {
	Library, Device string
	DTypes          []string
	Unavailable     bool
	Weighs          bool
	Size, Bytes     int
	At              []int
	Values          []float64
	Seconds         float64
	Error           string
}

// A remote is a library in another process or in the browser. It is its own
// trial, since it holds one work at a time.
type remote struct {
	label    bench.Label
	dtypes   []string
	scratch  string
	weighs   bool // the work in hand
	exchange func(request []byte) (reply []byte, err error)
}

func (f *field) greet(exchange func([]byte) ([]byte, error)) (*remote, error) {
	r := &remote{scratch: f.scratch, exchange: exchange}
	hello, err := r.call(request{Do: "hello"})
	r.label = bench.Label{Library: hello.Library, Device: hello.Device}
	r.dtypes = append([]string{"f32", "f64"}, hello.DTypes...)
	return r, err
}

// startProcess starts a peer that exchanges lines on its standard streams.
// It is paused between requests, since the idle threads of most libraries spin,
// and would take cores from whoever's turn it is. To tell them not to spin would
// slow them in their own turn.
func (f *field) startProcess(cmd *exec.Cmd) (*remote, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	makePausable(cmd)
	requests, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	stop := sync.OnceFunc(func() {
		requests.Close()
		resume(cmd.Process)
		_ = cmd.Wait() // its last words say more than its status
	})
	f.closers = append(f.closers, stop)
	replies := bufio.NewReader(stdout)
	return f.greet(func(request []byte) ([]byte, error) {
		resume(cmd.Process)
		if _, err := requests.Write(append(request, '\n')); err == nil {
			if reply, err := replies.ReadBytes('\n'); err == nil {
				pause(cmd.Process)
				return reply, nil
			}
		}
		stop()
		lines := strings.Split(strings.TrimSpace(complaints.String()), "\n")
		return nil, fmt.Errorf("it stopped: %s", strings.Join(lines[max(len(lines)-3, 0):], " "))
	})
}

func (r *remote) call(q request) (a reply, err error) {
	text, err := json.Marshal(q)
	if err == nil {
		text, err = r.exchange(text)
	}
	if err == nil {
		err = json.Unmarshal(text, &a)
	}
	if err == nil && a.Error != "" {
		err = errors.New(a.Error)
	}
	return a, err
}

func (r *remote) Label() bench.Label { return r.label }

func (r *remote) Prepare(_ context.Context, w bench.Work) (bench.Trial, error) {
	if !slices.Contains(r.dtypes, w.DType) {
		return nil, fmt.Errorf("%w: it is run on %s", bench.ErrUnavailable, strings.Join(r.dtypes, ", "))
	}
	q := request{Do: "prepare", Work: &w}
	for i, shape := range w.Operands() {
		name := fmt.Sprint(i, ".bin")
		o := operand{Name: name, Path: filepath.Join(r.scratch, name), DType: w.DType, Shape: shape, Transposed: w.Transposed(i)}
		if err := os.WriteFile(o.Path, w.Data(i), 0o600); err != nil {
			return nil, err
		}
		q.Operands = append(q.Operands, o)
	}
	a, err := r.call(q)
	if r.weighs = a.Weighs; a.Unavailable {
		err = bench.ErrUnavailable
	}
	return r, err
}

func (r *remote) Sample(_ context.Context, at []int) ([]float64, error) {
	a, err := r.call(request{Do: "sample", At: at})
	return a.Values, err
}

func (r *remote) Run(_ context.Context, runs int) (time.Duration, error) {
	a, err := r.call(request{Do: "run", Runs: runs})
	return time.Duration(a.Seconds * float64(time.Second)), err
}

func (r *remote) PeakMemory(context.Context) (int, error) {
	if !r.weighs {
		return 0, nil
	}
	a, err := r.call(request{Do: "weigh"})
	return a.Bytes, err
}

func (r *remote) Close() { _, _ = r.call(request{Do: "close"}) } // a dead peer shows at the next request
