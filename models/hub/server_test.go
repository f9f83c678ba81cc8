//go:build !js

package hub_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weftgpu/weft/models/hub"
)

const (
	repo        = "owner/model"
	repoFolder  = "models--owner--model"
	config      = "config.json"
	configText  = `{"model_type": "bert", "hidden_size": 384, "num_hidden_layers": 6}` + "\n"
	weights     = "model.bin" // a large file, which the hub keeps on a content delivery network
	firstCommit = "1111111111111111111111111111111111111111"
	nextCommit  = "2222222222222222222222222222222222222222"
)

var weightsText = randomText(100_000)

func randomText(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

// A fault answers a request in place of the server, which would have called serve.
type fault func(w http.ResponseWriter, r *http.Request, contents string, serve func())

// A server behaves as the hub does, with a content delivery network on another port.
type server struct {
	t        *testing.T
	hub, cdn *httptest.Server
	cache    string // the repository's folder in Python's cache
	legacy   string // and in weft/models

	mu       sync.Mutex
	plain    bool // it is an ordinary web server, with no commits, hashes or redirects
	refs     map[string]string
	commits  map[string]map[string]string
	faults   map[string][]fault // by method, for the next requests
	requests []*http.Request
}

// isolate leaves the test with empty caches, and none of the user's settings.
func isolate(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "HF_") || strings.HasPrefix(name, "HUGGING") || name == "TRANSFORMERS_OFFLINE" {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "LocalAppData"} {
		t.Setenv(name, home)
	}
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, ".cache"))
}

// newServer starts a server, and points the environment at it.
func newServer(t *testing.T) *server {
	isolate(t)
	s := &server{
		t: t, faults: map[string][]fault{},
		refs:    map[string]string{"main": firstCommit},
		commits: map[string]map[string]string{firstCommit: {config: configText, weights: weightsText}},
	}
	s.hub, s.cdn = httptest.NewServer(s), httptest.NewServer(s)
	t.Cleanup(s.hub.Close)
	t.Cleanup(s.cdn.Close)
	t.Setenv("HF_ENDPOINT", s.hub.URL)
	user, err := os.UserCacheDir()
	check(t, err)
	s.cache = filepath.Join(os.Getenv("XDG_CACHE_HOME"), "huggingface", "hub", repoFolder)
	s.legacy = filepath.Join(user, "weft", "models", repo)
	return s
}

func hashOf(name, contents string) string {
	if path.Ext(name) == ".bin" {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(contents)))
	}
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(contents), contents)))
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rest, known := strings.CutPrefix(r.URL.EscapedPath(), "/"+repo+"/resolve/")
	revision, _, _ := strings.Cut(rest, "/")
	revision = strings.ReplaceAll(revision, "%2F", "/")
	name := strings.TrimPrefix(r.URL.Path, "/"+repo+"/resolve/"+revision+"/")

	s.mu.Lock()
	s.requests = append(s.requests, r)
	commit, plain := s.refs[revision], s.plain
	if commit == "" {
		commit = revision
	}
	files := s.commits[commit]
	contents, found := files[name]
	onCDN := !s.isHub(r)
	redirects := found && !plain && !onCDN && path.Ext(name) == ".bin"
	var next fault
	if queue := s.faults[r.Method]; len(queue) > 0 && (!redirects || r.Method != http.MethodGet) {
		next, s.faults[r.Method] = queue[0], queue[1:]
	}
	s.mu.Unlock()

	serve := func() {
		header := w.Header()
		if !plain && !onCDN && files != nil {
			header.Set("X-Repo-Commit", commit)
		}
		switch {
		case plain && !found:
			http.NotFound(w, r)
		case !known:
			refuse(http.StatusUnauthorized, "X-Error-Message", "Invalid username or password.")(w, r, "", nil)
		case files == nil:
			refuse(http.StatusNotFound, "X-Error-Code", "RevisionNotFound")(w, r, "", nil)
		case !found:
			refuse(http.StatusNotFound, "X-Error-Code", "EntryNotFound")(w, r, "", nil)
		case redirects:
			header.Set("X-Linked-Etag", `"`+hashOf(name, contents)+`"`)
			header.Set("X-Linked-Size", fmt.Sprint(len(contents)))
			http.Redirect(w, r, s.cdn.URL+"/"+repo+"/resolve/"+commit+"/"+name+"?signature=secret", http.StatusFound)
		default:
			if header.Set("ETag", `"`+hashOf(name, contents)+`"`); plain || onCDN {
				header.Set("ETag", `"`+hashOf(name, contents+"tag")+`"`) // it only looks like the hash
			}
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(contents))
		}
	}
	if next == nil {
		serve()
	} else {
		next(w, r, contents, serve)
	}
}

func (s *server) isHub(r *http.Request) bool { return "http://"+r.Host == s.hub.URL }

// change runs f while no request is looking at the server.
func (s *server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *server) makePlain() { s.change(func() { s.plain = true }) }

func (s *server) add(name, contents string) {
	s.change(func() { s.commits[firstCommit][name] = contents })
}

// fail sets the answers to the next requests with a method. The hub still redirects
// a GET of a large file, so that is where the fault strikes.
func (s *server) fail(method string, faults ...fault) {
	s.change(func() { s.faults[method] = faults })
}

func always(f fault) []fault { return slices.Repeat([]fault{f}, 1000) }

// take returns the requests with a method, or all for "", and forgets every request so far.
func (s *server) take(method string) (requests []*http.Request) {
	s.change(func() { requests, s.requests = s.requests, nil })
	return slices.DeleteFunc(requests, func(r *http.Request) bool { return method != "" && r.Method != method })
}

// want downloads a file, checks its contents, and returns its path.
func (s *server) want(name, contents string, opts hub.Options) string {
	s.t.Helper()
	path, err := hub.Download(s.t.Context(), repo, name, opts)
	check(s.t, err)
	if got := read(s.t, path); got != contents {
		s.t.Fatalf("%s has %d bytes, %.40q, in place of %d", path, len(got), got, len(contents))
	}
	return path
}

// wantError downloads a file, and checks that the error has some words in it.
func (s *server) wantError(name, words string, opts hub.Options) {
	s.t.Helper()
	_ = s.failure(name, words, opts)
}

// failure is wantError for a test that has more to ask of the error.
func (s *server) failure(name, words string, opts hub.Options) error {
	s.t.Helper()
	path, err := hub.Download(s.t.Context(), repo, name, opts)
	if err == nil || !strings.Contains(err.Error(), words) || path != "" {
		s.t.Fatalf("got %q and %v, want an error with %q", path, err, words)
	}
	return err
}

func (s *server) wantNoDownload() {
	s.t.Helper()
	if gets := s.take(http.MethodGet); len(gets) > 0 {
		s.t.Errorf("%s was downloaded", gets[0].URL)
	}
}

func (s *server) open(opts hub.Options) fs.FS {
	s.t.Helper()
	files, err := hub.FS(s.t.Context(), repo, opts)
	check(s.t, err)
	return files
}

// refuse answers with a status, and with headers given as names and values.
func refuse(status int, header ...string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ string, _ func()) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(data)
}

func write(t *testing.T, path, contents string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(contents), 0o644))
}

func skipWithoutSymlinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("symbolic links need a privilege on Windows")
	}
}
