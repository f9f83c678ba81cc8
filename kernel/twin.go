package kernel

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// WithTwin returns a kernel like k that also runs on the CPU, by calling a Go
// function in place of the shader. It leaves k as it is. A nil twin stands for none.
//
// The twin is called once for each run, also of a compiled program, and does the work
// of the whole grid. Its results must depend on the [Call] alone. It may be called from
// several goroutines at once, and should use no scope or device. If it takes long, it
// should return when ctx ends.
//
// If the twin returns an error or panics, the run fails.
func (k *Kernel) WithTwin(twin func(ctx context.Context, c *Call) error) *Kernel {
	if k == nil {
		return nil
	}
	twinned := *k
	twinned.twin = twin
	return &twinned
}

// A twinRunner is the ir.Twin of a kernel on one device.
type twinRunner struct {
	kernel *Kernel
	device *engine.Device
}

// closeCheckInterval is how long closing a device may have to wait for a twin. A
// shorter one would wake the twin's caller more often.
const closeCheckInterval = 50 * time.Millisecond

// Run implements ir.Twin. The twin gets a goroutine of its own, so that Run can
// return even if the twin does not. Closing a device waits for the ops under way,
// so a twin that closed its own would otherwise wait for itself.
func (r twinRunner) Run(ctx context.Context, op *ir.Op, buffers [][]byte) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	kind, _ := op.Kind.(ir.Custom)
	c := &Call{kernel: r.kernel, kind: kind, operands: slices.Concat(op.In, op.Out), buffers: buffers}
	done := make(chan error, 1)
	go r.call(ctx, c, done)

	ticker := time.NewTicker(closeCheckInterval)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			if misuse := c.misuse.Load(); misuse != nil { // the likely reason for any other error
				return *misuse
			} else if err != nil {
				return err
			}
			return ctx.Err() // the twin may have stopped early
		case <-ticker.C:
			if r.deviceIsClosed() {
				return r.kernel.twinError(tensor.ErrClosed, "was running when its device was closed")
			}
		}
	}
}

// call calls the twin and sends its error, however it ends.
func (r twinRunner) call(ctx context.Context, c *Call, done chan<- error) {
	k := r.kernel
	var err error
	returned := false
	defer func() {
		if p := recover(); p != nil {
			err = k.twinError(tensor.ErrArgument, "panicked at %s: %v", panicSite(), p)
		} else if !returned {
			err = k.twinError(tensor.ErrArgument, "ended its goroutine without returning")
		}
		done <- err
	}()
	if err = k.twin(ctx, c); err != nil {
		// Of an error that wraps an op's, the engine would keep only that op's cause.
		err = k.twinError(engine.Cause(err), "failed: %v", err)
	}
	returned = true
}

// deviceIsClosed reports whether the device refuses an op that does nothing.
func (r twinRunner) deviceIsClosed() bool {
	s := engine.NewScope(context.Background(), r.device)
	defer s.Close()
	return s.Begin("kernel.Run").Write(func() error { return nil }) != nil
}

// WroteInput implements ir.Twin.
func (r twinRunner) WroteInput(i int) error {
	return r.kernel.twinError(tensor.ErrArgument, "wrote to %s, which is not read_write", r.kernel.buffers[i].name)
}

// twinError returns an error whose text is a sentence about k's twin.
func (k *Kernel) twinError(cause error, format string, args ...any) error {
	return engine.Errorf(cause, "the twin of %s %s", k.name, fmt.Sprintf(format, args...))
}

// panicSite returns the file and line of the panic that its caller has recovered.
func panicSite() string {
	const skipped = 3 // runtime.Callers, this function and the deferred one
	stack := make([]uintptr, 16)
	for frames := runtime.CallersFrames(stack[:runtime.Callers(skipped, stack)]); ; {
		frame, more := frames.Next()
		inRuntime := strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/runtime/")
		if !more || !inRuntime {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}
