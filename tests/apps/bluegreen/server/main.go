// The processes of the blue/green example: "server router PORT", or "server COLOR PORT".
// The color "red" is a bad release, whose health check answers 403.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"sync/atomic"
	"time"
)

const warmUp = 2 * time.Second

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: server router|COLOR PORT")
	}
	if role := os.Args[1]; role == "router" {
		route()
	} else {
		serve(role)
	}
	http.HandleFunc("POST /exit", func(http.ResponseWriter, *http.Request) { os.Exit(0) })
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[2], nil))
}

func route() {
	var upstream atomic.Pointer[url.URL]
	upstream.Store(&url.URL{})
	http.Handle("/", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream.Load()) }})
	http.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /route", func(w http.ResponseWriter, r *http.Request) {
		to, err := url.Parse(r.FormValue("to"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		upstream.Store(to)
	})
}

func serve(color string) {
	var state atomic.Value
	var requests atomic.Int64
	state.Store("warming")
	time.AfterFunc(warmUp, func() { state.CompareAndSwap("warming", "serving") })
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if state.Load() == "warming" {
			http.Error(w, "warming up", http.StatusServiceUnavailable)
			return
		}
		requests.Add(1)
		defer requests.Add(-1)
		_, _ = io.Copy(io.Discard, r.Body) // An upload lasts as long as its client likes.
		_, _ = fmt.Fprintln(w, color)
	})
	http.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if color == "red" && state.Load() != "draining" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = fmt.Fprintf(w, `{"state": %q, "requests": %d}`, state.Load(), requests.Load())
	})
	http.HandleFunc("POST /drain", func(http.ResponseWriter, *http.Request) { state.Store("draining") })
}
