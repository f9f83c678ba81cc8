//go:build linux || darwin

package cpu

import "golang.org/x/sys/unix"

// hugePage is the size, and the alignment, of the pages that spare a large
// tensor most of its page faults and TLB misses.
const hugePage = 2 << 20

// maxUnused is the most of its last huge page that a buffer may leave unused.
const maxUnused = hugePage / 8

func mapBuffer(size int) (*buffer, error) {
	slack := 0 // mostly never touched, so it costs only addresses
	if size >= hugePage {
		slack = hugePage + maxUnused
	}
	mapping, err := unix.Mmap(-1, 0, size+slack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	b := &buffer{bytes: mapping, mapping: mapping}
	if slack > 0 {
		pages := align(mapping, hugePage)
		b.bytes = pages[:size]
		preferHugePages(pages[:(size+maxUnused)&^(hugePage-1)])
	}
	return b, nil
}

// unmap cannot fail on a whole mapping that is still in place.
func unmap(mapping []byte) { _ = unix.Munmap(mapping) }
