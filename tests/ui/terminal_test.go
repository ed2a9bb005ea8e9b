//go:build unix

package ui_test

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/term"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

const columns, rows = 80, 24

func onTerminal(p *harness.Project, args ...string) *harness.Process {
	return p.Launch(harness.Command{Args: args, Terminal: true, Columns: columns, Rows: rows})
}

// screen returns what a terminal would show of the output.
func screen(output string) string {
	emulator := vt.NewEmulator(columns, rows)
	_, _ = emulator.WriteString(output)
	return emulator.String()
}

func awaitScreen(run *harness.Process, pattern string) {
	wanted := regexp.MustCompile(pattern)
	run.Await("the screen to match "+pattern, func() bool { return wanted.MatchString(screen(run.Output())) })
}

func TestLiveViewThroughAnApprovedDeploy(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	slow := p.Slow("slow")
	p.Write(
		harness.Stack{Name: "network", Main: slow.Resource(), Resources: map[string]harness.Block{"quick": {}}},
		harness.Stack{Name: "storage", Main: harness.Bad()},
		harness.Stack{Name: "web", Reads: []string{"network"}},
	)
	run := onTerminal(p, "deploy", "*")
	awaitScreen(run, `(?s)web +changes.*\(yes/no\):`)
	run.Type("yes\r")
	awaitScreen(run, `storage +failed +\S.*\nnetwork +applying +1/2 +\d.*\nweb +waiting +for network *\ndeploy \S+ 1/3`)
	slow.Release()
	result := run.Wait().ExpectExit(1).ExpectStatuses("network=applied storage=failed web=applied")
	if last := screen(result.Output()); strings.Contains(last, "░") || !strings.Contains(last, "3 stacks: 1 failed, 2 applied") {
		t.Errorf("the screen at the end:\n%s", last)
	}
}

func TestTerminalIsAsItWasAfterEveryExit(t *testing.T) {
	t.Parallel()
	signal := func(s syscall.Signal) func(*harness.Process) { return func(run *harness.Process) { run.Signal(s) } }
	for name, c := range map[string]struct {
		end  func(*harness.Process)
		exit int
	}{
		"Ctrl-C":  {func(run *harness.Process) { run.Type("\x03") }, 130},
		"SIGTERM": {signal(syscall.SIGTERM), 143},
		"SIGKILL": {signal(syscall.SIGKILL), -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t)
			slow := p.Slow("slow")
			p.Write(harness.Stack{Name: "a", Main: slow.Resource()})
			run := onTerminal(p, "deploy", "--auto-approve")
			run.AwaitStep(slow)
			awaitScreen(run, `a +applying`)
			// The modes are those of a new terminal even while the view is up, so no exit can leave them changed.
			if diff := cmp.Diff(modes(t, newTerminal(t)), modes(t, run.Terminal()), cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" {
				t.Errorf("the terminal's modes were changed:\n%s", diff)
			}
			c.end(run)
			output := run.Wait().ExpectExit(c.exit).ExpectNoOutput("\x1b[?1049h", "\x1b[?2004h").Output()
			if strings.LastIndex(output, "\x1b[?25l") > strings.LastIndex(output, "\x1b[?25h") {
				t.Error("the cursor was left hidden")
			}
			if last := screen(output); c.exit > 0 && (strings.Contains(last, "░") || !strings.Contains(last, "1 stack: 1 cancelled")) {
				t.Errorf("the screen at the end:\n%s", last)
			}
			p.ExpectNoProcesses()
		})
	}
}

func newTerminal(t *testing.T) *os.File {
	t.Helper()
	terminal, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = terminal.Close(), tty.Close() })
	return terminal
}

func modes(t *testing.T, terminal *os.File) *term.State {
	t.Helper()
	state, err := term.GetState(int(terminal.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	return state
}
