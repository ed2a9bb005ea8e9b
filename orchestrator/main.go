// Command orchestrator deploys the stacks of a CDKTF app in dependency order, and always saves and
// unlocks each stack's state.
package main

import (
	"os"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/cli"
)

func main() {
	os.Exit(cli.Execute(os.Args[1:]))
}
