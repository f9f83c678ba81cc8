//go:build linux || darwin

package cpu

import "golang.org/x/sys/unix"

// hugePage is the size, and the alignment, of the pages that spare a large
// tensor most of its page faults and TLB misses.
const hugePage = 2 << 20

func mapBuffer(size int) (*buffer, error) {
	slack := 0 // never touched, so it costs only addresses
	if size >= hugePage {
		slack = hugePage
	}
	mapping, err := unix.Mmap(-1, 0, size+slack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	b := &buffer{bytes: mapping, mapping: mapping}
	if slack > 0 {
		b.bytes = align(mapping, hugePage)[:size]
		preferHugePages(b.bytes[:size&^(hugePage-1)])
	}
	return b, nil
}

// unmap cannot fail on a whole mapping that is still in place.
func unmap(mapping []byte) { _ = unix.Munmap(mapping) }
