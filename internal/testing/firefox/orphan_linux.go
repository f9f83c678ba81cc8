package firefox

import "syscall"

// endWithParent has the browser killed if the test's process dies, as it does at a time-out.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
