package fakes

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"
)

// DigitalOceanApp is the id of the fake's only app.
const DigitalOceanApp = "c2a93513-app"

// DigitalOcean is App Platform, with one app that has a service "api" and a FAILED_DEPLOY job.
// Its instances drain for a second, and have another to exit.
type DigitalOcean struct {
	*Server
	// deployments has the newest first.
	deployments []*appDeployment
}

type appDeployment struct {
	id, phase, cause string
	created          time.Time
}

// NewDigitalOcean starts the fake. Its app has an active deployment, d1, from a day ago.
func NewDigitalOcean(t testing.TB) *DigitalOcean {
	f := &DigitalOcean{Server: newServer(t), deployments: []*appDeployment{{"d1", "ACTIVE", "MANUAL", time.Now().Add(-24 * time.Hour)}}}
	f.get("/v2/apps", func(*http.Request) object { return object{"apps": []object{f.app()}, "meta": object{"total": 1}} })
	f.get("/v2/apps/{app}", func(*http.Request) object { return object{"app": f.app()} })
	f.get("/v2/apps/{app}/deployments", func(*http.Request) object {
		var all []object
		for _, d := range f.deployments {
			all = append(all, d.render())
		}
		return object{"deployments": all, "links": object{}, "meta": object{"total": len(all)}}
	})
	f.get("/v2/apps/{app}/deployments/{id}", func(r *http.Request) object {
		if i := slices.IndexFunc(f.deployments, func(d *appDeployment) bool { return d.id == r.PathValue("id") }); i >= 0 {
			return object{"deployment": f.deployments[i].render()}
		}
		return nil
	})
	return f
}

func (f *DigitalOcean) get(route string, render func(*http.Request) object) {
	f.routes.HandleFunc("GET "+route, func(w http.ResponseWriter, r *http.Request) {
		switch body, app := render(r), r.PathValue("app"); {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			reply(w, http.StatusUnauthorized, object{"id": "unauthorized", "message": "Unable to authenticate " + r.Header.Get("Authorization")})
		case body == nil || (app != "" && app != DigitalOceanApp):
			reply(w, http.StatusNotFound, object{"id": "not_found", "message": "The resource you requested could not be found."})
		default:
			reply(w, http.StatusOK, body)
		}
	})
}

// Deploy starts a deployment with a cause such as MANUAL or AUTO_ROLLBACK. It supersedes one that is under way.
func (f *DigitalOcean) Deploy(cause string) {
	f.change(func() {
		if newest := f.deployments[0]; !slices.Contains([]string{"ACTIVE", "ERROR", "CANCELED"}, newest.phase) {
			newest.phase = "SUPERSEDED"
		}
		f.deployments = slices.Insert(f.deployments, 0, &appDeployment{fmt.Sprint("d", len(f.deployments)+1), "PENDING_BUILD", cause, time.Now()})
	})
}

// Enter moves the newest deployment to a phase. The one before stays ACTIVE until this one is.
func (f *DigitalOcean) Enter(phase string) {
	f.change(func() {
		for _, d := range f.deployments {
			if d.phase == "ACTIVE" && phase == "ACTIVE" {
				d.phase = "SUPERSEDED"
			}
		}
		f.deployments[0].phase = phase
	})
}

func (f *DigitalOcean) app() object {
	app := object{"id": DigitalOceanApp, "spec": object{
		"name":     "shop",
		"services": []object{{"name": "api", "termination": object{"drain_seconds": 1, "grace_period_seconds": 1}}},
		"jobs":     []object{{"name": "alert", "kind": "FAILED_DEPLOY"}},
	}}
	slots := map[string]string{
		"PENDING_BUILD": "pending_deployment", "BUILDING": "in_progress_deployment",
		"DEPLOYING": "in_progress_deployment", "ACTIVE": "active_deployment",
	}
	for _, d := range f.deployments {
		if slot, ok := slots[d.phase]; ok {
			app[slot] = d.render()
		}
	}
	return app
}

func (d *appDeployment) render() object {
	body := object{"id": d.id, "phase": d.phase, "created_at": d.created.UTC(), "cause_details": object{"type": d.cause}}
	status, ok := map[string]string{"DEPLOYING": "RUNNING", "ACTIVE": "SUCCESS", "ERROR": "ERROR"}[d.phase]
	if !ok {
		body["progress"] = object{} // No steps at all, which is no success.
		return body
	}
	wait := object{"name": "wait", "status": status}
	progress := object{"total_steps": 2, "pending_steps": 1, "steps": []object{
		{"name": "build", "status": "SUCCESS"},
		{"name": "deploy", "status": status, "steps": []object{
			{"name": "initialize", "status": "SUCCESS"},
			{"name": "components", "status": status, "component_name": "api", "steps": []object{wait}},
			{"name": "alert", "status": "PENDING", "component_name": "alert"},
		}},
	}}
	switch status {
	case "SUCCESS":
		progress["success_steps"] = 1
	case "ERROR":
		wait["reason"] = object{"code": "DeployContainerHealthChecksFailed", "message": "no answer on 8080"}
	}
	body["progress"] = progress
	return body
}
