package native

import (
	"sync"

	"github.com/ebitengine/purego"
)

var pthreadSelf = sync.OnceValue(func() uintptr {
	address, _ := purego.Dlsym(purego.RTLD_DEFAULT, "pthread_self") // in libSystem, which every process has
	return address
})

func currentThread() thread {
	self, _, _ := purego.SyscallN(pthreadSelf())
	return thread(self)
}
