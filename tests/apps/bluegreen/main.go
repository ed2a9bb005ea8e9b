// A blue/green deploy of real local processes. demo.sh runs it.
//
// A real app would name its release in code. Here $COLOR and $WEB_PORT stand in for that edit.
package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/assembly"
)

func main() {
	app := constructs.NewApp(constructs.AppProps{})
	color := cmp.Or(os.Getenv("COLOR"), "blue")
	router := newRouter(app, cmp.Or(os.Getenv("ROUTER_PORT"), "18080"))
	web := newWeb(app, color, cmp.Or(os.Getenv("WEB_PORT"), "18081"))
	newTraffic(app, router, web, color)
	if err := app.Synth(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// newRouter adds the address that clients use, and returns it.
func newRouter(app *constructs.App, port string) constructs.Ref[string] {
	s := app.Stack("router")
	url := newProcess(s, "router", port)
	s.Ready(assembly.Gate{HTTP: &assembly.HTTPGate{URL: s.Setting("url", url) + "/health"}})
	return url
}

// newWeb adds one release, and returns its address.
func newWeb(app *constructs.App, color, port string) constructs.Ref[string] {
	s := app.Stack("web-" + color)
	url := newProcess(s, color, port)
	own := s.Setting("url", url)
	s.Ready(assembly.Gate{
		HTTP: &assembly.HTTPGate{URL: own + "/health", JSON: map[string]string{"state": "serving"}},
	})
	s.Jobs(assembly.Job{Name: "drain", On: assembly.PreDestroy, Run: []string{"curl", "-fsS", "-X", "POST", own + "/drain"}})
	s.Stopped(assembly.Gate{
		HTTP:    &assembly.HTTPGate{URL: own + "/health", JSON: map[string]string{"state": "draining", "requests": "0"}},
		Timeout: assembly.Duration(2 * time.Minute),
	})
	return url
}

// newTraffic points the router at a release. It depends on both, so it waits for their ready gates.
func newTraffic(app *constructs.App, router, web constructs.Ref[string], color string) {
	s := app.Stack("traffic")
	route := s.Resource("terraform_data", "route", constructs.Args{"triggers_replace": constructs.List(router, web)})
	route.Provisioner("local-exec", constructs.Args{
		"command":     `curl -fsS -d "to=$WEB" "$ROUTER/route"`,
		"environment": constructs.Args{"ROUTER": router, "WEB": web},
	})
	s.Ready(assembly.Gate{HTTP: &assembly.HTTPGate{URL: s.Setting("url", router), Body: color}})
}

// newProcess behaves like many a cloud resource: it is created before it serves, and its
// deletion cuts off whatever it is doing.
func newProcess(s *constructs.Stack, role, port string) (url constructs.Ref[string]) {
	server, err := filepath.Abs(filepath.Join("bin", "server"))
	if err != nil {
		s.AddError(err.Error())
	}
	process := s.Resource("terraform_data", "process", constructs.Args{"input": "http://127.0.0.1:" + port, "triggers_replace": port})
	process.Provisioner("local-exec", constructs.Args{
		"command":     `nohup "$SERVER" "$ROLE" "$PORT" >/dev/null 2>&1 &`,
		"environment": constructs.Args{"SERVER": server, "ROLE": role, "PORT": port},
	})
	process.Provisioner("local-exec", constructs.Args{
		"when":        "destroy",
		"command":     `curl -s -X POST "$URL/exit" || true`,
		"environment": constructs.Args{"URL": constructs.Self[string]("input")},
	})
	return constructs.Attr[string](process, "output")
}
