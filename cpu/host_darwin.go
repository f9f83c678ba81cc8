package cpu

import (
	"math"

	"golang.org/x/sys/unix"
)

func processorName() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string") // empty if unknown
	return name
}

func totalMemory() int {
	size, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return math.MaxInt
	}
	return int(size)
}

// freeMemory sets no bound: macOS compresses and swaps to make room.
func freeMemory() int { return math.MaxInt }

func preferHugePages([]byte) {}
