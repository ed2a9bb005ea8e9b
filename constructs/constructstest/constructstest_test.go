package constructstest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
)

// spy keeps a test's failures to itself.
type spy struct {
	testing.TB
	failures strings.Builder
}

func (s *spy) Errorf(format string, args ...any) { fmt.Fprintf(&s.failures, format, args...) }

func (s *spy) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func define(app *constructs.App) {
	s := app.Stack("s")
	s.Provider("terraform", constructs.ProviderProps{Source: "terraform.io/builtin/terraform"})
	s.Resource("terraform_data", "r", constructs.Args{"input": map[string]any{"a": []int{1, 2}, "b": 3}, "typo": 1})
}

func TestEveryCheckCanFail(t *testing.T) {
	keepNodeJS := constructs.NewApp(constructs.AppProps{OutDir: t.TempDir()})
	t.Cleanup(func() { _ = keepNodeJS.Synth() })
	input := func(a any) map[string]any { return map[string]any{"input": map[string]any{"a": a}} }
	for want, check := range map[string]func(testing.TB){
		"": func(t testing.TB) {
			s := Synth(t, define).Stack("s")
			s.HasResource("terraform_data", input([]int{1, 2}))
			s.HasProvider("terraform", nil)
			s.HasDependencies()
		},
		`no resource terraform_data with {"input":{"a":[1]}}`: func(t testing.TB) { Synth(t, define).Stack("s").HasResource("terraform_data", input([]int{1})) },
		"no data source terraform_data":                       func(t testing.TB) { Synth(t, define).Stack("s").HasData("terraform_data", nil) },
		"no provider aws":                                     func(t testing.TB) { Synth(t, define).Stack("s").HasProvider("aws", nil) },
		`want ["other"]`:                                      func(t testing.TB) { Synth(t, define).Stack("s").HasDependencies("other") },
		`An argument named "typo" is not expected`:            func(t testing.TB) { SynthHCL(t, define).Stack("s").Validate() },
		`there is no stack "x", only ["s"]`:                   func(t testing.TB) { Synth(t, define).Stack("x") },
		"the app synthesized":                                 func(t testing.TB) { SynthError(t, define) },
		`the error lacks "other"`:                             func(t testing.TB) { SynthError(t, func(app *constructs.App) { app.Stack("") }, "other") },
		"synth failed":                                        func(t testing.TB) { SynthStack(t, func(s *constructs.Stack) { s.Group("") }) },
	} {
		s, done := &spy{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			check(s)
		}()
		<-done
		if got := s.failures.String(); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got the failures %q, want %q", got, want)
		}
	}
}
