package cpu

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func processorName() string { return procFS{os.DirFS("/")}.field("proc/cpuinfo", "model name") }
func totalMemory() int      { return procFS{os.DirFS("/")}.totalMemory() }
func freeMemory() int       { return procFS{os.DirFS("/")}.freeMemory() }

// preferHugePages is a hint, which some kernels are built to refuse.
func preferHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

// A procFS is a root directory with the kernel's /proc and /sys under it.
type procFS struct{ root fs.FS }

func (p procFS) read(name string) string {
	text, _ := fs.ReadFile(p.root, name) // a missing file says nothing
	return string(text)
}

// field returns the value on the first "key: value" line of a file.
func (p procFS) field(name, key string) string {
	for line := range strings.Lines(p.read(name)) {
		if k, value, _ := strings.Cut(line, ":"); strings.TrimSpace(k) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// bytes returns the sum of some fields of a file that counts in KiB, or unknown.
func (p procFS) bytes(name string, unknown int, keys ...string) int {
	total := int64(0)
	for _, key := range keys {
		kib, err := strconv.ParseInt(strings.TrimSuffix(p.field(name, key), " kB"), 10, 64)
		if err != nil {
			return unknown
		}
		total += kib << 10
	}
	return int(min(total, math.MaxInt))
}

// freeMemory returns what other programs leave of the machine, or if that is
// less, what this one leaves of its limit.
func (p procFS) freeMemory() int {
	return min(p.bytes("proc/meminfo", math.MaxInt, "MemAvailable", "SwapFree"), p.totalMemory()-p.bytes("proc/self/status", 0, "RssAnon"))
}

// totalMemory returns the least of the machine's memory and the process's limits.
func (p procFS) totalMemory() int {
	total := p.bytes("proc/meminfo", math.MaxInt, "MemTotal", "SwapTotal")
	for line := range strings.Lines(p.read("proc/self/cgroup")) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case fields[1] == "":
			total = min(total, p.groupLimit("sys/fs/cgroup", fields[2], "memory.max"))
		case strings.Contains(fields[1], "memory"):
			total = min(total, p.groupLimit("sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes"))
		}
	}
	return total
}

// groupLimit returns the lowest limit on a control group and its ancestors. In
// a container only the root of that path may be visible.
func (p procFS) groupLimit(mount, group, file string) int {
	lowest := math.MaxInt
	for group = path.Join("/", group); ; group = path.Dir(group) {
		if limit, err := strconv.Atoi(strings.TrimSpace(p.read(path.Join(mount, group, file)))); err == nil {
			lowest = min(lowest, limit)
		}
		if group == "/" {
			return lowest
		}
	}
}
