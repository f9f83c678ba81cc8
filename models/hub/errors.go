package hub

import (
	"errors"
	"fmt"
	"io/fs"
)

var (
	// ErrNotFound means that the hub has no such model or revision. The hub says
	// the same of a private model that the token does not open.
	ErrNotFound = errors.New("no such model")

	// ErrDenied means that the model is gated, or that the token was refused.
	ErrDenied = errors.New("access denied")

	// ErrOffline means that a file is not cached, and that the hub could not be
	// reached or was not to be asked. With [Options.Offline] the cache stands for
	// the whole model, so the error matches [fs.ErrNotExist] too, unless the cache
	// shows that the file exists. A failing network never makes a file look absent.
	ErrOffline = errors.New("the hub is out of reach")
)

var (
	errNoFile    = errorf(fs.ErrNotExist, "the model has no such file")
	errNotCached = errorf(ErrOffline, "the file is not cached, and offline mode (HF_HUB_OFFLINE) is on")
)

// A classifiedError matches sentinel errors that its text does not repeat.
type classifiedError struct {
	error
	classes []error
}

func classify(err error, classes ...error) error { return &classifiedError{err, classes} }

func (e *classifiedError) Unwrap() []error { return append([]error{e.error}, e.classes...) }

func errorf(class error, format string, args ...any) error {
	return classify(fmt.Errorf(format, args...), class)
}
