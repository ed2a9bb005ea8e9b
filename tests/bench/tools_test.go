//go:build bench && linux

package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

const floor, orchestrator = "terraform", "orchestrator"

// A tool gets ready to deploy a synthesized project, and returns the part that is timed.
type tool func(b *testing.B, p *harness.Project, stacks []harness.Stack, phase phase) (deploy func())

var tools = map[string]tool{floor: bareTerraform, orchestrator: ourselves, "terragrunt": terragrunt, "cdktf-cli": cdktfCLI}

func deployAll(stacks []harness.Stack) []string {
	return []string{"deploy", "*", "--auto-approve", "--skip-synth", "--parallelism", strconv.Itoa(len(stacks))}
}

func ourselves(b *testing.B, p *harness.Project, stacks []harness.Stack, phase phase) func() {
	program, args := harness.Binary(b), deployAll(stacks)
	if phase == oneLeaf {
		args = append(args, "--changed")
	}
	return func() { p.Exec(program, args...).ExpectExit(0) }
}

func cdktfCLI(_ *testing.B, p *harness.Project, stacks []harness.Stack, phase phase) func() {
	if phase == first {
		p.UseNode()
	}
	return func() { p.Exec("cdktf", append(deployAll(stacks), "--skip-provider-lock")...).ExpectExit(0) }
}

func terragrunt(b *testing.B, p *harness.Project, stacks []harness.Stack, _ phase) func() {
	for _, stack := range stacks {
		paths := []string{}
		for _, need := range stack.After {
			paths = append(paths, "../"+need)
		}
		list, err := json.Marshal(paths)
		check(b, err)
		p.WriteFile("units/"+stack.Name+"/terragrunt.hcl", fmt.Sprintf("dependencies {\n  paths = %s\n}\n", list))
		p.WriteFile("units/"+stack.Name+"/main.tf.json", p.ReadFile("cdktf.out/stacks/"+stack.Name+"/cdk.tf.json"))
	}
	command := harness.Command{
		Program: harness.Tool(b, "terragrunt"), Dir: "units",
		Args: []string{"run", "--all", "--non-interactive", "--parallelism", strconv.Itoa(len(stacks)), "--tf-path", harness.Terraform115.Path(b), "--", "apply"},
		Env:  []string{"TG_TELEMETRY_TRACE_EXPORTER=none", "TG_TELEMETRY_METRIC_EXPORTER=none"},
	}
	return func() { p.Launch(command).Wait().ExpectExit(0) }
}

// bareTerraform is told in advance which calls are needed: init and apply in dependency order the
// first time, every plan at once for the no-op, and one apply for the leaf.
func bareTerraform(b *testing.B, p *harness.Project, stacks []harness.Stack, phase phase) func() {
	program := harness.Terraform115.Path(b)
	terraform := func(stack string, args ...string) error {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = p.Path("cdktf.out/stacks/"+stack), p.Environ()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s in %s: %w\n%s", cmd, stack, err, output)
		}
		return nil
	}
	return func() {
		var group sync.WaitGroup
		cores, failures := make(chan struct{}, runtime.NumCPU()), make([]error, len(stacks))
		applied := map[string]chan struct{}{}
		for _, stack := range stacks {
			applied[stack.Name] = make(chan struct{})
		}
		for n, stack := range stacks {
			switch {
			case phase == first:
				cores <- struct{}{} // Inits start in dependency order, one a core.
				group.Go(func() {
					defer close(applied[stack.Name])
					initErr := terraform(stack.Name, "init")
					<-cores
					for _, need := range stack.After {
						<-applied[need]
					}
					failures[n] = errors.Join(initErr, terraform(stack.Name, "apply", "-auto-approve"))
				})
			case phase == noOp:
				group.Go(func() { failures[n] = terraform(stack.Name, "plan", "-detailed-exitcode") })
			case stack.Name == leaf:
				failures[n] = terraform(leaf, "apply", "-auto-approve")
			}
		}
		group.Wait()
		check(b, errors.Join(failures...))
	}
}
