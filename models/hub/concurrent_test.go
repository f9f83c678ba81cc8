//go:build !js

package hub_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/weftgpu/weft/models/hub"
)

// childVariable makes the test binary a process that downloads the weights.
const childVariable = "WEFT_TEST_HUB_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	path, err := hub.Download(context.Background(), repo, weights, hub.Options{Progress: func(p hub.Progress) { fmt.Println(p.Done) }})
	if contents, _ := os.ReadFile(path); string(contents) != weightsText {
		fmt.Fprintln(os.Stderr, "the child has the wrong file:", err)
		os.Exit(1)
	}
}

type child struct {
	*exec.Cmd
	progress io.Reader
}

// startChild returns once a new process reports that half of the file is there.
func startChild(t *testing.T) child {
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), childVariable+"=1"), os.Stderr
	progress, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	for lines := bufio.NewScanner(progress); lines.Text() != fmt.Sprint(len(weightsText)/2); {
		if !lines.Scan() {
			t.Fatal("the child ended early")
		}
	}
	return child{cmd, progress}
}

func (c child) wait() error {
	_, err := io.Copy(io.Discard, c.progress)
	return errors.Join(err, c.Wait())
}

func TestTwoProcessesShareOneDownload(t *testing.T) {
	for _, noLinks := range []string{"0", "1"} {
		s, release := newServer(t), make(chan struct{})
		t.Setenv("HF_HUB_DISABLE_SYMLINKS", noLinks)
		s.fail(http.MethodGet, func(w http.ResponseWriter, r *http.Request, contents string, _ func()) {
			sendHalf(w, r, contents, nil)
			select {
			case <-release:
				_, _ = io.WriteString(w, contents[len(contents)/2:])
			case <-r.Context().Done():
			}
		})
		first, second := startChild(t), startChild(t)
		s.take("")
		close(release)
		check(t, errors.Join(first.wait(), second.wait()))
		s.wantNoDownload()
	}
}

func TestSecondProcessTakesOverFromOneThatDies(t *testing.T) {
	s := newServer(t)
	s.fail(http.MethodGet, stallAfterHalf)
	first, second := startChild(t), startChild(t)
	check(t, first.Process.Kill())
	_ = first.wait()
	check(t, second.wait())
	wantResumedAt(t, s, len(weightsText)/2)
}

func TestGoroutinesShareOneDownload(t *testing.T) {
	s := newServer(t)
	shared := s.open(hub.Options{})
	var group sync.WaitGroup
	for i := range 8 {
		files := []fs.FS{shared, s.open(hub.Options{})}[i%2]
		group.Go(func() {
			if got, err := fs.ReadFile(files, config); string(got) != configText {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
	if n := len(s.take(http.MethodGet)); n != 1 {
		t.Errorf("there were %d downloads", n)
	}
}

func TestWaitForPythonsLockCanBeCancelled(t *testing.T) {
	s, hash := newServer(t), hashOf(weights, weightsText)
	path := filepath.Join(s.cache, "..", ".locks", repoFolder, hash+".lock")
	write(t, path, "")
	lock := flock.New(path)
	check(t, lock.Lock())
	defer lock.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := hub.Download(ctx, repo, weights, hub.Options{Progress: func(hub.Progress) { cancel() }})
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), weights) {
		t.Errorf("got %v", err)
	}
	s.wantNoDownload()
}
