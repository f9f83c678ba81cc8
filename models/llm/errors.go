package llm

import (
	"errors"
	"fmt"

	"github.com/weftgpu/weft/tensor"
)

// ErrTooLong means that a prompt or a conversation has more tokens than the model's context.
var ErrTooLong = errors.New("the text is too long")

var (
	errNilToLoad = fmt.Errorf("the context, the device or the model's files are nil: %w", tensor.ErrArgument)
	errNilToRun  = fmt.Errorf("the context is nil, or the model was not loaded: %w", tensor.ErrArgument)
	errClosed    = fmt.Errorf("the model, conversation or decoder cannot be used: %w", tensor.ErrClosed)
)

func tooLong(tokens, context int) error {
	return fmt.Errorf("%w: it has %d tokens, and the model's context holds %d", ErrTooLong, tokens, context)
}

// invalid returns the error for a wrong argument or option.
func invalid(format string, args ...any) error {
	return &causedError{fmt.Sprintf(format, args...), tensor.ErrArgument}
}

// unsupported returns the error for something in a file that this package cannot honour.
func unsupported(format string, args ...any) error {
	return &causedError{fmt.Sprintf(format, args...) + " is not supported", errors.ErrUnsupported}
}

// A causedError matches its cause, and does not repeat the cause's text.
type causedError struct {
	text  string
	cause error
}

func (e *causedError) Error() string { return e.text }
func (e *causedError) Unwrap() error { return e.cause }
