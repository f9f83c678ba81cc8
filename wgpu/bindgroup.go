package wgpu

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// maxGroups bounds the cached bind groups. It covers every dispatch in a pass
// through a large model, at about a kilobyte each.
const maxGroups = 4096

type group struct {
	object  driver.Object
	buffers []*buffer
}

// A groupCache holds the bind groups that were used last. The engine's pool
// hands out the same buffers again and again, so a loop soon needs no new ones.
type groupCache struct {
	lru    *simplelru.LRU[string, group]
	key    []byte // scratch space for a lookup
	lastID uint64
}

func newGroupCache(discard func(driver.Object)) groupCache {
	lru, _ := simplelru.NewLRU(maxGroups, func(key string, g group) { // fails only on a bad size
		for _, b := range g.buffers {
			delete(b.groups, key)
		}
		discard(g.object)
	})
	return groupCache{lru: lru}
}

func (c *groupCache) newID() uint64 {
	c.lastID++
	return c.lastID
}

func (c *groupCache) add(key string, g group) {
	for _, b := range g.buffers {
		if b.groups == nil {
			b.groups = map[string]struct{}{}
		}
		b.groups[key] = struct{}{}
	}
	c.lru.Add(key, g)
}

// forget drops the groups that hold a buffer, since they keep its memory alive.
func (c *groupCache) forget(b *buffer) {
	for key := range b.groups {
		c.lru.Remove(key)
	}
}

func (c *groupCache) purge() { c.lru.Purge() }

// rangesKey is the part of a bind group's key that a kernel fixes. The ids of
// the buffers follow it.
func rangesKey(bindings []plan.Binding) []byte {
	key := []byte{byte(len(bindings))}
	key = binary.AppendUvarint(key, uint64(signatureOf(bindings).writable))
	for _, b := range bindings {
		key = binary.AppendUvarint(key, uint64(b.Offset))
		key = binary.AppendUvarint(key, uint64(b.Size))
	}
	return key
}

// bindGroup returns the bind group for a step, and marks its buffers as used by
// the open batch.
func (d *device) bindGroup(s *step, buffers []backend.Buffer) (driver.Object, error) {
	key := append(d.groups.key[:0], s.ranges...)
	for i := range s.bindings {
		b, err := d.own(buffers[s.bindings[i].Buffer])
		if err != nil {
			return nil, err
		}
		b.lastBatch = d.batch.serial
		key = binary.AppendUvarint(key, b.id)
	}
	d.groups.key = key
	if g, ok := d.groups.lru.Get(unsafe.String(&key[0], len(key))); ok { // Get does not keep the string
		return g.object, nil
	}
	g, err := d.newGroup(s, buffers)
	if err != nil {
		return nil, err
	}
	d.groups.add(string(key), g)
	return g.object, nil
}

// newGroup checks what a driver would find out only at the submit, when it is
// too late to spare the rest of the batch.
func (d *device) newGroup(s *step, buffers []backend.Buffer) (group, error) {
	g := group{buffers: make([]*buffer, len(s.bindings))}
	ranges := make([]driver.Range, len(s.bindings))
	for i, binding := range s.bindings {
		b, err := d.ownRange(buffers[binding.Buffer], binding.Offset, binding.Size)
		if err != nil {
			return group{}, err
		}
		for j, earlier := range g.buffers[:i] {
			if earlier == b && (binding.Writable || s.bindings[j].Writable) {
				return group{}, errors.New("a buffer that is written is bound twice")
			}
		}
		g.buffers[i] = b
		ranges[i] = driver.Range{Buffer: b.object, Offset: binding.Offset, Size: binding.Size}
	}
	var err error
	g.object, err = d.gpu.NewBindGroup(s.pipeline.layout, ranges)
	return g, d.check(err)
}
