package engine

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/weftgpu/weft/internal/core/layout"
)

// Causes of failure, which package tensor documents and exports.
var (
	ErrDType       = errors.New("wrong dtype")
	ErrIndex       = errors.New("index out of range")
	ErrArgument    = errors.New("invalid argument")
	ErrReleased    = errors.New("tensor was released")
	ErrClosed      = errors.New("closed")
	ErrWrongDevice = errors.New("tensor is on another device")
)

var (
	errNilTensor    = Errorf(ErrArgument, "tensor is nil")
	errNilDevice    = Errorf(ErrArgument, "device is nil")
	errNilContext   = Errorf(ErrArgument, "context is nil")
	errDeviceClosed = Errorf(ErrClosed, "device is closed")
	errScopeClosed  = Errorf(ErrClosed, "scope is closed")
	errTraced       = Errorf(ErrArgument, "a tensor inside a compiled function has no value to read, write or use elsewhere")
)

type causedError struct {
	cause error
	text  string
}

func (e *causedError) Error() string { return e.text }
func (e *causedError) Unwrap() error { return e.cause }

// Errorf returns an error that matches cause, and has only the given text.
func Errorf(cause error, format string, args ...any) error {
	return &causedError{cause, fmt.Sprintf(format, args...)}
}

// An opError places a failure in the user's program.
type opError struct {
	op       string
	cause    error
	operands string
	site     site
}

func (e *opError) Error() string {
	return fmt.Sprintf("%s: %v%s (%v)", e.op, e.cause, e.operands, e.site)
}

func (e *opError) Unwrap() error { return e.cause }

// Blame returns err as a failure of the op that the user is calling. An error
// that an inner op has claimed is taken over from it.
func Blame(op string, err error, operands ...*Tensor) error {
	blamed := &opError{op: op, cause: Cause(err), site: callSite()}
	if errors.Is(err, layout.ErrShape) { // which names its shapes itself
		return blamed
	}
	separator := "; given "
	for _, t := range operands {
		if t.failure() == nil {
			blamed.operands += separator + t.Signature()
			separator = ", "
		}
	}
	return blamed
}

// Cause returns err without the op and the line that it names.
func Cause(err error) error {
	if blamed := (*opError)(nil); errors.As(err, &blamed) {
		return blamed.cause
	}
	return err
}

// blameOnce is Blame for an error that may be passing through from an earlier op.
func blameOnce(op string, err error, operands ...*Tensor) error {
	if errors.As(err, new(*opError)) {
		return err
	}
	return Blame(op, err, operands...)
}

// A site is a call stack, kept raw until its text is needed.
type site []uintptr

func callSite() site {
	stack := make(site, 48)
	return stack[:runtime.Callers(2, stack)]
}

// String returns the innermost place outside Weft's own API.
func (s site) String() string {
	for frames := runtime.CallersFrames(s); ; {
		frame, more := frames.Next()
		if !more || !inLibrary(frame.Function) {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}

func inLibrary(function string) bool {
	rest, ours := strings.CutPrefix(function, "github.com/weftgpu/weft/")
	switch pkg, _, _ := strings.Cut(rest, "."); pkg {
	case "internal/core/engine", "tensor", "ops", "kernel", "npy", "safetensors", "gonumx":
		return ours
	default:
		return false
	}
}
