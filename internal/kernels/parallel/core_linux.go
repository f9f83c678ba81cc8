package parallel

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// currentCore returns the core that the calling thread is on, or noCore.
func currentCore() int32 {
	core := int32(noCore)
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	return core
}

// leaveCore moves the calling thread to some other core, if it may use one. Linux
// has no call for that but to forbid the core for a moment.
func leaveCore(core int32) {
	runtime.LockOSThread() // so that nothing else runs on the thread, or inherits from it
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	others := allowed
	if others.Clear(int(core)); others.Count() > 0 && unix.SchedSetaffinity(0, &others) == nil {
		restoreAffinity(&allowed)
	}
}

// restoreAffinity first asks for every core. A thread that only its control group
// had limited then goes on following that group, should it grow. If the kernel
// refuses, the allowed cores have gone, and it has already chosen others.
func restoreAffinity(allowed *unix.CPUSet) {
	var widest unix.CPUSet
	widest.Fill()
	if unix.SchedSetaffinity(0, &widest) != nil || unix.SchedGetaffinity(0, &widest) != nil || widest != *allowed {
		_ = unix.SchedSetaffinity(0, allowed)
	}
}
