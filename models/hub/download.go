//go:build !js

package hub

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func (r *repository) open(ctx context.Context, file string) (fs.File, error) {
	path, err := r.download(ctx, file)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// download returns the path of a file, from the cache or else from the hub.
func (r *repository) download(ctx context.Context, file string) (string, error) {
	if err := checkFileName(file); err != nil {
		return "", err
	}
	c, err := newCache(r.name, r.opts)
	if err != nil {
		return "", err
	}
	defer c.removeUnshared()
	pin, meta, err := r.pin(ctx, file, c.pin())
	if err != nil {
		return "", err
	}
	path, err := r.find(ctx, c, pin, file, meta)
	// The ref moves only once its commit has something to offer.
	if pin.source == fromHub && (err == nil || errors.Is(err, errNoFile)) && exists(c.snapshot(pin.commit).files) {
		c.setRef(pin.commit)
	}
	return path, err
}

// find returns the path of a file of the pinned commit. meta is what the hub has
// said of the file, or nil.
func (r *repository) find(ctx context.Context, c *cache, pin pin, file string, meta *metadata) (string, error) {
	snap := c.snapshot(pin.commit)
	path := filepath.Join(snap.files, file)
	damage := snap.check(ctx, file)
	if damage == nil {
		return path, nil
	}
	listed, known := c.listed(pin.commit, file)
	if meta == nil && (known && !listed || isFile(filepath.Join(snap.absent, file))) {
		return "", errNoFile
	}
	if pin.source == fromCache || r.opts.Offline {
		if path, err := c.findUnchecked(ctx, pin.commit, file, damage); path != "" || err != nil {
			return path, err
		}
	}
	if r.opts.Offline {
		switch {
		case isFile(path) || isFile(c.legacyPath(file)):
			return "", errorf(ErrOffline, "the cached file is damaged, and offline mode (HF_HUB_OFFLINE) forbids a new download")
		case listed:
			return "", errNotCached
		}
		return "", classify(errNotCached, fs.ErrNotExist)
	}

	settled := false // the hub has said what the file is, so a copy that differs will not do
	err := r.fetch(ctx, pin, file, meta, func(t *transfer, meta *metadata) (err error) {
		settled = settled || meta.isVersioned()
		switch {
		case meta.missing:
			c.noteMissing(pin.commit, file, meta)
			err = errNoFile
		case meta.isVersioned():
			path, err = c.store(ctx, snap, file, meta, t)
		default:
			path, err = c.store(ctx, c.snapshot(""), file, meta, t)
		}
		return err
	})
	if err == nil {
		return path, nil
	}
	if !settled && (pin.commit == "" || !errors.Is(err, errNoFile)) {
		if path, err := c.findUnchecked(ctx, pin.commit, file, damage); path != "" || err != nil {
			return path, err
		}
	}
	return "", err
}

// findUnchecked looks for what the cache knows of a file but only the hub could
// confirm. It returns "" and nil if that is nothing. damage is what the check of
// the commit's snapshot found.
func (c *cache) findUnchecked(ctx context.Context, commit, file string, damage error) (string, error) {
	snap, mirror := c.snapshot(commit), c.snapshot("")
	looksWhole := func(path string) bool {
		_, err := verifyFile(ctx, file, path, &metadata{size: -1})
		return err == nil
	}
	switch path := filepath.Join(snap.files, file); {
	case errors.Is(damage, errNoHash) && looksWhole(path):
		return path, nil
	case commit != "" && mirror.check(ctx, file) == nil:
		return filepath.Join(mirror.files, file), nil
	case looksWhole(c.legacyPath(file)):
		return c.legacyPath(file), nil
	case isFile(filepath.Join(snap.missing, file)) && !isFile(path):
		return "", cmp.Or(ctx.Err(), errNoFile)
	}
	return "", ctx.Err()
}

// noteMissing records that there is no such file. Both languages believe .no_exist
// for ever, so only the hub's own word goes there.
func (c *cache) noteMissing(commit, file string, meta *metadata) {
	folder := c.snapshot(commit).missing
	if commit != "" && meta.commit == commit {
		folder = c.snapshot(commit).absent
	}
	if note := filepath.Join(folder, file); !exists(note) && c.create() == nil {
		writeNote(note, nil)
	}
}
