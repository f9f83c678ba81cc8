package hub

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sync/semaphore"
)

// briefWait is how long the hub gets to say whether a branch has moved, when the
// cache could answer in its place.
const briefWait = 3 * time.Second

// probeFile is a file that nearly every model has.
const probeFile = "config.json"

// A repository is one revision of a model on the hub.
type repository struct {
	name   string
	opts   Options
	client *client

	pinning *semaphore.Weighted // a mutex for pinned, whose wait can be cancelled
	pinned  *pin
}

// A pin is the commit that all files come from.
type pin struct {
	commit string // "" if the source knows none
	source pinSource
}

type pinSource int

const (
	fromHub    pinSource = iota
	fromCaller           // the revision is a commit
	fromCache            // the hub was not asked, or did not answer
)

func newRepository(name string, opts Options) (*repository, error) {
	opts = opts.withDefaults()
	if !isRepoName(name) {
		return nil, fmt.Errorf("hub: %q is not a name of the form owner/model", name)
	}
	if !isLocalPath(opts.Revision) {
		return nil, fmt.Errorf("hub: %q is not a branch, a tag or a commit hash", opts.Revision)
	}
	client, err := newClient(name, opts)
	if err != nil {
		return nil, err
	}
	return &repository{name: name, opts: opts, client: client, pinning: semaphore.NewWeighted(1)}, nil
}

// pin settles the commit, by asking about the first file that is opened. To that
// caller it also returns the answer. cached is the pin to fall back on, or nil.
func (r *repository) pin(ctx context.Context, file string, cached *pin) (pin, *metadata, error) {
	if err := r.pinning.Acquire(ctx, 1); err != nil {
		return pin{}, nil, err
	}
	defer r.pinning.Release(1)
	var meta *metadata
	switch {
	case r.pinned != nil:
	case isHash(r.opts.Revision):
		r.pinned = &pin{r.opts.Revision, fromCaller}
	case r.opts.Offline:
		r.pinned = cmp.Or(cached, &pin{source: fromCache})
	case cached != nil:
		brief, cancel := context.WithTimeout(ctx, briefWait)
		defer cancel()
		answer, commit, err := r.resolve(brief, file)
		switch {
		case ctx.Err() != nil:
			return pin{}, nil, ctx.Err()
		case err != nil || commit == "" && cached.commit != "": // a sign-in portal answers too, but with no commit
			r.pinned = cached
		default:
			r.pinned, meta = &pin{commit, fromHub}, answer
		}
	default:
		var commit string
		err := retry(ctx, func() (_ int64, err error) {
			meta, commit, err = r.resolve(ctx, file)
			return 0, err
		})
		if err != nil {
			return pin{}, nil, err
		}
		r.pinned = &pin{commit, fromHub}
	}
	return *r.pinned, meta, nil
}

// resolve asks about a file, and learns which commit the revision names.
func (r *repository) resolve(ctx context.Context, file string) (_ *metadata, commit string, _ error) {
	meta, err := r.client.stat(ctx, r.opts.Revision, file)
	if err != nil {
		return nil, "", err
	}
	if !meta.missing || meta.commit != "" {
		return meta, meta.commit, nil
	}
	// A mirror's bare 404 does not say whether it is the file or the model that is missing.
	probe := meta
	if file != probeFile {
		if probe, err = r.client.stat(ctx, r.opts.Revision, probeFile); err != nil {
			return nil, "", err
		}
	}
	if probe.missing && probe.commit == "" {
		err := fmt.Errorf("the model, its revision %q or the file was not found at %s", r.opts.Revision, r.client.endpoint.Host)
		return nil, "", classify(err, ErrNotFound, fs.ErrNotExist)
	}
	return meta, probe.commit, nil
}

// stat asks about a file of the pinned commit. It names the commit only if the
// revision has moved on, since some mirrors serve nothing but branches.
func (r *repository) stat(ctx context.Context, pin pin, file string) (*metadata, error) {
	meta, err := r.client.stat(ctx, r.opts.Revision, file)
	switch {
	case err != nil || pin.commit == "" || meta.commit == pin.commit:
		return meta, err
	case meta.commit != "" || inBrowser:
		return r.client.stat(ctx, pin.commit, file)
	case pin.source == fromHub && !meta.missing && !meta.isVersioned():
		return nil, &transientError{error: errorf(ErrOffline, "the answer is not the hub's: does this network need a sign-in?")}
	}
	return meta, nil
}

// fetch calls get with a file's metadata until the file has arrived. meta is the
// hub's answer for the first try, or nil. Later tries ask again, since the answer
// may have been the fault.
func (r *repository) fetch(ctx context.Context, pin pin, file string, meta *metadata, get func(*transfer, *metadata) error) error {
	t := &transfer{client: r.client, revision: r.opts.Revision, report: r.opts.Progress, progress: Progress{Repo: r.name, File: file}}
	defer t.end()
	return retry(ctx, func() (_ int64, err error) {
		if meta == nil {
			meta, err = r.stat(ctx, pin, file)
		}
		if err == nil {
			err = get(t, meta)
		}
		meta = nil
		return t.progress.Done, err
	})
}
