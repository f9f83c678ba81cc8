package hub

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
)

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
	header := http.Header{}
	if inBrowser {
		header.Set("Accept", "application/vnd.xet-fileinfo+json") // asks for those headers with no redirect
	}
	resp, err := c.send(ctx, request{http.MethodHead, meta.address, header, func(redirect *http.Response) bool {
		meta.note(redirect)
		return meta.hash == "" || meta.size < 0
	}})
	if err != nil {
		return nil, err
	}
	resp.Body.Close()
	described := meta.isVersioned()
	meta.note(resp)
	switch code := resp.Header.Get("X-Error-Code"); {
	case described && code == "":
		// The hub has the file, whatever the server that it redirects to makes of a HEAD.
	case resp.StatusCode == http.StatusNotFound && (code == "" || code == "EntryNotFound"):
		meta.missing = true
	case resp.StatusCode == http.StatusMethodNotAllowed || resp.StatusCode == http.StatusNotImplemented:
		// The server has no HEAD, so GET will have to tell.
	case resp.StatusCode >= http.StatusBadRequest:
		return nil, c.statusError(resp, revision)
	}
	return meta, nil
}

// isVersioned reports whether the answer is more than any web server would give.
func (m *metadata) isVersioned() bool { return m.commit != "" || m.hash != "" }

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
	}
	if hash = strings.Trim(strings.TrimPrefix(hash, "W/"), `"`); isHash(hash) {
		m.hash = cmp.Or(m.hash, hash)
	}
	if resp.StatusCode == http.StatusOK && m.size < 0 {
		m.size = declaredLength(resp, m.hash != "")
	}
}

// declaredLength returns the length that a response gives for a file, or -1. It does
// not believe 0, with which many servers answer every HEAD.
func declaredLength(resp *http.Response, hashed bool) int64 {
	// In a browser it may be the length before decompression. A hash does without it.
	if resp.ContentLength <= 0 || inBrowser && (hashed || resp.Header.Get("Content-Encoding") != "") {
		return -1
	}
	return resp.ContentLength
}
