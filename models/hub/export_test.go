package hub

import "time"

func init() { firstWait = time.Millisecond }

const MaxTries = maxTries
