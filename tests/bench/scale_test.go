//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var deployEverything = []string{"deploy", "*", "--auto-approve", "--skip-synth"}

// chained synthesizes ten layers of stacks, each reading two of the layer above.
func chained(p *harness.Project, count int) {
	stacks := layered(count, count/10)
	for n := range stacks {
		stacks[n].Reads = stacks[n].After
	}
	p.Write(stacks...)
	p.Synth()
}

// deployTwice measures a first deploy and a no-op, and checks what each did to every stack.
func deployTwice(b *testing.B, p *harness.Project, count int) {
	for _, run := range []struct{ prefix, status string }{{"first-", "applied"}, {"no-op-", "unchanged"}} {
		measure(b, p, append(deployEverything, "--report", "report.json")...).report(b, run.prefix)
		var report harness.Report
		p.ReadJSON("report.json", &report)
		for name, stack := range report.Stacks {
			if stack.Status != run.status {
				b.Fatalf("%s is %s, want %s", name, stack.Status, run.status)
			}
		}
		if len(report.Stacks) != count {
			b.Fatalf("the report has %d stacks, want %d", len(report.Stacks), count)
		}
	}
}

// BenchmarkStandIn shows our own cost, with a script that answers at once in place of Terraform.
func BenchmarkStandIn(b *testing.B) {
	for _, count := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint("stacks=", count), func(b *testing.B) {
			p := harness.New(b)
			useStandIn(b, p)
			chained(p, count)
			deployTwice(b, p, count)
		})
	}
}

// useStandIn first has real Terraform make the state and the empty plan that the stand-in copies.
func useStandIn(b *testing.B, p *harness.Project) {
	p.Write(harness.Stack{Name: "model"}, harness.Stack{Name: "reader", Reads: []string{"model"}})
	p.Synth()
	for _, args := range [][]string{{"init"}, {"apply", "-auto-approve"}, {"plan", "-out", p.Path("empty.tfplan")}} {
		p.Terraform("model", args...).ExpectExit(0)
	}
	p.WriteFile("deployed.tfstate", p.ReadFile("terraform.model.tfstate"))
	standIn, err := filepath.Abs("testdata/terraform")
	check(b, err)
	p.Env["TERRAFORM_BINARY_NAME"], p.Env["PROJECT"] = standIn, p.Dir
}

// BenchmarkRealTerraform deploys many stacks to an http backend.
func BenchmarkRealTerraform(b *testing.B) {
	for _, count := range []int{20, 200} {
		b.Run(fmt.Sprint("stacks=", count), func(b *testing.B) {
			p := harness.New(b)
			p.UseEngine(harness.Terraform115)
			backend := p.UseHTTPBackend()
			chained(p, count)
			deployTwice(b, p, count)
			backend.ExpectUnlocked()
		})
	}
}

// BenchmarkListing times the commands that only read the manifest, at 1,000 stacks.
func BenchmarkListing(b *testing.B) {
	p := harness.New(b)
	chained(p, 1000)
	for _, command := range []string{"list", "graph", "matrix"} {
		b.Run(command, func(b *testing.B) {
			var times []time.Duration
			for range 11 {
				times = append(times, measure(b, p, command, "--skip-synth").wall)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times).Seconds()*1000, "median-ms")
		})
	}
}

const megabyte = 1 << 20

// BenchmarkProvisionerOutput shows that memory does not grow with what a stack prints.
// Terraform itself spends a second on each megabyte, so the stand-in prints the gigabyte.
func BenchmarkProvisionerOutput(b *testing.B) {
	const mostFromTerraform = 10
	for _, size := range []int{mostFromTerraform, 1024} {
		b.Run(fmt.Sprint("MB=", size), func(b *testing.B) {
			p := harness.New(b)
			p.UseEngine(harness.Terraform115)
			line := strings.Repeat("x", 1023)
			if size > mostFromTerraform {
				useStandIn(b, p)
				p.Env["NOISE"], p.Env["NOISE_LINES"] = line, fmt.Sprint(size*1024)
			}
			noise := fmt.Sprintf("yes %s | head -c %d", line, size*megabyte)
			p.Write(harness.Stack{Name: "noisy", Main: harness.Provisioner(noise)})
			p.Synth()
			measure(b, p, append(deployEverything, "--report", "report.json")...).report(b, "")
			var report harness.Report
			p.ReadJSON("report.json", &report)
			expectSize(b, p.Path(report.Stacks["noisy"].Log), size)
		})
	}
}

// BenchmarkLargeState changes one small resource beside many large ones.
func BenchmarkLargeState(b *testing.B) {
	// terraform_data stores its input twice, so each instance is half a megabyte.
	const instancesAMegabyte, inputBytes = 2, megabyte / 4
	for _, size := range []int{1, 50} {
		b.Run(fmt.Sprint("MB=", size), func(b *testing.B) {
			p := harness.New(b)
			p.UseEngine(harness.Terraform115)
			large := harness.Block{"count": size * instancesAMegabyte, "input": strings.Repeat("x", inputBytes) + "${count.index}"}
			for _, run := range []string{"first-", "change-"} {
				p.Write(harness.Stack{Name: "large", Main: harness.Block{"input": run}, Resources: map[string]harness.Block{"large": large}})
				p.Synth()
				measure(b, p, deployEverything...).report(b, run)
			}
			expectSize(b, p.Path("terraform.large.tfstate"), size)
		})
	}
}

func expectSize(b *testing.B, path string, megabytes int) {
	info, err := os.Stat(path)
	check(b, err)
	if info.Size() < int64(megabytes)*megabyte {
		b.Fatalf("%s has %d bytes, want at least %d MB", path, info.Size(), megabytes)
	}
}
