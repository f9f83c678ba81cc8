//go:build !js

// Package firefox shows a test's page in headless Firefox, with WebGPU.
// Nothing drives the browser: the page reports to the handler that served it.
package firefox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// ErrNotFound says that no browser is installed where Find looks.
var ErrNotFound = errors.New("no Firefox found: put firefox-esr or firefox on PATH, or set WEFT_FIREFOX")

var usualNames = []string{"firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"}

// Find returns the path of the browser that WEFT_FIREFOX names, or else of the
// first one installed under a usual name.
func Find() (string, error) {
	if name := os.Getenv("WEFT_FIREFOX"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("WEFT_FIREFOX: %w", err)
		}
		return path, nil
	}
	for _, name := range usualNames {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

// Show serves a site on the loopback interface, and shows its root in a new
// browser with an empty profile until ctx ends. It returns the context's cause,
// or an error if the browser ends first. By then the profile is gone.
func Show(ctx context.Context, site http.Handler) error {
	path, err := Find()
	if err != nil {
		return err
	}
	server := httptest.NewServer(refuseOtherHosts(site))
	defer server.Close()
	defer server.CloseClientConnections()
	profile, err := os.MkdirTemp("", "weft-firefox-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(profile)
	settings := preferences(server.Listener.Addr().(*net.TCPAddr))
	if err := os.WriteFile(filepath.Join(profile, "user.js"), settings, 0o600); err != nil {
		return err
	}

	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, path, "--headless", "--no-remote", "--profile", profile, server.URL)
	cmd.Env = append(cmd.Environ(), "MOZ_CRASHREPORTER_DISABLE=1")
	// Child processes inherit the pipe, so Run also waits for them.
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr = endWithParent()
	cmd.WaitDelay = 10 * time.Second
	err = cmd.Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(fmt.Errorf("%s ended by itself:\n%s", path, &output), err)
}

// refuseOtherHosts turns away the requests that reach the server as the
// browser's proxy. Only those have a host in their request line.
func refuseOtherHosts(site http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host != "" {
			http.Error(w, "tests reach no other host", http.StatusForbidden)
			return
		}
		site.ServeHTTP(w, r)
	}
}

// preferences returns the text of a profile's user.js.
func preferences(proxy *net.TCPAddr) []byte {
	var text []byte
	for name, value := range map[string]any{
		"dom.webgpu.enabled":          true,
		"dom.webgpu.workers.enabled":  true,
		"gfx.webgpu.ignore-blocklist": true, // which has the software adapters on it

		// Firefox calls its maker's services at start-up. All such requests go to
		// the proxy, with no way around it. Those to the loopback interface never do.
		"network.proxy.type":                     1,
		"network.proxy.http":                     proxy.IP.String(),
		"network.proxy.http_port":                proxy.Port,
		"network.proxy.ssl":                      proxy.IP.String(),
		"network.proxy.ssl_port":                 proxy.Port,
		"network.proxy.allow_bypass":             false,
		"network.proxy.failover_direct":          false,
		"network.captive-portal-service.enabled": false,
		"network.connectivity-service.enabled":   false,
		"network.dns.disablePrefetch":            true,
		"network.trr.mode":                       5, // no DNS over HTTPS

		// A first run opens tabs of its own, behind which the page's timers would be throttled.
		"browser.aboutwelcome.enabled":               false,
		"browser.startup.homepage_override.mstone":   "ignore",
		"datareporting.policy.dataSubmissionEnabled": false,
		"termsofuse.bypassNotification":              true,
		"browser.newtab.preload":                     false,
		"dom.ipc.processPrelaunch.enabled":           false,

		"dom.max_script_run_time":      0,     // a wasm test may compute for minutes
		"privacy.reduceTimerPrecision": false, // for benchmarks
	} {
		text = fmt.Appendf(text, "user_pref(%q, %#v);\n", name, value)
	}
	return text
}
