package hub

import (
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
)

// Names from the caller and from the server become paths in the cache, so each is
// checked before use.

// isRepoName reports whether name is "model" or "owner/model". The cache spells
// the slash as "--", which the hub therefore forbids.
func isRepoName(name string) bool {
	parts := strings.Split(name, "/")
	for _, part := range parts {
		if !isWord(part) {
			return false
		}
	}
	return len(parts) <= 2 && !strings.Contains(name, "--") && !strings.Contains(name, "..")
}

// isWord reports whether s is made of letters, digits and underscores, with dots
// and hyphens inside it.
func isWord(s string) bool {
	const characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return s != "" && len(s) <= 96 && strings.Trim(s, characters) == "" && strings.Trim(s, ".-") == s
}

// isLocalPath reports whether a name with slashes lies inside any folder that it
// is joined to.
func isLocalPath(name string) bool {
	_, err := filepath.Localize(name)
	return err == nil && name != "." && !strings.Contains(name, `\`)
}

// isHash reports whether s is a SHA-1 or a SHA-256, as Git writes them.
func isHash(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

func checkFileName(name string) error {
	if !isLocalPath(name) {
		return errorf(fs.ErrInvalid, "%q is not the name of a file in a repository", name)
	}
	return nil
}

// escapePath escapes all of a file's name but its slashes.
func escapePath(name string) string { return strings.ReplaceAll(url.PathEscape(name), "%2F", "/") }
