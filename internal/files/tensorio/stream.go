package tensorio

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// chunkSize bounds what is allocated ahead of the bytes that have arrived.
// Larger chunks would save few calls.
const chunkSize = 256 << 10

// A Stream reads a file whose header may lie. It reads no further than it is
// asked to, so that several files can follow one another in one reader.
type Stream struct {
	r    io.Reader
	left int64 // negative if unknown
}

// NewStream reads from r, and learns its size if it can seek.
func NewStream(ctx context.Context, r io.Reader) (*Stream, error) {
	if err := CheckArguments(ctx, "reader", r); err != nil {
		return nil, err
	}
	s := &Stream{r: r, left: -1}
	seeker, ok := r.(io.Seeker)
	if !ok {
		return s, nil
	}
	start, startErr := seeker.Seek(0, io.SeekCurrent)
	end, endErr := seeker.Seek(0, io.SeekEnd)
	if startErr == nil && endErr == nil { // a pipe has the method, but cannot seek
		if _, err := seeker.Seek(start, io.SeekStart); err != nil {
			return nil, err
		}
		s.left = max(end-start, 0)
	}
	return s, nil
}

// SizedStream reads from r, which holds size bytes, or an unknown number if
// size is negative.
func SizedStream(r io.Reader, size int64) *Stream { return &Stream{r: r, left: size} }

// Left returns the number of unread bytes, if that is known.
func (s *Stream) Left() (n int64, known bool) { return s.left, s.left >= 0 }

// Read implements io.Reader.
func (s *Stream) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if s.left >= 0 {
		s.left = max(s.left-int64(n), 0)
	}
	return n, err
}

// Need fails if the stream is known to end within the next n bytes.
func (s *Stream) Need(n int64, what string) error {
	if s.left >= 0 && s.left < n {
		return Truncated(what, n, s.left)
	}
	return nil
}

// Skip passes over n bytes, and fails if they are not there.
func (s *Stream) Skip(ctx context.Context, n int64, what string) error {
	if err := s.Need(n, what); err != nil {
		return err
	}
	if seeker, ok := s.r.(io.Seeker); ok && s.left >= 0 {
		s.left -= n
		_, err := seeker.Seek(n, io.SeekCurrent)
		return err
	}
	_, err := io.Copy(io.Discard, cancellable{ctx, s.section(n, what)})
	return err
}

// secure returns a reader of the next n bytes once it is sure that they exist.
// Where the size is unknown, the only proof is to read them.
func (s *Stream) secure(ctx context.Context, n int64, what string) (io.Reader, error) {
	if s.left >= 0 {
		return s.section(n, what), s.Need(n, what)
	}
	r := cancellable{ctx, s.section(n, what)}
	var chunks staged
	for ; n > 0; n -= chunkSize {
		chunk := make([]byte, min(n, chunkSize))
		if _, err := io.ReadFull(r, chunk); err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
	return &chunks, nil
}

func (s *Stream) section(n int64, what string) io.Reader {
	return &section{r: s, what: what, size: n}
}

// Exactly reads n bytes into memory that grows only as they arrive.
func Exactly(r io.Reader, n int64, what string) ([]byte, error) {
	return io.ReadAll(&section{r: r, what: what, size: n})
}

// A section yields exactly size bytes of r, or an error that says how many it found.
type section struct {
	r          io.Reader
	what       string
	size, done int64
}

func (s *section) Read(p []byte) (int, error) {
	if s.done == s.size {
		return 0, io.EOF
	}
	n, err := s.r.Read(p[:min(int64(len(p)), s.size-s.done)])
	s.done += int64(n)
	if s.done < s.size && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		err = Truncated(s.what, s.size, s.done)
	}
	return n, err
}

// staged reads from chunks in turn, leaving each to the collector once read.
type staged [][]byte

func (s *staged) Read(p []byte) (int, error) {
	chunks := *s
	if len(chunks) == 0 {
		return 0, io.EOF
	}
	n := copy(p, chunks[0])
	if chunks[0] = chunks[0][n:]; len(chunks[0]) == 0 {
		chunks[0], *s = nil, chunks[1:]
	}
	return n, nil
}

type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// Truncated returns the error for a file that ends in the middle of something.
func Truncated(what string, want, got int64) error {
	return truncatedError(fmt.Sprintf("the file is truncated: it has %d of the %d bytes of %s", got, want, what))
}

type truncatedError string

func (e truncatedError) Error() string { return string(e) }
func (truncatedError) Unwrap() error   { return io.ErrUnexpectedEOF }
