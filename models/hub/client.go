package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"time"
	"unicode"
)

const maxRedirects = 10

// inBrowser is true where fetch makes the requests, and hides redirects and compression.
const inBrowser = runtime.GOOS == "js"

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

// A request is what is asked of the hub.
type request struct {
	method, address string
	header          http.Header
	follow          func(redirect *http.Response) bool // nil follows every redirect
}

// send makes a request. The hub refuses a token that has expired even for a public
// model, which needs none, so a request that it refuses is made again without.
func (c *client) send(ctx context.Context, r request) (*http.Response, error) {
	resp, err := c.sendWith(ctx, r, c.token)
	if err != nil || c.token == "" || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	resp.Body.Close() // the headers say all that there is to say
	anonymous, err := c.sendWith(ctx, r, "")
	if err != nil || !hidesModel(anonymous) {
		return anonymous, err
	}
	anonymous.Body.Close()
	resp.Body = http.NoBody
	return resp, nil
}

// hidesModel reports whether a response may be a server's way to turn a stranger away.
func hidesModel(resp *http.Response) bool {
	if resp.StatusCode == http.StatusNotFound {
		return resp.Header.Get("X-Error-Code") != "EntryNotFound"
	}
	return resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden
}

// sendWith makes a request with a token, or with none. The request and the reading
// of its body fail if the server stalls.
func (c *client) sendWith(ctx context.Context, r request, token string) (*http.Response, error) {
	watch := newWatchdog(ctx, c.stallLimit)
	req, err := http.NewRequestWithContext(watch.ctx, r.method, r.address, nil)
	if err != nil {
		watch.stop()
		return nil, err
	}
	maps.Copy(req.Header, r.header)
	if !inBrowser { // a browser sets these itself
		req.Header.Set("Accept-Encoding", "identity") // sizes and ranges count the bytes as sent
		req.Header.Set("User-Agent", "weft")
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	redirect := func(next *http.Request, via []*http.Request) error {
		if !c.isEndpoint(next.URL) {
			next.Header.Del("Authorization")
		}
		switch {
		case r.follow != nil && !r.follow(next.Response):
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
	case status == http.StatusUnauthorized && (strings.HasPrefix(message, "Invalid credentials") || strings.Contains(message, "expired")):
		return errorf(ErrDenied, "the hub refused the token, and has no public model of that name: check the name, or %s", advice)
	case code == "RepoNotFound" || status == http.StatusUnauthorized && c.isEndpoint(from):
		return errorf(ErrNotFound, "the model was not found: check its name or, if it is private, %s", advice)
	case status == http.StatusForbidden && !c.isEndpoint(from):
		return &transientError{error: answer} // the signed address has expired, and the next try gets a new one
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return errorf(ErrDenied, "%w: check the model's name or, if it is gated or private, %s", answer, advice)
	}
	return answer
}
