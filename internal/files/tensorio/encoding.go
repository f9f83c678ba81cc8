package tensorio

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
)

// An Encoding says how the elements in a file become those of a tensor.
type Encoding struct {
	DType     dtype.DType // of the tensor
	Size      int         // of a stored element, in bytes
	BigEndian bool

	// convert turns little-endian stored elements into the tensor's. It is nil
	// where they are the same.
	convert func(dst, src []byte) error
}

// The integer types that Weft lacks, and that load without loss as others.
var (
	Int16  = Encoding{DType: dtype.I32, Size: 2, convert: widenInt16}
	Uint16 = Encoding{DType: dtype.U32, Size: 2, convert: widenUint16}
	Uint64 = Encoding{DType: dtype.I64, Size: 8, convert: checkUint64}
)

// Plain returns the encoding of elements that are stored as dt.
func Plain(dt dtype.DType) Encoding { return Encoding{DType: dt, Size: dt.Size()} }

func widenInt16(dst, src []byte) error {
	for i := 0; i < len(src); i += 2 {
		binary.LittleEndian.PutUint32(dst[2*i:], uint32(int16(binary.LittleEndian.Uint16(src[i:]))))
	}
	return nil
}

func widenUint16(dst, src []byte) error {
	for i := 0; i < len(src); i += 2 {
		binary.LittleEndian.PutUint32(dst[2*i:], uint32(binary.LittleEndian.Uint16(src[i:])))
	}
	return nil
}

func checkUint64(dst, src []byte) error {
	for i := 0; i < len(src); i += 8 {
		if v := binary.LittleEndian.Uint64(src[i:]); v > math.MaxInt64 {
			return engine.Errorf(engine.ErrDType, "uint64 loads as i64, which cannot hold the element %d", v)
		}
	}
	copy(dst, src)
	return nil
}

// decode returns a reader of the tensor's bytes for the n stored elements of r.
func (e Encoding) decode(r io.Reader, n int) io.Reader {
	if e.convert == nil && !e.BigEndian {
		return r
	}
	batch := min(n, chunkSize/e.Size)
	d := &decoder{Encoding: e, r: r, left: n, stored: make([]byte, batch*e.Size)}
	if e.convert != nil {
		d.converted = make([]byte, batch*e.DType.Size())
	}
	return d
}

type decoder struct {
	Encoding
	r                 io.Reader
	left              int // elements
	stored, converted []byte
	ready             []byte
}

func (d *decoder) Read(p []byte) (int, error) {
	if len(d.ready) == 0 {
		if err := d.refill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, d.ready)
	d.ready = d.ready[n:]
	return n, nil
}

func (d *decoder) refill() error {
	n := min(d.left, len(d.stored)/d.Size)
	if n == 0 {
		return io.EOF
	}
	d.left -= n
	batch := d.stored[:n*d.Size]
	if _, err := io.ReadFull(d.r, batch); err != nil {
		return err
	}
	if d.BigEndian {
		for element := range slices.Chunk(batch, d.Size) {
			slices.Reverse(element)
		}
	}
	if d.convert != nil {
		if err := d.convert(d.converted, batch); err != nil {
			return err
		}
		batch = d.converted[:n*d.DType.Size()]
	}
	d.ready = batch
	return nil
}
