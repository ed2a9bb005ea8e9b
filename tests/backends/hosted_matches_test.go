//go:build unix && real

package backends

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// haveOnly leaves the organization these workspaces, with their tags, and those that are created later.
func (h *hosted) haveOnly(tags map[string][]string) {
	const workspaces = "/api/v2/organizations/acme/workspaces"
	others := h.routes
	h.tags, h.routes = tags, http.NewServeMux()
	h.routes.Handle("/", others)
	h.routes.HandleFunc("GET "+workspaces, func(w http.ResponseWriter, r *http.Request) {
		list, tag := []harness.Block{}, r.FormValue("search[tags]")
		for _, name := range slices.Sorted(maps.Keys(tags)) {
			if strings.Contains(name, r.FormValue("search[name]")) && (tag == "" || slices.Contains(tags[name], tag)) {
				list = append(list, h.describe(name))
			}
		}
		send(w, list)
	})
	h.routes.HandleFunc("GET "+workspaces+"/{id}", func(w http.ResponseWriter, r *http.Request) {
		if _, exists := tags[r.PathValue("id")]; !exists {
			refuse(w, http.StatusNotFound, "not found")
			return
		}
		others.ServeHTTP(w, r)
	})
	h.routes.HandleFunc("POST "+workspaces, func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Data struct{ Attributes struct{ Name string } }
		}
		_ = json.NewDecoder(r.Body).Decode(&body)
		tags[body.Data.Attributes.Name] = nil
		send(w, h.describe(body.Data.Attributes.Name))
	})
}

// matching is config with the stack's name as the tag of a cloud block, or as the prefix of a remote one.
func (h *hosted) matching(stack string) (string, harness.Block) {
	_, settings := h.config(stack)
	if settings["workspaces"] = (harness.Block{"tags": []string{stack}}); h.backend == "remote" {
		settings["workspaces"] = harness.Block{"prefix": stack + "-"}
	}
	return h.backend, settings
}
