package fakes

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// MarathonApp is the id of the fake's only app.
const MarathonApp = "/shop/api"

// Marathon runs one app, which has a health check.
type Marathon struct {
	*Server
	// version and configured count minutes.
	version, configured int
	release             string
	instances           int
	deleted             bool
	tasks               []marathonTask
	// action is what the running deployment does, if there is one.
	action  string
	failure object
}

type marathonTask struct {
	version int
	healthy bool
}

// MarathonVersion returns the app's nth version.
func MarathonVersion(n int) string {
	return time.Date(2025, 1, 2, 10, n, 0, 0, time.UTC).Format("2006-01-02T15:04:05.000Z")
}

// NewMarathon starts the fake. Version 1 of its app, labelled release=v1, has two healthy tasks,
// and one that failed long ago.
func NewMarathon(t testing.TB) *Marathon {
	f := &Marathon{Server: newServer(t), version: 1, configured: 1, release: "v1", instances: 2, tasks: []marathonTask{{1, true}, {1, true}}}
	f.CrashTask("an old failure")
	f.routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch path := r.URL.Path; {
		case r.Header.Get("Authorization") != "token="+Token && (user != "deployer" || password != Token):
			reply(w, http.StatusUnauthorized, object{"message": "Invalid " + r.Header.Get("Authorization")})
		case path == "/v2/deployments":
			reply(w, http.StatusOK, f.deployments())
		case path == "/v2/queue":
			reply(w, http.StatusOK, object{"queue": f.queue()})
		case path == "/v2/apps"+MarathonApp && !f.deleted:
			reply(w, http.StatusOK, object{"app": f.app()})
		case strings.HasPrefix(path, "/v2/apps/"):
			reply(w, http.StatusNotFound, object{"message": "App '" + path[len("/v2/apps"):] + "' does not exist"})
		default:
			reply(w, http.StatusInternalServerError, object{"message": "Not found"})
		}
	})
	return f
}

// Deploy changes the app's configuration. A rollback is the same: it gets a new version too.
func (f *Marathon) Deploy(release string) {
	f.change(func() {
		f.version++
		f.configured, f.release, f.action = f.version, release, "RestartApplication"
	})
}

// Scale changes the number of instances, and so the version but not the configuration.
func (f *Marathon) Scale(instances int) {
	f.change(func() {
		f.version++
		f.instances, f.action = instances, "ScaleApplication"
	})
}

// Delete removes the app's definition at once, and starts a deployment that kills its tasks.
func (f *Marathon) Delete() { f.change(func() { f.deleted, f.action = true, "StopApplication" }) }

// ReplaceTasks gives the app as many tasks of its present version as it wants.
func (f *Marathon) ReplaceTasks(healthy bool) {
	f.change(func() { f.tasks = slices.Repeat([]marathonTask{{f.version, healthy}}, f.instances) })
}

// CrashTask records the failure of a task of the present version.
func (f *Marathon) CrashTask(message string) {
	f.change(func() {
		f.failure = object{"state": "TASK_FAILED", "message": message, "version": MarathonVersion(f.version)}
	})
}

// EndDeployment takes the deployment off the list, as success, failure and a forced cancel all do.
func (f *Marathon) EndDeployment() { f.change(func() { f.action = "" }) }

func (f *Marathon) app() object {
	tasks, deployments, healthy := []object{}, []object{}, 0
	for _, task := range f.tasks {
		tasks = append(tasks, object{"state": "TASK_RUNNING", "version": MarathonVersion(task.version), "healthCheckResults": []object{{"alive": task.healthy}}})
		if task.healthy {
			healthy++
		}
	}
	if f.action != "" {
		deployments = append(deployments, object{"id": "9f"})
	}
	return object{
		"id": MarathonApp, "version": MarathonVersion(f.version), "versionInfo": object{"lastConfigChangeAt": MarathonVersion(f.configured)},
		"labels": object{"release": f.release}, "healthChecks": []object{{"path": "/health"}}, "instances": f.instances,
		"tasksStaged": 0, "tasksRunning": len(tasks), "tasksHealthy": healthy, "tasksUnhealthy": len(tasks) - healthy,
		"tasks": tasks, "deployments": deployments, "lastTaskFailure": f.failure,
	}
}

// deployments always has one of another app, which never ends.
func (f *Marathon) deployments() []object {
	running := []object{{"id": "other", "affectedApps": []string{MarathonApp + "-docs"}, "currentStep": 1, "totalSteps": 1}}
	if f.action == "" {
		return running
	}
	action := object{"action": f.action, "app": MarathonApp}
	if f.action == "RestartApplication" {
		action["readinessCheckResults"] = []object{{"name": "warm", "ready": false, "lastResponse": object{"status": 503}}}
	}
	return append(running, object{"id": "9f", "affectedApps": []string{MarathonApp}, "currentStep": 2, "totalSteps": 3, "currentActions": []object{action}})
}

func (f *Marathon) queue() []object {
	if len(f.tasks) >= f.instances {
		return []object{}
	}
	return []object{{"app": object{"id": MarathonApp}, "processedOffersSummary": object{"rejectSummaryLastOffers": []object{
		{"reason": "UnfulfilledRole", "declined": 0, "processed": 3},
		{"reason": "InsufficientMemory", "declined": 3, "processed": 3},
	}}}}
}
