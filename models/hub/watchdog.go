package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

// A watchdog cancels a request whose server sends nothing for too long.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration

	connecting atomic.Bool // the request has yet to get its connection
}

func newWatchdog(ctx context.Context, limit time.Duration) *watchdog {
	w := &watchdog{limit: limit}
	w.ctx, w.cancel = context.WithCancelCause(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { w.connecting.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { w.connecting.Store(false) },
	}))
	w.timer = time.AfterFunc(limit, func() { w.cancel(fmt.Errorf("the server sent nothing for %v", limit)) })
	return w
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// explain turns the failure of a connection into an error for the retry loop. It
// leaves out the address, which may hold a signature.
func (w *watchdog) explain(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return connectionError(cmp.Or(context.Cause(w.ctx), err), w.connecting.Load())
}

// A watchedBody counts only the time that is spent waiting for the server.
type watchedBody struct {
	body  io.ReadCloser
	watch *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.limit)
	n, err := b.body.Read(p)
	b.watch.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.watch.explain(err)
	}
	return n, err
}

func (b watchedBody) Close() error {
	defer b.watch.stop()
	return b.body.Close()
}
