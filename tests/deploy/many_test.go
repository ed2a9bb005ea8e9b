//go:build unix && real

package deploy

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestParallelismIsTenUnlessUnlimited(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]int{"--no-color": 10, "--parallelism=-1": 11} {
		p := harness.New(t)
		slow := p.Slow("slow")
		var stacks []stack
		for i := range 11 {
			stacks = append(stacks, stack{Name: fmt.Sprint("s", i), Main: slow.Resource()})
		}
		p.Write(stacks...)
		recorder := p.Record("")
		run := p.Start("deploy", "*", "--auto-approve", flag)
		run.Await("every slot to fill", func() bool { return slow.Starts() >= want })
		slow.Release()
		run.Wait().ExpectExit(0)
		applies := recorder.Calls("apply")
		for _, call := range applies {
			running := slices.DeleteFunc(slices.Clone(applies), func(other harness.Call) bool { return other.Start > call.Start || other.End < call.Start })
			if len(running) > want {
				t.Errorf("%s: %d applies ran at once", flag, len(running))
			}
		}
	}
}

// gruntwork-io/terragrunt#5289: interleaved output hid which stacks changed or failed.
func TestTwentyNoisyStacksStayReadable(t *testing.T) {
	t.Parallel()
	const lines = 100
	p := harness.New(t)
	stacks := []stack{{Name: "bad", Main: harness.Bad()}}
	for i := range 20 {
		name := fmt.Sprintf("s%02d", i)
		// Each line comes in two writes. The command itself, which Terraform prints, does not look like one.
		noise := fmt.Sprintf(`for n in $(seq %d); do printf 'noise %%s ' %s; echo "$n ends"; done`, lines, name)
		stacks = append(stacks, stack{Name: name, Main: harness.Provisioner(noise)})
	}
	p.Write(stacks...)
	result := p.Deploy().ExpectExit(1)

	for name, entry := range result.Report().Stacks {
		row := name + `\s+applied\b.*1.*\ds`
		if name == "bad" {
			row = `bad\s+failed\b.*local-exec`
		} else {
			labelled := regexp.MustCompile(`(?m)^\W*` + name + `\b.* noise ` + name + ` \d+ ends$`)
			if got := len(labelled.FindAllString(result.Stderr, -1)); got != lines {
				t.Errorf("%s has %d whole, labelled lines", name, got)
			}
			if log := p.ReadFile(entry.Log); strings.Count(log, "noise "+name) != lines || strings.Count(log, "noise s") != lines {
				t.Errorf("the log of %s is:\n%s", name, log)
			}
		}
		if !regexp.MustCompile(row).MatchString(result.Stdout) {
			t.Errorf("no row for %s in:\n%s", name, result.Stdout)
		}
	}
}

// hashicorp/terraform-cdk#2741: an init rewrote a cached provider that another stack was running.
func TestParallelStacksShareOnePluginCacheSafely(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	packProvider(t, p, "null")
	p.WriteFile(p.Scratch("cache/.keep"), "")
	p.Env["TF_PLUGIN_CACHE_DIR"] = p.Scratch("cache")
	slow := p.Slow("slow")
	var stacks []stack
	for i := range 10 {
		s := stack{Name: fmt.Sprint("s", i), Bare: true, Extra: block{"resource": block{"null_resource": block{"r": slow.Resource()}}}}
		if i >= 8 {
			s.After = []string{"s0"} // These are not ready until others are running the provider.
		}
		stacks = append(stacks, s)
	}
	p.Write(stacks...)
	recorder := p.Record(fmt.Sprintf(`trap 'printf "end\t%%s\n" $$ >> "$log"; ls -iL --full-time %s/*/*/*/*/*/terraform-provider-* >> %s 2> /dev/null' EXIT`,
		harness.Quote(p.Scratch("cache")), harness.Quote(p.Scratch("copies"))))
	run := p.Start("deploy", "*", "--auto-approve")
	run.Await("applies to overlap", func() bool { return slow.Starts() >= 8 })
	slow.Release()
	run.Wait().ExpectExit(0)

	// Inits may overlap with other calls only if none of them writes the provider again.
	copies := slices.Compact(strings.Split(strings.TrimSpace(p.ReadFile(p.Scratch("copies"))), "\n"))
	if !strings.Contains(copies[0], "terraform-provider-null") {
		t.Fatalf("the cache holds %v", copies)
	}
	for i, init := range recorder.Calls("init") {
		if i > 0 && len(copies) == 1 {
			break
		}
		for _, other := range recorder.Calls("") {
			if other.Args[0] != "version" && init.Overlaps(other) {
				t.Errorf("%+v wrote to the cache during %+v", init, other)
			}
		}
	}
}

// packProvider replaces the mirror with one of archives, as a registry serves. Terraform only links to
// an unpacked provider, and so would never write to the cache.
func packProvider(t *testing.T, p *harness.Project, name string) {
	dir := p.Scratch("mirror/registry.terraform.io/hashicorp/" + name)
	unpacked, err := filepath.Glob(dir + "/*/*")
	if err != nil || len(unpacked) != 1 {
		t.Fatalf("the mirror has %v for %s: run `make test-real`", unpacked, name)
	}
	version, platform := filepath.Base(filepath.Dir(unpacked[0])), filepath.Base(unpacked[0])
	file, err := os.Create(fmt.Sprintf("%s/terraform-provider-%s_%s_%s.zip", dir, name, version, platform))
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(file)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.NoCompression) })
	if err := errors.Join(archive.AddFS(os.DirFS(unpacked[0])), archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	p.Remove(filepath.Dir(unpacked[0]))
}
