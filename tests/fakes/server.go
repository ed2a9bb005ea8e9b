// Package fakes has loopback models of the platforms that cannot run in a test. They are written from
// each platform's API description and source, and move on only when the test says so.
//
// Both unit tests and black-box tests use it, so it cannot be internal to either. It is not a stable API.
package fakes

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// Token is the credential that the fakes accept.
const Token = "fake-token-5d41402abc"

type object = map[string]any

// Server is what the fakes share. Its lock guards the whole fake.
type Server struct {
	// URL is the API's address.
	URL string

	mu         sync.Mutex
	routes     *http.ServeMux
	intercepts []http.HandlerFunc
}

func newServer(t testing.TB) *Server {
	s := &Server{routes: http.NewServeMux()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.intercepts) == 0 {
			s.routes.ServeHTTP(w, r)
			return
		}
		next := s.intercepts[0]
		s.intercepts = s.intercepts[1:]
		next(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Intercept answers the next requests with these handlers, one each.
func (s *Server) Intercept(handlers ...http.HandlerFunc) {
	s.change(func() { s.intercepts = append(s.intercepts, handlers...) })
}

func (s *Server) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
