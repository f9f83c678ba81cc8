package native

import "golang.org/x/sys/windows"

func currentThread() thread { return thread(windows.GetCurrentThreadId()) }
