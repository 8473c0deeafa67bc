package hashing

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"maps"
	"sync"
)

// ID stands for a plain text in one place, such as a row's column. It is a digest under a key that only this process has,
// so it is of no use for guessing the text anywhere else.
type ID [sha256.Size]byte

var idKey = []byte(rand.Text())

// Value is a plain text that is to be stored as a hash.
type Value struct {
	ID     ID
	Scheme Scheme
	plain  string
}

// Format keeps the plain text out of anything that prints a Value.
func (v Value) Format(out fmt.State, _ rune) {
	_, _ = fmt.Fprintf(out, "a value for %s", v.Scheme.Algorithm)
}

// Values makes a Value of each of many texts. Its zero value is ready for use.
type Values struct{ mac hash.Hash }

// New takes a place that tells the value from all others of its writer, so that equal texts get different salts.
func (vs *Values) New(scheme Scheme, place []byte, plain string) Value {
	if vs.mac == nil {
		vs.mac = hmac.New(sha256.New, idKey)
	}
	vs.mac.Reset()
	// Only the place can have a NUL in it, so no two values give the same bytes.
	_, _ = vs.mac.Write(place)
	_, _ = io.WriteString(vs.mac, "\x00"+string(scheme.Algorithm)+"\x00"+plain)
	return Value{ID: ID(vs.mac.Sum(nil)), Scheme: scheme, plain: plain}
}

// Memory is what is known about one writer's values. It holds no plain text, and belongs in memory only.
// Its zero value is ready for use, and it is safe for concurrent use.
type Memory struct {
	mu    sync.Mutex
	known map[ID]knowledge
	// rounds counts the Work that has been finished since a transaction last had all that it needed.
	rounds int
}

// knowledge is what has been computed for one value.
type knowledge struct {
	// right and wrong are the last stored hashes that verified, and that did not.
	right, wrong string
	// made is the last new hash. Until it has been stored every retry gets the same one, so that a write that failed is known
	// again. Afterwards it is never written again, which would revive the sessions that a change of password has ended.
	made     string
	madeCost int
	stored   bool
	// failure is why no hash could be made.
	failure error
}

func (k knowledge) verifies(stored string) bool {
	return stored != "" && (stored == k.right || stored == k.made)
}

func (k knowledge) hasUnused(s Scheme) bool { return k.made != "" && k.madeCost == s.Cost && !k.stored }

func (m *Memory) get(id ID) knowledge {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.known[id]
}

func (m *Memory) update(id ID, change func(*knowledge)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[ID]knowledge{}
	}
	k := m.known[id]
	change(&k)
	m.known[id] = k
}

// Keep forgets all values but the wanted ones.
func (m *Memory) Keep(wanted func(ID) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.known, func(id ID, _ knowledge) bool { return !wanted(id) })
}

// LastMade is the newest hash that was made of the value, if any.
func (m *Memory) LastMade(v Value) string { return m.get(v.ID).made }

// Committed says that a sync has succeeded, so that the new hashes have been used.
func (m *Memory) Committed() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, k := range m.known {
		if !k.stored {
			k.stored = true
			m.known[id] = k
		}
	}
}
