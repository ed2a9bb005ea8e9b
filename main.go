// The example app: four stacks for each of two environments. It needs no account and no download.
package main

import (
	"fmt"
	"os"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/stacks"
)

func main() {
	app := constructs.NewApp(constructs.AppProps{})
	stacks.Define(app)
	if err := app.Synth(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
