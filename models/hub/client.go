package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const maxRedirects = 10

var errRedirects = errors.New("the server redirects without end")

// A client makes single requests for the files of one repository.
type client struct {
	endpoint   *url.URL
	repo       string
	token      string
	transport  http.RoundTripper
	stallLimit time.Duration
}

func newClient(repo string, opts Options) (*client, error) {
	endpoint, err := url.Parse(opts.Endpoint)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" {
		return nil, errors.New("hub: the endpoint (HF_ENDPOINT) must be an address that starts with https:// or http://")
	}
	if strings.ContainsFunc(opts.Token, unicode.IsControl) {
		return nil, errors.New("hub: the token (HF_TOKEN) holds a line break or another control character")
	}
	return &client{endpoint, repo, opts.Token, opts.Transport, stallLimit()}, nil
}

func (c *client) address(revision, file string) string {
	return c.endpoint.String() + "/" + c.repo + "/resolve/" + url.PathEscape(revision) + "/" + escapePath(file)
}

// isEndpoint reports whether u may see the token. net/http is less strict: it
// passes a token on to subdomains, to other ports, and from https to http.
func (c *client) isEndpoint(u *url.URL) bool {
	return u.Scheme == c.endpoint.Scheme && strings.EqualFold(u.Host, c.endpoint.Host)
}

// send makes a request, and follows each redirect that follow approves of. The
// request and the reading of its body fail if the server stalls.
func (c *client) send(ctx context.Context, method, address string, header http.Header, follow func(*http.Response) bool) (*http.Response, error) {
	watch := newWatchdog(ctx, c.stallLimit)
	req, err := http.NewRequestWithContext(watch.ctx, method, address, nil)
	if err != nil {
		watch.stop()
		return nil, err
	}
	req.Header = header
	if runtime.GOOS != "js" { // a browser sets these itself
		req.Header.Set("Accept-Encoding", "identity") // sizes and ranges count the bytes as sent
		req.Header.Set("User-Agent", "weft")
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	redirect := func(next *http.Request, via []*http.Request) error {
		if !c.isEndpoint(next.URL) {
			next.Header.Del("Authorization")
		}
		switch {
		case !follow(next.Response):
			return http.ErrUseLastResponse
		case len(via) > maxRedirects:
			return errRedirects
		}
		return nil
	}
	resp, err := (&http.Client{Transport: c.transport, CheckRedirect: redirect}).Do(req)
	if err != nil {
		defer watch.stop()
		return nil, watch.explain(err)
	}
	resp.Body = watchedBody{resp.Body, watch}
	return resp, nil
}

// metadata is what the hub knows of a file. A plain web server that mirrors the
// hub knows no commit and no hash.
type metadata struct {
	address string
	missing bool   // the server has no such file
	commit  string // what the revision names, or ""
	hash    string // Git's or Git LFS's, or ""
	etag    string // as the server sent it
	size    int64  // or -1
}

// stat asks about a file. The hub describes a large file in its redirect to a
// content delivery network, whose own headers say less.
func (c *client) stat(ctx context.Context, revision, file string) (*metadata, error) {
	meta := &metadata{address: c.address(revision, file), size: -1}
	resp, err := c.send(ctx, http.MethodHead, meta.address, http.Header{}, func(redirect *http.Response) bool {
		meta.note(redirect)
		return meta.hash == "" || meta.size < 0
	})
	if err != nil {
		return nil, err
	}
	resp.Body.Close()
	meta.note(resp)
	switch code := resp.Header.Get("X-Error-Code"); {
	case resp.StatusCode == http.StatusNotFound && (code == "" || code == "EntryNotFound"):
		meta.missing = true
	case resp.StatusCode == http.StatusMethodNotAllowed || resp.StatusCode == http.StatusNotImplemented:
		// The server has no HEAD, so GET will have to tell.
	case resp.StatusCode >= http.StatusBadRequest:
		return nil, c.statusError(resp, revision)
	}
	return meta, nil
}

// note adds what one response in a chain of redirects says of the file.
func (m *metadata) note(resp *http.Response) {
	header := resp.Header
	commit := header.Get("X-Repo-Commit")
	if isWord(commit) {
		m.commit = cmp.Or(m.commit, commit)
	}
	if size, err := strconv.ParseInt(header.Get("X-Linked-Size"), 10, 64); err == nil && m.size < 0 {
		m.size = size
	}
	hash := header.Get("X-Linked-Etag")
	if resp.StatusCode == http.StatusOK {
		m.etag = header.Get("ETag")
		if commit != "" { // another server's tag may look like a hash, and be none
			hash = cmp.Or(hash, m.etag)
		}
		if m.size < 0 && resp.ContentLength > 0 { // many servers answer every HEAD with 0
			m.size = resp.ContentLength
		}
	}
	if hash = strings.Trim(strings.TrimPrefix(hash, "W/"), `"`); isHash(hash) {
		m.hash = cmp.Or(m.hash, hash)
	}
}

// statusError explains a response that is not the file.
func (c *client) statusError(resp *http.Response, revision string) error {
	status, code, message := resp.StatusCode, resp.Header.Get("X-Error-Code"), resp.Header.Get("X-Error-Message")
	from := c.endpoint
	if resp.Request != nil { // a caller's transport may leave it out
		from = resp.Request.URL
	}
	answer := fmt.Errorf("%s answered %d %s", from.Host, status, http.StatusText(status))
	if message != "" {
		answer = fmt.Errorf("%w: %q", answer, message)
	}
	advice := "set HF_TOKEN to the token of an account that has access"
	switch {
	case code == "GatedRepo":
		return errorf(ErrDenied, "the model is gated: ask for access at %s://%s/%s, and %s", c.endpoint.Scheme, c.endpoint.Host, c.repo, advice)
	case code == "RevisionNotFound":
		return errorf(ErrNotFound, "the model's revision %q was not found", revision)
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return &transientError{error: answer, wait: requestedWait(resp)}
	case status == http.StatusUnauthorized && strings.HasPrefix(message, "Invalid credentials"):
		return errorf(ErrDenied, "the hub refused the token: %s", advice)
	case code == "RepoNotFound" || status == http.StatusUnauthorized && c.isEndpoint(from):
		return errorf(ErrNotFound, "the model was not found: check its name or, if it is private, %s", advice)
	case status == http.StatusForbidden && !c.isEndpoint(from):
		return &transientError{error: answer} // the signed address has expired, and the next try gets a new one
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return errorf(ErrDenied, "%w: if the model is gated or private, %s", answer, advice)
	}
	return answer
}

// A watchdog cancels a request whose server sends nothing for too long.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

func newWatchdog(ctx context.Context, limit time.Duration) *watchdog {
	w := &watchdog{limit: limit}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(limit, func() { w.cancel(fmt.Errorf("the server sent nothing for %v", limit)) })
	return w
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// explain turns the failure of a connection into an error for the retry loop. It
// leaves out the address, which may hold a signature.
func (w *watchdog) explain(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return connectionError(cmp.Or(context.Cause(w.ctx), err))
}

// A watchedBody counts only the time that is spent waiting for the server.
type watchedBody struct {
	body  io.ReadCloser
	watch *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.limit)
	n, err := b.body.Read(p)
	b.watch.timer.Stop()
	if err != nil && err != io.EOF {
		err = b.watch.explain(err)
	}
	return n, err
}

func (b watchedBody) Close() error {
	defer b.watch.stop()
	return b.body.Close()
}
