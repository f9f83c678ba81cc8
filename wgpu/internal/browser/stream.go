//go:build js

package browser

import (
	"math"
	"slices"
	"syscall/js"
	"unsafe"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// The commands, each followed by the words that Connection.run in driver.js reads.
const (
	cmdBuffer uint32 = iota
	cmdLayout
	cmdBindGroup
	cmdRelease
	cmdReleasePipeline
	cmdWrite
	cmdUnmap
	cmdSubmit
)

// none stands for an absent object or offset.
const none = math.MaxUint32

// maxPending is the length in words at which a stream is replayed though no
// batch needs it yet. It trades memory against calls into JavaScript.
const maxPending = 64 << 10

// A stream holds the commands that JavaScript has not seen yet.
type stream struct {
	connection js.Value
	words      []uint32
	array      js.Value // the Uint8Array that they are copied into
	capacity   int      // of array
}

func (s *stream) put(words ...uint32) { s.words = append(s.words, words...) }

func (s *stream) putSize(n int) { s.put(uint32(n), uint32(n>>32)) }

func (s *stream) putRange(r driver.Range) {
	s.put(idOf(r.Buffer))
	s.putSize(r.Offset)
	s.putSize(r.Size)
}

// putData appends a count of words and then the words.
func (s *stream) putData(data []byte) {
	n := len(data) / 4
	s.put(uint32(n))
	if n > 0 {
		start := len(s.words)
		s.words = slices.Grow(s.words, n)[:start+n]
		copy(asBytes(s.words[start:]), data)
	}
}

func (s *stream) replayIfLong() {
	if len(s.words) >= maxPending {
		s.replay()
	}
}

func (s *stream) replay() {
	if len(s.words) == 0 {
		return
	}
	if 4*len(s.words) > s.capacity {
		s.capacity = 4 * cap(s.words)
		s.array = s.connection.Call("reserve", s.capacity)
	}
	js.CopyBytesToJS(s.array, asBytes(s.words))
	s.connection.Call("replay", len(s.words))
	s.words = s.words[:0]
}

func asBytes(words []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 4*len(words))
}
