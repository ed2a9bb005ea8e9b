package constructs

import (
	"slices"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/assembly"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"
)

// Ready adds gates that must pass after the stack is deployed, before its dependents start.
func (s *Stack) Ready(gates ...assembly.Gate) { s.settings.Ready = append(s.settings.Ready, gates...) }

// Stopped adds gates that must pass before the stack is destroyed.
func (s *Stack) Stopped(gates ...assembly.Gate) {
	s.settings.Stopped = append(s.settings.Stopped, gates...)
}

// Reachable adds checks that must pass before Terraform is believed about what exists.
func (s *Stack) Reachable(gates ...assembly.Gate) {
	s.settings.Reachable = append(s.settings.Reachable, gates...)
}

// Jobs adds commands that run around a deploy or a destroy of the stack.
func (s *Stack) Jobs(jobs ...assembly.Job) { s.settings.Jobs = append(s.settings.Jobs, jobs...) }

// Setting lets the stack's gates and jobs use a value that Terraform computes, in any stack.
// It adds an output, sensitive if the value is a secret, and returns the text that stands for it in any
// string of an [assembly.Gate] or an [assembly.Job].
func (s *Stack) Setting(id string, value Value) string {
	output := s.Output(id, value)
	output.followsValue = true
	return assembly.Template(assembly.Piece{Output: output.LogicalID()})
}

// checkSettings refuses gates and jobs that cannot work with a stack that has these outputs.
func (s *Stack) checkSettings(outputs map[string]expr.Expr) {
	s.check(s.settings.Validate())
	checkOutputs := func(template string) (string, error) {
		return assembly.Expand(template, func(name string) (string, error) {
			if outputs[name] == nil {
				s.fail("a gate or a job uses the output %q, which this stack lacks: call this stack's Setting", name)
			}
			return "", nil
		})
	}
	// The errors are those of malformed templates, which Validate has reported.
	for _, gate := range slices.Concat(s.settings.Ready, s.settings.Stopped, s.settings.Reachable) {
		_, _ = gate.MapTemplates(checkOutputs)
	}
	for _, job := range s.settings.Jobs {
		_, _ = job.MapTemplates(checkOutputs)
	}
}
