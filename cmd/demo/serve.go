package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

// serve builds the page and serves it to this machine alone, until ctx ends.
func serve(ctx context.Context, source string, port int, log io.Writer) error {
	// Listening first reports a taken port before the slow build, not after.
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return fmt.Errorf("%w: choose another port with --port", err)
	}
	defer listener.Close()
	dir, err := buildSite(ctx, source, log)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	server := &http.Server{Handler: siteHandler(dir), ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	fmt.Fprintf(log, "Serving http://localhost:%d/ (Ctrl-C stops)\n", listener.Addr().(*net.TCPAddr).Port)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func siteHandler(dir string) http.Handler {
	files := http.FileServerFS(os.DirFS(dir))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The next run may serve another build at the same address.
		w.Header().Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
}
