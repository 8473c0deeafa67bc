package sandboxtest

// Calls counts the calls since the relay's start, or its last change of mode.
func (r *Relay) Calls() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.calls)
}
