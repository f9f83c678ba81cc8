//go:build !js

package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// lockPoll is the time between tries for a lock that another download holds.
const lockPoll = 50 * time.Millisecond

// store puts a file into a snapshot and returns its path. It downloads the file
// only if no copy on this machine matches meta.
func (c *cache) store(ctx context.Context, snap snapshot, file string, meta *metadata, t *transfer) (string, error) {
	path := filepath.Join(snap.files, file)
	err := c.storeAt(ctx, snap, file, meta, t)
	if err == nil {
		return path, nil
	}
	if _, transient := errors.AsType[*transientError](err); transient {
		return "", err
	}
	// A cache that cannot be written may still hold the file.
	for _, path := range []string{path, c.legacyPath(file)} {
		if _, damage := verifyFile(ctx, file, path, meta); damage == nil {
			return path, nil
		}
	}
	return "", err
}

func (c *cache) storeAt(ctx context.Context, snap snapshot, file string, meta *metadata, t *transfer) error {
	path := filepath.Join(snap.files, file)
	if err := c.create(); err != nil {
		return fmt.Errorf("the cache cannot be written, so set HF_HOME to a folder that can: %w", err)
	}
	// Without a hash, the name stands for this version of this file.
	name := cmp.Or(meta.hash, fmt.Sprintf("weft-%.16x", sha256.Sum256([]byte(filepath.Base(snap.files)+"/"+file+meta.etag))))
	blob := c.path("blobs", name)
	partial := blob + ".incomplete"
	unlock, err := c.lock(ctx, name, func() {
		done := t.progress.Done // Python keeps its part under a name of its own
		if info, err := os.Stat(partial); err == nil {
			done = info.Size()
		}
		t.advance(done, meta.size)
	})
	switch {
	case err == nil:
		defer unlock()
	case ctx.Err() != nil:
		return ctx.Err()
	default: // some network file systems have no locks, and there each process downloads for itself
		if !strings.HasPrefix(c.unshared, blob) {
			c.removeUnshared()
			c.unshared = blob + "." + rand.Text() + ".incomplete"
		}
		partial = c.unshared
	}

	// Whoever held the lock may have done the work.
	hash, err := verifyFile(ctx, file, path, meta)
	if err != nil || meta.hash == "" && errors.Is(snap.check(ctx, file), errHash) {
		isNew := !exists(blob)
		if hash, err = c.fillBlob(ctx, file, blob, partial, meta, t); err != nil {
			return err
		}
		if err := publish(blob, path, meta.hash != "", isNew); err != nil {
			return err
		}
	}
	if t.reported {
		if info, err := os.Stat(path); err == nil {
			t.progress.Done, t.progress.Total = info.Size(), info.Size()
		}
	}
	snap.writeReceipt(file, hash)
	return nil
}

func (c *cache) removeUnshared() {
	if c.unshared != "" {
		_ = os.Remove(c.unshared) // it has become the blob, if all went well
	}
}

// lock takes the lock that Python takes for a blob. It calls waiting now and then
// while another download holds it.
func (c *cache) lock(ctx context.Context, blob string, waiting func()) (unlock func(), err error) {
	folder := filepath.Join(c.root, ".locks", c.folder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, blob+".lock"), flock.SetPermissions(0o666))
	for {
		if locked, err := lock.TryLock(); locked || err != nil {
			return func() { _ = lock.Unlock() }, err
		}
		waiting()
		if err := sleep(ctx, lockPoll); err != nil {
			return nil, err
		}
	}
}

// fillBlob makes blob hold the file, and returns its hash.
func (c *cache) fillBlob(ctx context.Context, file, blob, partial string, meta *metadata, t *transfer) (string, error) {
	if hash, err := verifyFile(ctx, file, blob, meta); err == nil {
		return hash, nil
	}
	if hash, err := verifyFile(ctx, file, c.legacyPath(file), meta); err == nil {
		_ = os.Remove(blob) // it is damaged, if it is there
		return hash, duplicate(c.legacyPath(file), blob)
	}
	f, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return "", err
	}
	length, err := f.Seek(0, io.SeekEnd)
	var hash string
	if err == nil {
		hash, err = t.resume(ctx, f, length, meta)
	}
	if err == nil {
		err = f.Sync()
	}
	if err := cmp.Or(err, f.Close()); err != nil {
		if t.progress.Done == 0 {
			_ = os.Remove(partial)
		}
		return "", err
	}
	return hash, os.Rename(partial, blob)
}

// publish makes a blob appear at path in one step, since readers take no lock. A
// blob that is named by its hash may serve other snapshots, so path links to it.
// Where links fail, a new blob moves, and an old one is duplicated.
func publish(blob, path string, hashed, isNew bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(blob), rand.Text()+".tmp")
	defer os.Remove(temp)
	switch {
	case hashed && symlink(target, temp):
	case isNew || !hashed:
		return os.Rename(blob, path)
	default:
		if err := duplicate(blob, temp); err != nil {
			return err
		}
	}
	return os.Rename(temp, path)
}

// symlink reports whether it made a link. Wine claims to, and makes none.
func symlink(target, path string) bool {
	if isTrue(os.Getenv("HF_HUB_DISABLE_SYMLINKS")) || os.Symlink(target, path) != nil {
		return false
	}
	_, err := os.Readlink(path)
	return err == nil
}

// duplicate gives a file a second name, or else copies it.
func duplicate(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil || os.Link(from, to) == nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return replaceFile(to, func(f *os.File) error {
		_, err := io.Copy(f, source)
		return cmp.Or(err, f.Sync())
	})
}
