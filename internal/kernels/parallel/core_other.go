//go:build !linux

package parallel

// Other systems are left to place threads by themselves.

func currentCore() int32 { return noCore }

func leaveCore(int32) {}
