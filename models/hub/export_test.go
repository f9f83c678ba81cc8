package hub

import "time"

func init() { firstWait = 100 * time.Microsecond }

const MaxTries = maxTries
