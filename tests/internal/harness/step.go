//go:build unix

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Step is a shell command that a test can watch, hold back and make fail. It runs as a resource's
// provisioner, or as a job or a gate.
type Step struct {
	p    *Project
	name string
}

// Step returns a step that notes its start and end in the Trace, and succeeds. Its name has no spaces.
func (p *Project) Step(name string) *Step {
	if !p.Exists(p.Scratch(traceFile)) {
		p.WriteFile(p.Scratch(traceFile), "")
	}
	return &Step{p, name}
}

// Slow returns a step that waits until it is released.
func (p *Project) Slow(name string) *Step { return p.Step(name).Hold() }

// Flaky returns a step that fails until it is healed.
func (p *Project) Flaky(name string) *Step { return p.Step(name).Break() }

// Bad returns a resource whose creation always fails.
func Bad() Block { return Provisioner("echo this resource is bad >&2; exit 1") }

// Provisioner returns a resource that runs a shell command when it is created.
func Provisioner(command string) Block {
	return Block{"provisioner": []Block{{"local-exec": Block{"command": command}}}}
}

const traceFile = "steps/trace"

// Command returns the step as a shell command.
func (s *Step) Command() string {
	return fmt.Sprintf(`cd %s && echo start %[2]s $PPID >> trace && while [ -e %[2]s.hold ]; do sleep 0.05; done`+
		` && if [ -e %[2]s.fail ]; then echo step %[2]s is broken >&2; exit 1; fi && echo end %[2]s $PPID >> trace`,
		Quote(filepath.Dir(s.p.Scratch(traceFile))), Quote(s.name))
}

// Run returns the step as the argument list of a job or a command gate.
func (s *Step) Run() []string { return []string{"sh", "-c", s.Command()} }

// Resource returns a resource that runs the step when it is created.
func (s *Step) Resource() Block { return Provisioner(s.Command()) }

// OnDestroy returns a resource that runs the step when it is destroyed.
func (s *Step) OnDestroy() Block {
	return Block{"provisioner": []Block{{"local-exec": Block{"command": s.Command(), "when": "destroy"}}}}
}

// Hold makes the step wait, once started.
func (s *Step) Hold() *Step { return s.flag(".hold", true) }

// Release lets a held step go on.
func (s *Step) Release() *Step { return s.flag(".hold", false) }

// Break makes the step fail at its end. To fail a held step: Break().Release().
func (s *Step) Break() *Step { return s.flag(".fail", true) }

// Heal makes the step succeed again.
func (s *Step) Heal() *Step { return s.flag(".fail", false) }

func (s *Step) flag(suffix string, on bool) *Step {
	if file := s.p.Scratch("steps/" + s.name + suffix); on {
		s.p.WriteFile(file, "")
	} else {
		s.p.Remove(file)
	}
	return s
}

// Starts returns how many times the step has started.
func (s *Step) Starts() int { return len(s.parents("start")) }

// Ends returns how many times the step has succeeded.
func (s *Step) Ends() int { return len(s.parents("end")) }

// ParentPID returns the process that last started the step: for a resource, Terraform itself.
func (s *Step) ParentPID() int {
	s.p.t.Helper()
	parents := s.parents("start")
	if len(parents) == 0 {
		s.p.t.Fatalf("step %s has not started", s.name)
	}
	return must(strconv.Atoi(parents[len(parents)-1]))(s.p.t)
}

func (s *Step) parents(event string) (pids []string) {
	for line := range strings.Lines(s.p.ReadFile(s.p.Scratch(traceFile))) {
		if pid, ok := strings.CutPrefix(line, event+" "+s.name+" "); ok {
			pids = append(pids, strings.TrimSpace(pid))
		}
	}
	return pids
}

// Trace returns "start NAME" and "end NAME" for every step, in the order in which they happened.
func (p *Project) Trace() (events []string) {
	text, _ := os.ReadFile(p.Scratch(traceFile)) // A project without steps has no trace.
	for line := range strings.Lines(string(text)) {
		events = append(events, strings.Join(strings.Fields(line)[:2], " "))
	}
	return events
}

// ExpectOrder fails the test unless the Trace has these events in this order, maybe with others between.
func (p *Project) ExpectOrder(events ...string) {
	p.t.Helper()
	rest := p.Trace()
	for _, event := range events {
		i := slices.Index(rest, event)
		if i < 0 {
			p.t.Fatalf("want %q in this order, but the trace is %q", events, p.Trace())
		}
		rest = rest[i+1:]
	}
}
