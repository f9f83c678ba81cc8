//go:build !linux && !js

package firefox

import "syscall"

// endWithParent has no way to do so on this system.
func endWithParent() *syscall.SysProcAttr { return nil }
