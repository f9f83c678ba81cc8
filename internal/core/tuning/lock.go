//go:build !js

package tuning

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A save holds the lock for milliseconds, so a process that keeps it for
// lockPatience has been suspended, and is not waited for.
const (
	lockPatience = 5 * time.Second
	lockRetry    = time.Millisecond
)

// lockOutOthers keeps other processes from saving to the user's file until unlock
// is called. It leaves other stores alone.
//
// The lock is on a second file, because each save replaces the first. Where it
// cannot be had, as on some network drives, saving goes ahead: that may lose
// another process's newest winner, but cannot corrupt the file.
func lockOutOthers(store Store) (unlock func()) {
	file, isUserFile := store.(userFile)
	path, err := file.path()
	if !isUserFile || err != nil || os.MkdirAll(filepath.Dir(path), 0o755) != nil {
		return func() {}
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(path+".lock", flock.SetPermissions(0o666))
	_, _ = lock.TryLockContext(ctx, lockRetry)
	return func() { _ = lock.Unlock() }
}
