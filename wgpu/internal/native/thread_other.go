//go:build !(linux || darwin || windows)

package native

// currentThread is never asked, since no native driver runs on these systems.
func currentThread() thread { return anyThread }
