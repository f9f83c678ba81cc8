//go:build !linux

package native

import "time"

func sleep(d time.Duration) { time.Sleep(d) }
