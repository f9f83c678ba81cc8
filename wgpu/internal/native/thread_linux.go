package native

import "syscall"

func currentThread() thread { return thread(syscall.Gettid()) }
