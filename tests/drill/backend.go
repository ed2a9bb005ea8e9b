package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"sync"
)

// stateServer is a Terraform http backend. Unlike a local one's, its locks outlive the process that took them.
type stateServer struct {
	mutex         sync.Mutex
	states, locks map[string][]byte
}

func newBackend() *stateServer {
	return &stateServer{states: map[string][]byte{}, locks: map[string][]byte{}}
}

func (s *stateServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch stack := path.Base(r.URL.Path); {
	case r.Method == "LOCK" && s.locks[stack] != nil:
		http.Error(w, string(s.locks[stack]), http.StatusLocked)
	case r.Method == "LOCK":
		s.locks[stack] = body
	case r.Method == "UNLOCK":
		delete(s.locks, stack)
	case r.Method == http.MethodPost:
		s.states[stack] = body
	case s.states[stack] == nil:
		http.NotFound(w, r)
	default:
		_, _ = w.Write(s.states[stack]) // Terraform reports a reply that is cut short.
	}
}

// show prints what the backend holds. It fails unless the stacks are unlocked, with so many healthy resources each.
func (s *stateServer) show(want map[string]int) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, stack := range slices.Sorted(maps.Keys(want)) {
		saved, problem := countResources(s.states[stack])
		lock := "unlocked"
		if s.locks[stack] != nil {
			lock = "LOCKED"
		}
		fmt.Printf("%s   %d saved   %s\n", stack, saved, lock)
		if saved != want[stack] || s.locks[stack] != nil {
			problem = fmt.Errorf("%s should be unlocked, with %d resources saved", stack, want[stack])
		}
		err = errors.Join(err, problem)
	}
	return err
}

func countResources(data []byte) (count int, err error) {
	var state struct {
		Resources []struct {
			Mode      string
			Instances []struct{ Status string }
		}
	}
	if data != nil {
		err = json.Unmarshal(data, &state)
	}
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			if resource.Mode == "managed" && instance.Status != "tainted" {
				count++
			}
		}
	}
	return count, err
}
