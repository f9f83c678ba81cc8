package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A partialFile holds what has arrived of a file.
type partialFile interface {
	io.ReaderAt
	io.WriterAt
	Truncate(size int64) error
}

// A transfer brings one file over as many connections as it takes.
type transfer struct {
	client   *client
	revision string
	report   func(Progress)
	progress Progress // Done is the length of the partial file
	reported bool
}

// advance records and reports the length of the partial file.
func (t *transfer) advance(done, total int64) {
	t.progress.Done, t.progress.Total, t.reported = done, total, true
	t.report(t.progress)
}

func (t *transfer) end() {
	if t.reported {
		t.progress.Ended = true
		t.report(t.progress)
	}
}

// resume adds to file, which has the given length, what one connection delivers.
// If that completes the file and it proves right, resume returns its hash.
func (t *transfer) resume(ctx context.Context, file partialFile, length int64, meta *metadata) (string, error) {
	want := *meta // the response may add the size
	t.advance(length, want.size)
	var err error
	if length == 0 || length < want.size || want.size < 0 {
		err = t.receive(ctx, file, &want)
	}
	done := t.progress.Done
	if err == nil && want.size < 0 && want.hash == "" && done != length {
		// Nothing tells a whole body from a cut one, but for a second request that brings no more.
		err = &transientError{error: errors.New("the server does not say how long the file is")}
	}
	if err == nil && done < want.size {
		err = &transientError{error: fmt.Errorf("the server sent %d of %d bytes", done, want.size)}
	}
	contents := io.NewSectionReader(file, 0, done)
	page := checkNotErrorPage(t.progress.File, contents)
	if err != nil {
		if page != nil && length == 0 {
			return "", t.discard(file, page)
		}
		return "", err
	}
	hash, err := verify(ctx, t.progress.File, contents, &want)
	switch {
	case err == nil:
		t.advance(done, done)
		return hash, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case want.size < 0 && done > length && page == nil:
		return "", &transientError{error: wrongFile(err)} // it may only be cut short
	}
	return "", t.discard(file, cmp.Or(page, err))
}

func wrongFile(damage error) error {
	return fmt.Errorf("what the server sent is not the file: %w", damage)
}

// discard empties a file that is damaged.
func (t *transfer) discard(file partialFile, damage error) error {
	t.advance(0, t.progress.Total)
	return cmp.Or[error](file.Truncate(0), &transientError{error: wrongFile(damage), unlikely: true})
}

// receive asks for the rest of the file, and writes what comes.
func (t *transfer) receive(ctx context.Context, file partialFile, want *metadata) error {
	header := http.Header{}
	// Parts may be joined only if the hash or a strong tag shows that they are of one version.
	if tagged := strings.HasPrefix(want.etag, `"`); t.progress.Done > 0 && (want.hash != "" || tagged) {
		header.Set("Range", fmt.Sprintf("bytes=%d-", t.progress.Done))
		if want.hash == "" {
			header.Set("If-Range", want.etag)
		}
	}
	resp, err := t.client.send(ctx, request{method: http.MethodGet, address: want.address, header: header})
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	start, size := int64(0), declaredLength(resp, want.hash != "")
	switch resp.StatusCode {
	case http.StatusOK:
		if t.progress.Done > 0 && min(size, want.size) >= 0 && size != want.size { // an error page must not spoil what is here
			return &transientError{error: wrongFile(checkSize(size, want.size))}
		}
		if want.hash == "" { // the body may be another version, so none of the old one stays
			t.advance(0, want.size)
			if err := file.Truncate(0); err != nil {
				return err
			}
		}
	case http.StatusPartialContent:
		var ok bool
		if start, size, ok = parseContentRange(resp.Header.Get("Content-Range")); !ok || start > t.progress.Done {
			return &transientError{error: errors.New("the server sent a part of the file that was not asked for")}
		}
	case http.StatusRequestedRangeNotSatisfiable:
		if want.size >= 0 {
			return t.discard(file, errors.New("the server has less of it than it promised"))
		}
		return nil
	default:
		return t.client.statusError(resp, t.revision)
	}
	if want.size < 0 && size > 0 {
		want.size = size
	}
	return t.copyBody(file, resp.Body, start, want.size)
}

// copyBody appends to file the new part of a body that begins at the offset start.
func (t *transfer) copyBody(file partialFile, body io.Reader, start, size int64) error {
	// A server that ignores ranges sends everything again.
	if _, err := io.CopyN(io.Discard, body, t.progress.Done-start); errors.Is(err, io.EOF) {
		if size < 0 {
			return t.discard(file, errors.New("it is shorter than it was"))
		}
		return nil
	} else if err != nil {
		return err
	}
	buffer := make([]byte, 256<<10)
	for {
		n, err := body.Read(buffer)
		if n > 0 {
			if _, err := file.WriteAt(buffer[:n], t.progress.Done); err != nil {
				return err
			}
			if length := t.progress.Done + int64(n); size >= 0 && length > size {
				page := checkNotErrorPage(t.progress.File, io.NewSectionReader(file, 0, length))
				return t.discard(file, cmp.Or(page, fmt.Errorf("it is longer than %d bytes", size)))
			}
			t.advance(t.progress.Done+int64(n), size)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// parseContentRange reads "bytes 5-9/20". The size is -1 for an asterisk.
func parseContentRange(header string) (start, size int64, ok bool) {
	var last int64
	size = -1
	n, _ := fmt.Sscanf(header, "bytes %d-%d/%d", &start, &last, &size)
	return start, size, n >= 2 && start >= 0
}
