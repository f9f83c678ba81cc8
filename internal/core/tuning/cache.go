// Package tuning remembers which algorithm won for a problem on a device.
//
// A cache is UTF-8 text. Its first line is "weft tuning cache 1", and each
// other line has three tab-separated fields: the device, the problem and the
// algorithm. Lines that are not understood are skipped. A winner is only ever a
// hint, used if the backend still lists it, so no cache can make a result wrong.
package tuning

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

const (
	magic   = "weft tuning cache "
	version = "1"
)

// NotSaved begins the notice of a winner that could not be saved.
const NotSaved = "Tuning results last only until the device closes"

// A Store keeps the bytes of a cache.
type Store interface {
	Load() ([]byte, error)
	Save([]byte) error
}

// A Cache holds one device's winners. It is safe for concurrent use.
type Cache struct {
	store  Store
	device string

	mu      sync.Mutex
	winners map[entry]string // nil until first needed
	notice  string
}

type entry struct{ device, problem string }

// saving orders the read-modify-write cycles of a process's devices.
var saving sync.Mutex

// NewCache returns a cache on a store, or on the user's cache folder if it is nil.
func NewCache(store Store, info backend.Info) *Cache {
	if store == nil {
		store = userFile{}
	}
	return &Cache{store: store, device: fmt.Sprintf("%q", []string{modelName(info.Name), info.API, info.Driver, info.Version})}
}

// Winner returns the algorithm recorded for op's problem, or "".
func (c *Cache) Winner(op *ir.Op) string {
	problem := Problem(op)
	if problem == "" {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loaded()[entry{c.device, problem}]
}

func (c *Cache) loaded() map[entry]string {
	if c.winners == nil {
		c.winners, _ = c.load() // a cache that cannot be read is an empty one
	}
	return c.winners
}

// Record makes algorithm the winner for op's problem. If it cannot be saved
// it holds for this device all the same, and Notices says so.
func (c *Cache) Record(op *ir.Op, algorithm string) {
	key := entry{c.device, Problem(op)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loaded()[key] = algorithm

	saving.Lock()
	defer saving.Unlock()
	unlock := lockOutOthers(c.store)
	defer unlock()
	stored, err := c.load() // afresh: another process may have added to it
	if err == nil {
		stored[key] = algorithm
		err = c.store.Save(format(stored))
	}
	if c.notice = ""; err != nil {
		c.notice = fmt.Sprintf(NotSaved+": %v.", err)
	}
}

// Notices says why the last winner could not be saved, if it could not.
func (c *Cache) Notices() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.notice == "" {
		return nil
	}
	return []string{c.notice}
}

// load returns the stored winners of all devices. An error means that the
// store holds something that must not be replaced.
func (c *Cache) load() (map[entry]string, error) {
	winners := map[entry]string{}
	data, err := c.store.Load()
	if err != nil {
		return winners, err
	}
	header, body, _ := strings.Cut(strings.TrimPrefix(string(data), "\ufeff"), "\n")
	found, ours := strings.CutPrefix(strings.TrimSpace(header), magic)
	if !ours {
		return winners, nil
	}
	if found != version {
		return winners, fmt.Errorf("the cache has format %.8q, from a later release", found)
	}
	for line := range strings.Lines(body) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 {
			winners[entry{fields[0], fields[1]}] = fields[2]
		}
	}
	return winners, nil
}

func format(winners map[entry]string) []byte {
	lines := make([]string, 0, len(winners))
	for key, algorithm := range winners {
		lines = append(lines, key.device+"\t"+key.problem+"\t"+algorithm+"\n")
	}
	slices.Sort(lines)
	return []byte(magic + version + "\n" + strings.Join(lines, ""))
}
