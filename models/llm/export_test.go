package llm

// SetChunk sets how many tokens of a prompt are read at once.
func (m *Model) SetChunk(tokens int) { m.network.chunk = tokens }

// Recordings returns how many times the network has been compiled.
func (m *Model) Recordings() int { return m.network.step.Recordings() }

// Tokens returns what the conversation's cache holds.
func (c *Conversation) Tokens() []int32 { return c.decoder.tokens }
