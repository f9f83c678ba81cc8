//go:build !js

package hub_test

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/weftgpu/weft/models/hub"
)

func safetensorsText() string {
	const header = `{"__metadata__":{"format":"pt"},"w":{"dtype":"U8","shape":[400],"data_offsets":[0,400]}}`
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + randomText(400)
}

// newBareServer returns a server that tells nothing of a file before it sends it.
func newBareServer(t *testing.T) *server {
	s := newServer(t)
	s.makePlain()
	s.fail(http.MethodHead, always(refuse(http.StatusMethodNotAllowed))...)
	return s
}

func TestWithNoHashOrSizeTheContentsAreChecked(t *testing.T) {
	for _, c := range []struct {
		file, contents, want string
		fault                fault
	}{
		{config, configText, "cut short", closeAfterHalf},
		{config, configText, "it is empty", body(true, fixed(""))},
		{config, configText, "try later", body(true, jsonMessage)},
		{"vocab.txt", "a\nb\n", "web page", body(false, webPage)},
		{"vocab.txt", "a\nb\n", "of 4 bytes", part(0, 2)},
		{"model.safetensors", safetensorsText(), "cut short", closeAfterHalf},
	} {
		s := newBareServer(t)
		s.add(c.file, c.contents)
		s.fail(http.MethodGet, always(c.fault)...)
		s.wantError(c.file, c.want, hub.Options{})
		s.fail(http.MethodGet, c.fault)
		s.want(c.file, c.contents, hub.Options{})
	}
}

func TestBodyOfUnknownLengthIsAskedForTwice(t *testing.T) {
	s := newBareServer(t)
	whole := body(false, func(contents string) string { return contents })
	s.fail(http.MethodGet, closeAfterHalf, whole, whole)
	s.want(weights, weightsText, hub.Options{})
}

func TestOddFilesAreNotTakenForFaults(t *testing.T) {
	files := map[string]string{
		"vocab.json": `{"error": 5, "message": 6}`, "limits.json": "\ufeff" + `{"max": Infinity, "fill": NaN}`,
		"README.md": webPage(""), "vocab.txt": "<s>\n</s>\n<unk>\n", "a folder/é #1%.txt": "text",
	}
	s := newBareServer(t)
	for name, contents := range files {
		s.add(name, contents)
		s.want(name, contents, hub.Options{})
	}
	// A hash vouches for anything.
	s, files["empty"], files["page.txt"], files["error.json"] = newServer(t), "", webPage(""), jsonMessage("")
	for name, contents := range files {
		s.add(name, contents)
		s.want(name, contents, hub.Options{})
		s.want(name, contents, hub.Options{Offline: true})
	}
}

func TestPlainMirror(t *testing.T) {
	s := newServer(t)
	s.makePlain()
	path := s.want(weights, weightsText, hub.Options{})
	s.take("")
	s.want(weights, weightsText, hub.Options{})
	s.want(weights, weightsText, hub.Options{Offline: true})
	s.wantNoDownload()
	if _, err := os.Stat(filepath.Join(s.cache, "refs")); err == nil {
		t.Error("Python would find a commit that the hub does not have")
	}
	write(t, path, flipLastByte(weightsText))
	s.want(weights, weightsText, hub.Options{})
	s.want(config, configText, hub.Options{Revision: firstCommit})
}

func TestTwoVersionsAreNotSpliced(t *testing.T) {
	s, changed := newServer(t), "other"+weightsText[5:]
	s.makePlain()
	s.fail(http.MethodGet, func(w http.ResponseWriter, r *http.Request, contents string, _ func()) {
		s.add(weights, changed)
		sendHalf(w, r, contents, nil)
	})
	s.want(weights, changed, hub.Options{})
}

// Some mirrors have the hub's headers on files, and none on a 404.
func TestBare404IsBelievedOnlyWhileTheServerIsAway(t *testing.T) {
	s, bare := newServer(t), refuse(http.StatusNotFound)
	s.fail(http.MethodHead, bare)
	if err := s.failure(weights, "no such file", hub.Options{}); !errors.Is(err, fs.ErrNotExist) || errors.Is(err, hub.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	s.want(config, configText, hub.Options{})
	s.fail(http.MethodHead, always(drop)...)
	s.wantError(weights, "no such file", hub.Options{})
	s.fail(http.MethodHead)
	s.want(weights, weightsText, hub.Options{})

	s = newServer(t)
	s.fail(http.MethodHead, always(bare)...)
	if err := s.failure(weights, "was not found", hub.Options{}); !errors.Is(err, hub.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
