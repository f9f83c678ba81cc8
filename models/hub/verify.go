package hub

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"slices"
)

// maxHeader is the longest JSON that is parsed to check a file. It is the limit of
// the safetensors format.
const maxHeader = 100_000_000

var errHash = errors.New("its contents do not match the hub's hash")

// verify checks a file's contents against what the hub knows of them, and returns
// a hash by which to check them later. With no hash from the hub, it looks for the
// damage that a network does.
func verify(ctx context.Context, name string, contents *io.SectionReader, want *metadata) (string, error) {
	if err := checkSize(contents.Size(), want.size); err != nil {
		return "", err
	}
	if want.hash == "" {
		if err := checkFormat(name, contents); err != nil {
			return "", err
		}
		return digest(ctx, sha256.New(), contents)
	}
	// Git LFS hashes the contents alone. Git hashes a header first, with either function.
	candidates := []hash.Hash{gitHash(sha1.New(), contents.Size())}
	if len(want.hash) == 2*sha256.Size {
		candidates = []hash.Hash{sha256.New(), gitHash(sha256.New(), contents.Size())}
	}
	for _, h := range candidates {
		if sum, err := digest(ctx, h, contents); err != nil || sum == want.hash {
			return sum, err
		}
	}
	return "", errHash
}

func checkSize(size, want int64) error {
	if want >= 0 && size != want {
		return fmt.Errorf("it has %d bytes in place of %d", size, want)
	}
	return nil
}

func gitHash(h hash.Hash, size int64) hash.Hash {
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}

func digest(ctx context.Context, h hash.Hash, contents *io.SectionReader) (string, error) {
	const step = 64 << 20 // between looks at the context
	for offset := int64(0); offset < contents.Size(); offset += step {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if _, err := io.Copy(h, io.NewSectionReader(contents, offset, step)); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

// checkFormat finds the files that are empty, are an error page, or are cut short
// in a format that shows it.
func checkFormat(name string, contents *io.SectionReader) error {
	if contents.Size() == 0 {
		return errors.New("it is empty")
	}
	if err := checkNotErrorPage(name, contents); err != nil {
		return err
	}
	switch path.Ext(name) {
	case ".json":
		return checkJSON(contents)
	case ".safetensors":
		return checkSafetensors(contents)
	}
	return nil
}

// checkNotErrorPage finds what proxies and sign-in portals send with status 200.
func checkNotErrorPage(name string, contents *io.SectionReader) error {
	start := bytes.ToLower(readText(contents, 4096))
	isHTML := slices.ContainsFunc([]string{"<!doctype html", "<html", "<head", "<body"}, func(tag string) bool {
		return bytes.HasPrefix(start, []byte("<")) && bytes.Contains(start, []byte(tag))
	})
	if isHTML && !slices.Contains([]string{".html", ".htm", ".md"}, path.Ext(name)) {
		return errors.New("it is a web page: does this network need a sign-in?")
	}
	var fields map[string]any
	_ = json.Unmarshal(start, &fields) // anything but a whole object has no fields
	if len(fields) > 5 {               // an error is brief
		return nil
	}
	for _, key := range []string{"error", "errors", "message", "detail"} {
		// In a vocabulary, these are words with numbers.
		if _, isNumber := fields[key].(float64); fields[key] != nil && !isNumber {
			return fmt.Errorf("it is an error message: %.200q", fmt.Sprint(fields[key]))
		}
	}
	return nil
}

func checkJSON(contents *io.SectionReader) error {
	if contents.Size() > maxHeader {
		return nil
	}
	text := readText(contents, maxHeader)
	for _, number := range []string{"NaN", "Infinity"} { // Python writes these
		text = bytes.ReplaceAll(text, []byte(number), []byte("0"))
	}
	if !json.Valid(text) {
		return errors.New("it is cut short, or is not JSON")
	}
	return nil
}

// checkSafetensors checks that the file ends where its header says. Unlike package
// safetensors, it has no need to know the element types.
func checkSafetensors(contents *io.SectionReader) error {
	damaged := errors.New("it is cut short, or is not a safetensors file")
	var length uint64
	if binary.Read(io.NewSectionReader(contents, 0, 8), binary.LittleEndian, &length) != nil || length > maxHeader {
		return damaged
	}
	var entries map[string]json.RawMessage
	if json.NewDecoder(io.NewSectionReader(contents, 8, int64(length))).Decode(&entries) != nil {
		return damaged
	}
	var end int64
	for _, entry := range entries {
		var tensor struct {
			Offsets [2]int64 `json:"data_offsets"`
		}
		if json.Unmarshal(entry, &tensor) == nil {
			end = max(end, tensor.Offsets[1])
		}
	}
	if contents.Size() != 8+int64(length)+end {
		return damaged
	}
	return nil
}

// readText returns up to limit bytes from the start of a file, less a byte order
// mark and the space around them.
func readText(contents *io.SectionReader, limit int64) []byte {
	text := make([]byte, min(limit, contents.Size()))
	n, _ := contents.ReadAt(text, 0) // what cannot be read counts as cut off
	return bytes.TrimSpace(bytes.TrimPrefix(text[:n], []byte("\ufeff")))
}
