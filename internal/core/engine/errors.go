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
	ErrNoGradient  = errors.New("no gradient")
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

// An OpError is the failure of an op, with its place in the user's program.
type OpError struct {
	Op  string // the function or method that was called, such as "MatMul"
	Err error  // the cause, whose text names neither the op nor the place

	operands string // their dtypes and shapes, if the cause does not name them
	site     site
}

func (e *OpError) Error() string {
	return fmt.Sprintf("%s: %v%s (%v)", e.Op, e.Err, e.operands, e.site)
}

func (e *OpError) Unwrap() error { return e.Err }

// Site returns the file and line from which the op was called.
func (e *OpError) Site() (file string, line int) { return e.site.caller() }

// Blame returns err as a failure of the op that the user is calling. An error
// that names an inner op is made to name this one.
func Blame(op string, err error, operands ...*Tensor) error {
	blamed := &OpError{Op: op, Err: Cause(err), site: callSite()}
	if !errors.Is(err, layout.ErrShape) { // which names its shapes itself
		blamed.operands = describeOperands(operands)
	}
	return blamed
}

// BlameLater returns [Blame] for an error of the op that the user is calling, which may
// only come to light after that has returned.
func BlameLater(op string) func(err error) error {
	site := callSite()
	return func(err error) error { return &OpError{Op: op, Err: err, site: site} }
}

// blameOnce is Blame for an error that may be passing through from an earlier
// op, and then keeps that op's name.
func blameOnce(op string, err error, operands ...*Tensor) error {
	if _, blamed := errors.AsType[*OpError](err); blamed {
		return err
	}
	return Blame(op, err, operands...)
}

// Cause returns err without the op and the line that it names.
func Cause(err error) error {
	if blamed, ok := errors.AsType[*OpError](err); ok {
		return blamed.Err
	}
	return err
}

// maxDescribed bounds the operands in an error's text, since a Concat or a
// program may have thousands.
const maxDescribed = 12

func describeOperands(operands []*Tensor) string {
	var described []string
	for i, t := range operands {
		if len(described) == maxDescribed {
			described = append(described, fmt.Sprintf("and %d more", len(operands)-i))
			break
		}
		if t.failure() == nil {
			described = append(described, t.Signature())
		}
	}
	if described == nil {
		return ""
	}
	return "; given " + strings.Join(described, ", ")
}

// A site is a call stack, kept raw until its text is needed.
type site []uintptr

func callSite() site {
	stack := make(site, 96) // the gradients of package linalg go about half as deep
	return stack[:runtime.Callers(2, stack)]
}

// caller returns the innermost place outside Weft's own API.
func (s site) caller() (file string, line int) {
	for frames := runtime.CallersFrames(s); ; {
		frame, more := frames.Next()
		if !more || !inLibrary(frame.Function) {
			return frame.File, frame.Line
		}
	}
}

func (s site) String() string {
	file, line := s.caller()
	return fmt.Sprintf("%s:%d", path.Base(file), line)
}

func inLibrary(function string) bool {
	rest, ours := strings.CutPrefix(function, "github.com/weftgpu/weft/")
	switch pkg, _, _ := strings.Cut(rest, "."); pkg {
	case "internal/core/ir", "internal/core/engine", "tensor", "ops", "kernel", "nn", "nn/optim", "npy", "safetensors", "gguf", "gonumx",
		"linalg", "fft", "imaging",
		"onnx", "onnx/internal/graph", "onnx/internal/operator", "onnx/internal/plan":
		return ours
	default:
		return false
	}
}
