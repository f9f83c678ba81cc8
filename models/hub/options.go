package hub

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Options adjusts where files come from. Fields that are left out follow the
// environment, as Python's huggingface_hub does.
type Options struct {
	// Revision is a branch, a tag or a commit hash. The default is "main".
	Revision string

	// Progress is called as a download starts, as bytes arrive, and as it ends, also
	// if another process does the work. It is not called for a cached file. It runs
	// in the goroutine that asked for the file.
	Progress func(Progress)

	// Token opens gated and private models. It is sent to Endpoint alone. The
	// default is HF_TOKEN, or else the token that "hf auth login" saved.
	Token string

	// Endpoint is the address of the hub or of a mirror. The default is
	// HF_ENDPOINT, or else https://huggingface.co.
	Endpoint string

	// CacheDir is the cache's folder. The default is HF_HUB_CACHE, or else "hub" in
	// HF_HOME, or else ~/.cache/huggingface/hub.
	CacheDir string

	// Offline forbids all requests, as HF_HUB_OFFLINE=1 does.
	Offline bool

	// Transport makes the requests. The default is that of [http.DefaultClient].
	Transport http.RoundTripper
}

// Progress says how far the download of one file has come.
type Progress struct {
	Repo, File string

	// Done counts the bytes that are here, with those of an earlier try. It falls
	// if the download has to start again.
	Done int64

	// Total is the file's size, or -1 while that is unknown.
	Total int64

	// Ended marks the last call for the file, whether or not it arrived.
	Ended bool
}

const defaultRevision = "main"

// withDefaults fills in what the caller left out. CacheDir stays empty if the user
// has no home.
func (o Options) withDefaults() Options {
	o.Revision = cmp.Or(o.Revision, defaultRevision)
	o.Token = strings.TrimSpace(cmp.Or(o.Token, implicitToken()))
	o.Endpoint = strings.TrimRight(cmp.Or(o.Endpoint, os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	o.CacheDir = cmp.Or(o.CacheDir, envPath("HF_HUB_CACHE"), envPath("HUGGINGFACE_HUB_CACHE"), inHome("hub"))
	o.Offline = o.Offline || isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE")))
	if o.Transport == nil {
		o.Transport = http.DefaultClient.Transport
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	return o
}

func implicitToken() string {
	if isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return ""
	}
	if token := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN")); token != "" {
		return token
	}
	saved, _ := os.ReadFile(cmp.Or(envPath("HF_TOKEN_PATH"), inHome("token"))) // most users have none
	return string(saved)
}

// stallLimit returns how long a server may send nothing before it counts as gone.
func stallLimit() time.Duration {
	if limit, err := time.ParseDuration(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT") + "s"); err == nil && limit > 0 {
		return limit
	}
	return 30 * time.Second
}

// inHome returns a path in Hugging Face's own folder, or "" if there is none. The
// folder is under ~/.cache on every platform, unlike [os.UserCacheDir].
func inHome(name string) string {
	if home := envPath("HF_HOME"); home != "" {
		return filepath.Join(home, name)
	}
	if cache := envPath("XDG_CACHE_HOME"); cache != "" {
		return filepath.Join(cache, "huggingface", name)
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".cache", "huggingface", name)
	}
	return ""
}

// envPath reads a path from the environment. Like Python, it expands a leading
// tilde and the variables that are set, since a Dockerfile or .env file does not.
func envPath(variable string) string {
	path := os.Getenv(variable)
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			path = home + path[1:]
		}
	}
	return os.Expand(path, func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(value))
}
