//go:build !js

package hub_test

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/models/hub"
)

func wantFile(t *testing.T, files fs.FS, name, contents string) {
	t.Helper()
	if got, err := fs.ReadFile(files, name); err != nil || string(got) != contents {
		t.Fatalf("%s: got %.40q, %v", name, got, err)
	}
}

func TestFilesAreFetchedWhenOpened(t *testing.T) {
	s := newServer(t)
	files := s.open(hub.Options{})
	if len(s.take("")) > 0 {
		t.Error("a request came before any file was opened")
	}
	file, err := files.Open(weights)
	check(t, err)
	defer file.Close()
	_, err = file.(io.Seeker).Seek(-5, io.SeekEnd)
	if end, readErr := io.ReadAll(file); errors.Join(err, readErr) != nil || !strings.HasSuffix(weightsText, string(end)) || len(end) != 5 {
		t.Errorf("the end of the file is %q: %v, %v", end, err, readErr)
	}
	_, err = files.Open("absent.json")
	if _, isPathError := errors.AsType[*fs.PathError](err); !isPathError || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	wantFile(t, files, config, configText)

	s.take("")
	files = s.open(hub.Options{})
	wantFile(t, files, config, configText)
	wantFile(t, files, weights, weightsText)
	if _, err := files.Open("absent.json"); !errors.Is(err, fs.ErrNotExist) || len(s.take("")) != 1 {
		t.Errorf("got %v, or a cached model took more than one request", err)
	}
}

func TestAllFilesComeFromOneCommit(t *testing.T) {
	s := newServer(t)
	s.add("removed", "old")
	files := s.open(hub.Options{})
	wantFile(t, files, config, configText)
	s.change(func() {
		s.commits[nextCommit] = map[string]string{config: configText, weights: "new", "added": "new"}
		s.refs["main"], s.refs["refs/pr/1"] = nextCommit, firstCommit
	})
	wantFile(t, files, weights, weightsText)
	wantFile(t, files, "removed", "old")
	if _, err := files.Open("added"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}

	s.want(weights, "new", hub.Options{})
	s.take("")
	if _, err := os.Readlink(s.want(config, configText, hub.Options{})); err != nil {
		s.take("") // commits share a file only through links
	}
	s.want(weights, weightsText, hub.Options{Revision: "refs/pr/1"})
	s.wantNoDownload()
	s.want(weights, "new", hub.Options{Offline: true})
	s.want(weights, weightsText, hub.Options{Offline: true, Revision: "refs/pr/1"})
	s.want(weights, weightsText, hub.Options{Offline: true, Revision: firstCommit})
}

func TestFolderDownloadsNothing(t *testing.T) {
	s := newServer(t)
	t.Chdir(t.TempDir())
	write(t, filepath.Join(repo, config), "local")
	files := s.open(hub.Options{})
	wantFile(t, files, config, "local")
	check(t, fstest.TestFS(files, config))
	if _, err := files.Open(weights); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), filepath.Join(repo, weights)) {
		t.Errorf("got %v", err)
	}
	for model, want := range map[string]string{
		repo + "/" + config: "is a file", "./absent": "nor a folder", "": "nor a folder",
		filepath.Join(t.TempDir(), "absent"): "the folder",
	} {
		if _, err := hub.FS(t.Context(), model, hub.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", model, err)
		}
	}
	if len(s.take("")) > 0 {
		t.Error("the server was asked")
	}
}

func TestBadArgumentsAskNothing(t *testing.T) {
	s := newServer(t)
	for _, name := range []string{"", "a/b/c", "../a", "a--b/c", "a/", "/a", "a b", "a/b?c", "https://example.com/a", strings.Repeat("a", 97)} {
		if _, err := hub.Download(t.Context(), name, config, hub.Options{}); err == nil || !strings.Contains(err.Error(), "owner/model") {
			t.Errorf("the model %q: got %v", name, err)
		}
	}
	for _, name := range []string{"", ".", "..", "../a", "a/../b", "/a", "a//b", `..\a`, "a\x00"} {
		if err := s.failure(name, "not the name of a file", hub.Options{}); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("the file %q: got %v", name, err)
		}
	}
	s.wantError(config, "not a branch", hub.Options{Revision: "../../a"})
	s.wantError(config, "HF_ENDPOINT", hub.Options{Endpoint: strings.TrimPrefix(s.hub.URL, "http://")})
	s.wantError(config, "HF_TOKEN", hub.Options{Token: "a\nb"})
	if len(s.take("")) > 0 {
		t.Error("the server was asked")
	}
}

func TestServerNamesNoPathInTheCache(t *testing.T) {
	s := newServer(t)
	s.fail(http.MethodHead, refuse(200, "X-Repo-Commit", "../../commit", "ETag", `"../../tag"`))
	if path := s.want(config, configText, hub.Options{}); !strings.HasPrefix(path, s.cache) {
		t.Errorf("the file is %s", path)
	}
	if entries, _ := os.ReadDir(filepath.Dir(s.cache)); len(entries) != 3 { // the model, the locks and the tag
		t.Errorf("the cache holds %v", entries)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		fault fault
		words string
		class error
	}{
		{refuse(401, "X-Error-Code", "GatedRepo"), "the model is gated", hub.ErrDenied},
		{refuse(403, "X-Error-Code", "GatedRepo"), "set HF_TOKEN", hub.ErrDenied},
		{refuse(403, "X-Error-Message", "Access is disabled."), "Access is disabled.", hub.ErrDenied},
		{refuse(401, "X-Error-Message", "Invalid credentials in Authorization header"), "refused the token", hub.ErrDenied},
		{refuse(401, "X-Error-Message", `User Access Token "ci" is expired`), "refused the token", hub.ErrDenied},
		{refuse(401), "the model was not found", hub.ErrNotFound},
		{refuse(404, "X-Error-Code", "RepoNotFound"), "if it is private", hub.ErrNotFound},
		{refuse(404, "X-Error-Code", "RevisionNotFound"), `revision "main" was not found`, hub.ErrNotFound},
	} {
		s := newServer(t)
		s.fail(http.MethodHead, c.fault) // once, so that a second try would succeed
		if err := s.failure(config, c.words, hub.Options{}); !errors.Is(err, c.class) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v matches the wrong errors", err)
		}
	}
	s := newServer(t)
	s.fail(http.MethodHead, always(drop)...)
	if err := s.failure(config, "the connection failed", hub.Options{}); !errors.Is(err, hub.ErrOffline) {
		t.Errorf("got %v", err)
	}
}

func TestStaleTokenDoesNotBarAPublicModel(t *testing.T) {
	s := newServer(t)
	t.Setenv("HF_TOKEN", "hf_stale")
	refuseToken := always(func(w http.ResponseWriter, r *http.Request, _ string, serve func()) {
		if r.Header.Get("Authorization") == "" {
			serve()
		} else {
			refuse(401, "X-Error-Message", "Invalid credentials in Authorization header")(w, r, "", nil)
		}
	})
	s.fail(http.MethodHead, refuseToken...)
	s.fail(http.MethodGet, refuseToken...)
	s.want(config, configText, hub.Options{})
	if _, err := hub.Download(t.Context(), "owner/private", config, hub.Options{}); !errors.Is(err, hub.ErrDenied) {
		t.Errorf("a private model gave %v", err)
	}
}

// Otherwise a passing 404 would enter .no_exist, which both languages believe for ever.
func TestOnlyTheHubSaysThatAFileIsMissing(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusForbidden} {
		s := newServer(t)
		redirect := refuse(http.StatusTemporaryRedirect, "Location", s.cdn.URL+"/elsewhere",
			"X-Repo-Commit", firstCommit, "X-Linked-Etag", hashOf(config, configText))
		s.fail(http.MethodHead, slices.Repeat([]fault{redirect, refuse(status)}, hub.MaxTries)...)
		s.want(config, configText, hub.Options{})
	}
}

func TestTokenGoesToTheEndpointAlone(t *testing.T) {
	for name, set := range map[string]func(t *testing.T, opts *hub.Options){
		"option":   func(t *testing.T, opts *hub.Options) { t.Setenv("HF_TOKEN", "other"); opts.Token = "hf_test" },
		"variable": func(t *testing.T, _ *hub.Options) { t.Setenv("HF_TOKEN", "hf_test") },
		"login": func(t *testing.T, _ *hub.Options) {
			write(t, filepath.Join(os.Getenv("XDG_CACHE_HOME"), "huggingface", "token"), "hf_test\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, opts := newServer(t), hub.Options{}
			set(t, &opts)
			moved := refuse(http.StatusTemporaryRedirect, "Location", "/"+repo+"/resolve/"+firstCommit+"/"+weights)
			s.fail(http.MethodHead, moved)
			s.fail(http.MethodGet, sendHalf, refuse(http.StatusForbidden)) // as for a signature that has expired
			s.want(weights, weightsText, opts)
			for _, r := range s.take("") {
				if got := r.Header.Get("Authorization"); s.isHub(r) && got != "Bearer hf_test" || !s.isHub(r) && got != "" {
					t.Errorf("%s %s%s had the authorization %q", r.Method, r.Host, r.URL, got)
				}
			}
		})
	}
}

// A handlerTransport answers every request itself, so nothing leaves the process.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, r)
	return w.Result(), nil
}

func TestTokenFollowsNoRedirectToALikeHost(t *testing.T) {
	for _, other := range []string{"https://cdn.hub.test", "http://hub.test", "https://hub.test:8443", "https://other.test"} {
		s, reached := newServer(t), false
		s.want(config, configText, hub.Options{Endpoint: "https://hub.test/", Token: "hf_test", Transport: handlerTransport(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/file" {
				http.Redirect(w, r, other+"/file", http.StatusFound)
				return
			}
			if reached = true; r.Header.Get("Authorization") != "" {
				t.Errorf("%s got the token", other)
			}
			_, _ = io.WriteString(w, configText)
		})})
		if !reached {
			t.Errorf("%s was not asked", other)
		}
	}
}
