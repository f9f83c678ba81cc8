package native

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A Sink collects what a device's callbacks report. They run inside the call
// that failed, on its thread, so a driver asks the sink right after each call.
type Sink struct {
	mu       sync.Mutex
	isolated map[thread]bool
	first    map[thread]error // since the last Take
	lost     error
}

// A thread is the system's name for one of its threads.
type thread uintptr

// anyThread stands for all the threads that are not isolated. Their calls take turns.
const anyThread thread = 0

// Isolate keeps the calling goroutine's errors apart from all others, until it
// calls the function returned. That lets its calls run beside theirs.
func (s *Sink) Isolate() (end func()) {
	runtime.LockOSThread()
	t := currentThread()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isolated == nil {
		s.isolated = map[thread]bool{}
	}
	s.isolated[t] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.isolated, t)
		delete(s.first, t)
		runtime.UnlockOSThread()
	}
}

// caller returns the key of the calling goroutine's errors.
func (s *Sink) caller() thread {
	if t := currentThread(); s.isolated[t] {
		return t
	}
	return anyThread
}

// A validationError is the library's verdict on a call's arguments.
type validationError string

func (c validationError) Error() string { return string(c) }

// Report records an error. The library files exhausted memory and a lost
// device under validation when it meets them deep in a call, so only the text
// tells them apart.
func (s *Sink) Report(message string, outOfMemory bool) {
	message = trim(message)
	if strings.HasSuffix(message, "Parent device is lost") {
		s.Lose("the driver reset it")
		return
	}
	var err error = validationError(message)
	if outOfMemory || strings.HasSuffix(message, "Not enough memory left.") {
		err = backend.ErrOutOfMemory
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first == nil {
		s.first = map[thread]error{}
	}
	if t := s.caller(); s.first[t] == nil {
		s.first[t] = err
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

// Take returns the caller's first error since its last call, or the device's loss.
func (s *Sink) Take() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost != nil || len(s.first) == 0 {
		return s.lost
	}
	t := s.caller()
	err := s.first[t]
	delete(s.first, t)
	return err
}

// AsRejection turns an error from compiling into a *driver.Rejection if it is the
// program's fault.
func AsRejection(err error) error {
	if c, ok := errors.AsType[validationError](err); ok {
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
