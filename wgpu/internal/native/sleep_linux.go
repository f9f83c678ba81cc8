package native

import (
	"syscall"
	"time"
)

// sleep bypasses the runtime, whose timers on Linux wake an idle program only
// in whole milliseconds.
func sleep(d time.Duration) {
	t := syscall.NsecToTimespec(int64(d))
	_ = syscall.Nanosleep(&t, nil) // waking early does no harm
}
