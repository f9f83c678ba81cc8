package wgpu

import (
	"slices"
	"sync"
)

// notices lists where the device has had to settle for a slower path.
type notices struct {
	mu    sync.Mutex
	texts []string
}

// maxNotices bounds the list on a device that rejects shader after shader.
const maxNotices = 32

func (n *notices) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.texts) < maxNotices && !slices.Contains(n.texts, text) {
		n.texts = append(n.texts, text)
	}
}

func (n *notices) list() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.texts)
}
