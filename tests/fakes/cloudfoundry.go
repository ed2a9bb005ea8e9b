package fakes

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// CloudFoundryApp is the GUID of the fake's only app.
const CloudFoundryApp = "1cb006ee-app"

// CloudFoundry is a cloud controller and its UAA, with one app that has two web instances and a worker.
// It lists one process a page.
//
// It logs in the client "deployer" or the user "deployer" whose secret is Token, and takes Token as a
// refresh token or, until ExpireToken, as an access token.
type CloudFoundry struct {
	*Server
	accessToken     string
	state           string
	instances       map[string][]string
	hidesStopping   bool
	hidden, deleted bool
	taskRunning     bool
	deployment      object
}

// NewCloudFoundry starts the fake, with every instance running.
func NewCloudFoundry(t testing.TB) *CloudFoundry {
	f := &CloudFoundry{
		Server: newServer(t), accessToken: Token, state: "STARTED",
		instances: map[string][]string{"web": {"RUNNING", "RUNNING"}, "worker": {"RUNNING"}},
	}
	f.routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"links": object{"uaa": object{"href": f.URL + "/uaa"}}})
	})
	f.routes.HandleFunc("POST /uaa/oauth/token", f.login)
	f.handle("GET /v3/apps", func(*http.Request) object { return resources(object{"guid": CloudFoundryApp}) })
	f.handle("GET /v3/apps/{app}", func(*http.Request) object { return object{"guid": CloudFoundryApp, "state": f.state} })
	f.handle("POST /v3/apps/{app}/actions/stop", func(*http.Request) object {
		f.stop()
		return object{"guid": CloudFoundryApp, "state": f.state}
	})
	f.handle("GET /v3/apps/{app}/processes", f.processes)
	f.handle("GET /v3/processes/{process}/stats", f.stats)
	f.handle("GET /v3/apps/{app}/tasks", func(*http.Request) object {
		return resourceIf(f.taskRunning, object{"name": "migrate", "state": "RUNNING"})
	})
	f.handle("GET /v3/deployments", func(*http.Request) object { return resourceIf(f.deployment != nil, f.deployment) })
	f.handle("GET /v3/deployments/{id}", func(*http.Request) object { return f.deployment })
	f.handle("GET /v3/audit_events", func(r *http.Request) object {
		return resourceIf(f.deleted && r.FormValue("target_guids") == CloudFoundryApp, object{"type": "audit.app.delete-request"})
	})
	return f
}

func resources(items ...object) object {
	return object{"pagination": object{"next": nil}, "resources": append([]object{}, items...)}
}

func resourceIf(present bool, item object) object {
	if present {
		return resources(item)
	}
	return resources()
}

func (f *CloudFoundry) handle(route string, render func(*http.Request) object) {
	f.routes.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
		switch app := r.PathValue("app"); {
		case r.Header.Get("Authorization") != "bearer "+f.accessToken:
			reply(w, http.StatusUnauthorized, object{"errors": []object{{"code": 1000, "title": "CF-InvalidAuthToken", "detail": "Invalid " + r.Header.Get("Authorization")}}})
		case app != "" && (app != CloudFoundryApp || f.hidden || f.deleted):
			reply(w, http.StatusNotFound, object{"errors": []object{{"code": 10010, "title": "CF-ResourceNotFound", "detail": "App not found"}}})
		default:
			reply(w, http.StatusOK, render(r))
		}
	})
}

func (f *CloudFoundry) login(w http.ResponseWriter, r *http.Request) {
	client, secret, _ := r.BasicAuth()
	accepted := map[string]bool{
		"client_credentials": client == "deployer" && secret == Token,
		"password":           client == "cf" && r.PostFormValue("username") == "deployer" && r.PostFormValue("password") == Token,
		"refresh_token":      client == "cf" && r.PostFormValue("refresh_token") == Token,
	}
	if !accepted[r.PostFormValue("grant_type")] {
		reply(w, http.StatusUnauthorized, object{"error": "unauthorized", "error_description": "Bad credentials " + secret})
		return
	}
	reply(w, http.StatusOK, object{"access_token": f.accessToken, "token_type": "bearer", "expires_in": 599})
}

func (f *CloudFoundry) processes(r *http.Request) object {
	if r.FormValue("page") == "2" {
		return resources(object{"guid": "worker", "type": "worker", "instances": len(f.instances["worker"])})
	}
	first := resources(object{"guid": "web", "type": "web", "instances": len(f.instances["web"])})
	first["pagination"] = object{"next": object{"href": f.URL + r.URL.Path + "?page=2&per_page=1"}}
	return first
}

func (f *CloudFoundry) stats(r *http.Request) object {
	stats := []object{}
	for index, state := range f.instances[r.PathValue("process")] {
		instance := object{"type": r.PathValue("process"), "index": index, "state": state, "routable": nil, "details": nil}
		switch {
		case state == "STOPPING" && f.hidesStopping:
			instance["state"] = "DOWN"
		case state == "UNROUTABLE":
			instance["state"], instance["routable"] = "RUNNING", false
		case state == "CRASHED":
			instance["details"] = "out of memory"
		}
		stats = append(stats, instance)
	}
	return object{"resources": stats}
}

// stop makes the app say STOPPED at once, while its instances only begin to drain.
func (f *CloudFoundry) stop() {
	f.state = "STOPPED"
	for _, states := range f.instances {
		for i := range states {
			states[i] = "STOPPING"
		}
	}
}

// Stop is `cf stop`.
func (f *CloudFoundry) Stop() { f.change(f.stop) }

// SetInstances scales a process, "web" or "worker", to instances in these states. UNROUTABLE stands for
// RUNNING but not routable.
func (f *CloudFoundry) SetInstances(process string, states ...string) {
	f.change(func() { f.instances[process] = states })
}

// HideStopping makes the fake an older controller, which calls a draining instance DOWN.
func (f *CloudFoundry) HideStopping() { f.change(func() { f.hidesStopping = true }) }

// SetDeployment gives the app a deployment, made at that time, with a status reason such as DEPLOYING.
func (f *CloudFoundry) SetDeployment(reason string, created time.Time) {
	value := "FINALIZED"
	if reason == "DEPLOYING" || reason == "CANCELING" {
		value = "ACTIVE"
	}
	f.change(func() {
		f.deployment = object{"guid": "roll-1", "created_at": created.UTC(), "status": object{"value": value, "reason": reason}}
	})
}

// SetTaskRunning starts or ends a one-off task, which a stop leaves alone.
func (f *CloudFoundry) SetTaskRunning(running bool) { f.change(func() { f.taskRunning = running }) }

// Hide takes away the caller's right to read the app, which then looks deleted.
func (f *CloudFoundry) Hide() { f.change(func() { f.hidden = true }) }

// Delete deletes the app.
func (f *CloudFoundry) Delete() { f.change(func() { f.deleted = true }) }

// ExpireToken makes the present access token invalid.
func (f *CloudFoundry) ExpireToken() {
	f.change(func() { f.accessToken = fmt.Sprint("renewed-", len(f.accessToken), "-", Token) })
}
