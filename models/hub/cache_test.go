//go:build !js

package hub_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/models/hub"
)

func TestWritesPythonsLayout(t *testing.T) {
	skipWithoutSymlinks(t)
	s := newServer(t)
	s.add("pooling/config.json", configText)
	for name, contents := range map[string]string{"pooling/config.json": configText, weights: weightsText} {
		path, hash := s.want(name, contents, hub.Options{}), hashOf(name, contents)
		target, _ := os.Readlink(path)
		if path != filepath.Join(s.cache, "snapshots", firstCommit, name) || target != strings.Repeat("../", 2+strings.Count(name, "/"))+"blobs/"+hash {
			t.Errorf("%s links to %q", path, target)
		}
		read(t, s.cache, "..", ".locks", repoFolder, hash+".lock")
	}
	s.wantError("absent/file", "no such file", hub.Options{})
	read(t, s.cache, ".no_exist", firstCommit, "absent", "file")
	if ref := read(t, s.cache, "refs", "main"); ref != firstCommit {
		t.Errorf("main is %q", ref)
	}
}

// fillAsPython caches a file as Python does, with links or without.
func (s *server) fillAsPython(name, contents string, link bool) string {
	path := filepath.Join(s.cache, "snapshots", firstCommit, name)
	write(s.t, filepath.Join(s.cache, "refs", "main"), firstCommit)
	write(s.t, path, contents)
	if link {
		skipWithoutSymlinks(s.t)
		blob := filepath.Join("blobs", hashOf(name, contents))
		write(s.t, filepath.Join(s.cache, blob), contents)
		check(s.t, errors.Join(os.Remove(path), os.Symlink(filepath.Join("..", "..", blob), path)))
	}
	return path
}

func TestReadsPythonsLayout(t *testing.T) {
	for _, link := range []bool{false, true} {
		s := newServer(t)
		s.fillAsPython(weights, weightsText, link)
		s.want(weights, weightsText, hub.Options{Offline: true})
		s.want(weights, weightsText, hub.Options{})
		s.wantNoDownload()

		write(t, filepath.Join(s.cache, ".no_exist", firstCommit, "absent"), "")
		s.wantError("absent", "no such file", hub.Options{Revision: firstCommit})
		write(t, filepath.Join(s.cache, "trees", firstCommit+".json"), `{"format_version": 1, "files": {"config.json": {"size": 67}}}`)
		s.wantError("unlisted", "no such file", hub.Options{Revision: firstCommit})
		if err := s.failure(config, "not cached", hub.Options{Offline: true}); errors.Is(err, fs.ErrNotExist) {
			t.Error("a listed file looks absent")
		}
		s.want(weights, weightsText, hub.Options{Revision: firstCommit})
		if n := len(s.take("")); n > 0 {
			t.Errorf("a commit took %d requests", n)
		}
	}
}

func TestBadCachedFileIsReplaced(t *testing.T) {
	for name, fill := range map[string]func(s *server) string{
		"its own": func(s *server) string { return s.want(weights, weightsText, hub.Options{}) },
		"its own with no links": func(s *server) string {
			s.t.Setenv("HF_HUB_DISABLE_SYMLINKS", "1")
			return s.want(weights, weightsText, hub.Options{})
		},
		"Python's":               func(s *server) string { return s.fillAsPython(weights, weightsText, true) },
		"Python's with no links": func(s *server) string { return s.fillAsPython(weights, weightsText, false) },
	} {
		t.Run(name, func(t *testing.T) {
			for _, damage := range []func(string) string{firstHalf, flipLastByte, fixed(""), webPage} {
				s := newServer(t)
				path := fill(s)
				write(t, path, damage(weightsText))
				if name != "Python's with no links" { // which leaves no hash behind
					if err := s.failure(weights, "damaged", hub.Options{Offline: true}); errors.Is(err, fs.ErrNotExist) {
						t.Error("a damaged file looks absent")
					}
				}
				s.want(weights, weightsText, hub.Options{})
				check(t, os.RemoveAll(filepath.Join(s.cache, "blobs"))) // which leaves any link dangling
				s.want(weights, weightsText, hub.Options{})
			}
		})
	}
}

func TestBadPartIsDownloadedAgain(t *testing.T) {
	for _, part := range []string{"junk", flipLastByte(weightsText), weightsText + "more"} {
		s := newServer(t)
		write(t, filepath.Join(s.cache, "blobs", hashOf(weights, weightsText)+".incomplete"), part)
		s.want(weights, weightsText, hub.Options{})
	}
}

func TestLargeFileIsHashedAgainOnceItChanges(t *testing.T) {
	s, large := newServer(t), randomText(17<<20)
	s.add(weights, large)
	path := s.want(weights, large, hub.Options{})
	info, err := os.Stat(path)
	check(t, err)
	write(t, path, flipLastByte(large))
	check(t, os.Chtimes(path, time.Time{}, info.ModTime()))
	s.want(weights, flipLastByte(large), hub.Options{}) // so it was not read
	check(t, os.Chtimes(path, time.Time{}, info.ModTime().Add(time.Minute)))
	s.want(weights, large, hub.Options{})
}

func TestWithoutSymlinksFileIsKeptOnce(t *testing.T) {
	s := newServer(t)
	t.Setenv("HF_HUB_DISABLE_SYMLINKS", "1")
	info, err := os.Lstat(s.want(weights, weightsText, hub.Options{}))
	check(t, err)
	if blobs, _ := os.ReadDir(filepath.Join(s.cache, "blobs")); !info.Mode().IsRegular() || len(blobs) > 0 {
		t.Errorf("the file has the mode %v, and the blobs are %v", info.Mode(), blobs)
	}
	// A blob that was there may have links to it.
	blob := filepath.Join(s.cache, "blobs", hashOf(config, configText))
	write(t, blob, configText)
	s.take("")
	s.want(config, configText, hub.Options{})
	s.wantNoDownload()
	read(t, blob)
}

func TestCacheAnswersWhenTheHubDoesNot(t *testing.T) {
	for name, f := range map[string]fault{"503": refuse(503), "401": refuse(401), "a drop": drop, "a stall": stall, "a sign-in page": body(true, webPage)} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.want(config, configText, hub.Options{})
			s.wantError("absent", "no such file", hub.Options{})
			t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.05")
			s.fail(http.MethodHead, always(f)...)
			s.fail(http.MethodGet, always(f)...)
			s.want(config, configText, hub.Options{})
			s.wantError("absent", "no such file", hub.Options{})
			if err := s.failure(weights, "", hub.Options{}); errors.Is(err, fs.ErrNotExist) {
				t.Errorf("a fault made the file look absent: %v", err)
			}
		})
	}
}

func TestOfflineAsksNothing(t *testing.T) {
	s := newServer(t)
	s.want(config, configText, hub.Options{})
	s.wantError("absent", "no such file", hub.Options{})
	s.take("")
	for _, value := range []string{"1", "true", "YES", "on"} {
		t.Setenv("HF_HUB_OFFLINE", value)
		s.want(config, configText, hub.Options{})
		if err := s.failure("absent", "no such file", hub.Options{}); !errors.Is(err, fs.ErrNotExist) || errors.Is(err, hub.ErrOffline) {
			t.Errorf("got %v", err)
		}
		if err := s.failure(weights, "HF_HUB_OFFLINE", hub.Options{}); !errors.Is(err, fs.ErrNotExist) || !errors.Is(err, hub.ErrOffline) {
			t.Errorf("got %v", err)
		}
	}
	if n := len(s.take("")); n > 0 {
		t.Errorf("there were %d requests", n)
	}
	t.Setenv("HF_HUB_OFFLINE", "0")
	s.want(weights, weightsText, hub.Options{})
}

func TestFindsTheCacheOfEarlierReleases(t *testing.T) {
	s := newServer(t)
	write(t, filepath.Join(s.legacy, weights), weightsText)
	s.want(weights, weightsText, hub.Options{Offline: true})
	s.wantError(weights, "not cached", hub.Options{Offline: true, Revision: "v2"})
	for _, f := range []fault{drop, refuse(404), refuse(500), body(true, webPage)} {
		s.fail(http.MethodHead, always(f)...)
		s.fail(http.MethodGet, always(f)...)
		s.want(weights, weightsText, hub.Options{})
	}
	s.fail(http.MethodHead)
	s.take("")
	if path := s.want(weights, weightsText, hub.Options{}); !strings.HasPrefix(path, s.cache) {
		t.Errorf("Python cannot find %s", path)
	}
	s.wantNoDownload()
	read(t, s.legacy, weights) // an earlier release may still want it
}

func TestBadFileOfEarlierReleasesIsPassedOver(t *testing.T) {
	for _, plain := range []bool{false, true} {
		for _, damage := range []func(string) string{firstHalf, fixed(""), webPage, jsonMessage} {
			s := newServer(t)
			s.change(func() { s.plain = plain })
			write(t, filepath.Join(s.legacy, config), damage(configText))
			s.wantError(config, "damaged", hub.Options{Offline: true})
			s.want(config, configText, hub.Options{})

			write(t, filepath.Join(s.legacy, weights), firstHalf(weightsText)) // only the server can tell
			s.want(weights, weightsText, hub.Options{})
			s.want(weights, weightsText, hub.Options{Offline: true})
		}
	}
}

func TestCacheThatCannotBeWritten(t *testing.T) {
	s := newServer(t)
	write(t, s.cache, "a file is in the way")
	s.wantError(config, "the cache cannot be written", hub.Options{})
	write(t, filepath.Join(s.legacy, config), configText)
	s.want(config, configText, hub.Options{})
}

func TestWorksWithoutLocks(t *testing.T) {
	s := newServer(t)
	write(t, filepath.Join(s.cache, "..", ".locks"), "a file is in the way")
	s.want(weights, weightsText, hub.Options{})
}

func TestCacheFolderFollowsTheEnvironment(t *testing.T) {
	s := newServer(t)
	home := os.Getenv("HOME")
	// Each setting overrides those before it.
	for _, c := range []struct{ variable, value, want string }{
		{"XDG_CACHE_HOME", "", ".cache/huggingface/hub"},
		{"XDG_CACHE_HOME", filepath.Join(home, "xdg"), "xdg/huggingface/hub"},
		{"HF_HOME", "~/hf", "hf/hub"},
		{"HUGGINGFACE_HUB_CACHE", "$HOME/old", "old"},
		{"HF_HUB_CACHE", filepath.Join(home, "new"), "new"},
	} {
		t.Setenv(c.variable, c.value)
		if path := s.want(config, configText, hub.Options{}); !strings.HasPrefix(path, filepath.Join(home, c.want, repoFolder)) {
			t.Errorf("with %s=%s the file is %s", c.variable, c.value, path)
		}
	}
	s.want(config, configText, hub.Options{CacheDir: filepath.Join(home, "own")})
	read(t, home, "own", repoFolder, "refs", "main")
}
