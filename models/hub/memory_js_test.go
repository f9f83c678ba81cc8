package hub_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/models/hub"
)

const contents = "the weights of a model"

// A flakyHub has one file. It sends the wrong contents, then a part, and then the rest.
type flakyHub struct{ ranges []string }

func (h *flakyHub) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("X-Repo-Commit", strings.Repeat("1", 40))
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(contents))))
	w.Header().Set("X-Linked-Size", fmt.Sprint(len(contents)))
	if r.Method == http.MethodGet {
		h.ranges = append(h.ranges, r.Header.Get("Range"))
	}
	switch {
	case path.Base(r.URL.Path) != "model.bin":
		http.NotFound(w, r)
	case len(h.ranges) == 1:
		_, _ = w.WriteString(strings.ToUpper(contents))
	case len(h.ranges) == 2:
		_, _ = w.WriteString(contents[:5])
	default:
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(contents))
	}
	return w.Result(), nil
}

func TestBrowserDownloadsIntoMemory(t *testing.T) {
	server := new(flakyHub)
	opts := hub.Options{Endpoint: "https://hub.test", Transport: server}
	files, err := hub.FS(t.Context(), "owner/model", opts)
	if err != nil {
		t.Fatal(err)
	}
	file, err := files.Open("model.bin")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	_, _ = file.(io.Seeker).Seek(4, io.SeekStart)
	if got, _ := io.ReadAll(file); string(got) != contents[4:] || strings.Join(server.ranges, ",") != ",,bytes=5-" {
		t.Errorf("got %q after asking for %q", got, server.ranges)
	}
	if _, err := files.Open("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	if _, err := hub.Download(t.Context(), "owner/model", "model.bin", opts); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
