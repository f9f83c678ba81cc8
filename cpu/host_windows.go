package cpu

import (
	"math"

	"golang.org/x/sys/windows/registry"
)

func processorName() string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `HARDWARE\DESCRIPTION\System\CentralProcessor\0`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	name, _, _ := key.GetStringValue("ProcessorNameString") // empty if unknown
	return name
}

// Windows does not overcommit: it refuses what it could not back, so only the
// address space bounds an allocation beforehand.
func totalMemory() int { return min(1<<47, math.MaxInt) }
func freeMemory() int  { return math.MaxInt }
