package cpu

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestTotalMemoryHeedsControlGroups(t *testing.T) {
	const meminfo = "MemTotal:  1000 kB\nMemAvailable: 10 kB\nSwapTotal: 24 kB\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  int
	}{
		"no /proc": {nil, math.MaxInt},
		"no limit": {map[string]string{"proc/meminfo": meminfo, "proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"}, 1 << 20},
		"an ancestor's limit": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "0::/a/b\n",
			"sys/fs/cgroup/a/b/memory.max": "9000\n", "sys/fs/cgroup/a/memory.max": "5000\n",
		}, 5000},
		"version 1 in a container": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/id\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "7000\n",
		}, 7000},
	} {
		root := fstest.MapFS{}
		for path, text := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := (procFS{root}).totalMemory(); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestFreeMemoryCountsTheWholeProcess(t *testing.T) {
	root := fstest.MapFS{
		"proc/meminfo":     {Data: []byte("MemTotal: 900 kB\nMemAvailable: 500 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n")},
		"proc/self/status": {Data: []byte("RssAnon:\t     100 kB\n")},
		"proc/self/cgroup": {Data: []byte("0::/\n")},
	}
	if got := (procFS{root}).freeMemory(); got != 500<<10 {
		t.Errorf("with no limit: got %d", got)
	}
	root["sys/fs/cgroup/memory.max"] = &fstest.MapFile{Data: []byte("307200\n")}
	if got := (procFS{root}).freeMemory(); got != 200<<10 {
		t.Errorf("under a limit: got %d", got)
	}
}
