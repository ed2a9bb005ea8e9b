package main

import (
	"os"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/backend"
	"github.com/cdktforchestrator/cdktf-orchestrator/stacks"
)

const (
	backendVariable = "DRILL_BACKEND"
	faultFile       = "fault"
)

// Storage waits until network is in mid-apply, and then fails. Network goes on only after that.
// Each wait ends after about two minutes.
const (
	await         = `await() { for i in $(seq 1200); do [ -e "$1" ] && return; sleep 0.1; done; exit 1; }; `
	networkScript = await + `touch network-applying; await storage-failed; echo storage has failed, and network goes on; sleep 2`
	storageScript = await + `[ -e ` + faultFile + ` ] || exit 0; await network-applying; echo the bucket quota is used up >&2; touch storage-failed; exit 1`
)

// synth synthesizes the example with its states on the drill's backend, and with the two scripts.
func synth(backendURL string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	scripts := map[string]string{"dev-network/subnets": networkScript, "dev-storage/uploads": storageScript}
	app := constructs.NewApp(constructs.AppProps{})
	stacks.Define(app)
	app.AddAspect(func(n constructs.Node) {
		switch n := n.(type) {
		case *constructs.Stack:
			url := backendURL + "/" + n.Name()
			n.Backend(backend.HTTP{Address: url, LockAddress: url, UnlockAddress: url})
		case *constructs.Resource:
			if script := scripts[n.Path()]; script != "" {
				n.Provisioner("local-exec", constructs.Args{
					"command": `eval "$SCRIPT"`, "environment": map[string]string{"SCRIPT": script}, "working_dir": dir, "quiet": true,
				})
			}
		}
	})
	return app.Synth()
}
