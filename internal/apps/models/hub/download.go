package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/apps/cli"
	"github.com/weftgpu/weft/internal/files/atomicfile"
)

// patience is how long a server may send nothing before it counts as gone.
const patience = time.Minute

var errStalled = fmt.Errorf("the server sent nothing for %v", patience)

// A download outlives broken connections, by asking for the rest of the file.
type download struct {
	url, label string
	version    string // the ETag, which keeps two versions from being spliced
	done       int64
	progress   *cli.Progress
}

func (d *download) save(ctx context.Context, path string) error {
	defer func() { d.progress.Close() }()
	return atomicfile.Write(path, func(w io.Writer) error {
		for {
			before := d.done
			err := d.request(ctx, w)
			if err == nil || d.done == before || d.version == "" || ctx.Err() != nil {
				return err
			}
		}
	})
}

// request copies to w as much of the missing part as one connection delivers.
func (d *download) request(ctx context.Context, w io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(errStalled) })
	defer watchdog.Stop()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Accept-Encoding", "identity") // ranges count the bytes as sent
	if d.done > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.done))
		req.Header.Set("If-Range", d.version)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer resp.Body.Close()
	if err := d.accept(resp); err != nil {
		return err
	}
	_, err = io.Copy(writerFunc(func(p []byte) (int, error) {
		watchdog.Reset(patience)
		n, err := w.Write(p)
		d.done += int64(n)
		d.progress.Add(n)
		return n, err
	}), resp.Body)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// accept checks that a response continues the file.
func (d *download) accept(resp *http.Response) error {
	switch {
	case d.done > 0:
		if !strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.done)) {
			return errors.New("the connection broke, and the server cannot resume")
		}
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("%s answered %s", resp.Request.URL.Host, resp.Status)
	case strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		return fmt.Errorf("%s sent a web page in place of the file: does this network need a sign-in?", resp.Request.URL.Host)
	default:
		d.version = resp.Header.Get("ETag")
		d.progress = cli.NewByteProgress("Downloading "+d.label, resp.ContentLength)
	}
	return nil
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
