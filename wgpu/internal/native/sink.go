package native

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A Sink collects what a device's callbacks report. They run inside the call
// that failed, so a driver asks the sink right after each call.
type Sink struct {
	mu    sync.Mutex
	first error // since the last Take
	lost  error
}

// A complaint is a validation error: the library's verdict on a call's arguments.
type complaint string

func (c complaint) Error() string { return string(c) }

// Report records an error. The library files exhausted memory and a lost
// device under validation when it meets them deep in a call, so only the text
// tells them apart.
func (s *Sink) Report(message string, outOfMemory bool) {
	message = trim(message)
	if strings.HasSuffix(message, "Parent device is lost") {
		s.Lose("the driver reset it")
		return
	}
	var err error = complaint(message)
	if outOfMemory || strings.HasSuffix(message, "Not enough memory left.") {
		err = backend.ErrOutOfMemory
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first == nil {
		s.first = err
	}
}

// Lose records that the device is gone.
func (s *Sink) Lose(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost == nil {
		s.lost = fmt.Errorf("%w: %s", backend.ErrDeviceLost, trim(reason))
	}
}

// Lost returns an error if the device is gone.
func (s *Sink) Lost() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}

// Take returns the first error since the last call, or the device's loss.
func (s *Sink) Take() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.first
	s.first = nil
	if s.lost != nil {
		return s.lost
	}
	return err
}

// Blame turns an error from compiling into a *driver.Rejection if it is the
// program's fault.
func Blame(err error) error {
	if c, ok := errors.AsType[complaint](err); ok {
		return &driver.Rejection{Message: string(c)}
	}
	return err
}

// trim drops the preamble that the library puts before every cause.
func trim(message string) string {
	if _, cause, ok := strings.Cut(message, "Caused by:"); ok {
		message = cause
	}
	return strings.TrimSpace(message)
}
