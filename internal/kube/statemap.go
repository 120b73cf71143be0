package kube

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// A StateMap holds what a controller remembers about each object from one sync
// to the next. The zero value is empty, and safe for concurrent use. The states
// need no lock of their own while only the key's worker touches them.
type StateMap[K comparable, S any] struct {
	mu     sync.Mutex
	states map[K]objectState[S]
}

type objectState[S any] struct {
	uid   types.UID
	state *S
}

// For returns an object's state. It starts as the zero S, and starts again when
// the object is deleted and another is created under its name.
func (m *StateMap[K, S]) For(key K, uid types.UID) *S {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.states == nil {
		m.states = map[K]objectState[S]{}
	}
	if known, ok := m.states[key]; !ok || known.uid != uid {
		m.states[key] = objectState[S]{uid: uid, state: new(S)}
	}
	return m.states[key].state
}

// Get returns an object's state, or nil if it has none.
func (m *StateMap[K, S]) Get(key K) *S {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.states[key].state
}

// Forget drops the state of an object that is gone.
func (m *StateMap[K, S]) Forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.states, key)
}
