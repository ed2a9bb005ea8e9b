//go:build bench && linux

// Package bench measures the built orchestrator. Run it with `make bench`, on a quiet machine.
package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var (
	peers  = flag.String("peers", "orchestrator,terragrunt,cdktf-cli", "the tools that BenchmarkPeers compares with bare Terraform")
	rounds = flag.Int("rounds", 3, "how many runs each median of BenchmarkPeers is taken from")
)

// A phase is one deploy of the app. They run in this order.
type phase int

const (
	first   phase = iota // Nothing is initialized or deployed.
	noOp                 // Everything is deployed, and every stack is checked against the real world.
	oneLeaf              // One stack of the last layer has changed.
	phases
)

func (p phase) String() string { return [...]string{"first", "no-op", "one-leaf"}[p] }

const (
	layers, layerWidth = 4, 5
	stackResources     = 5
	// slowAPI is a state that every plan reads, and that answers as slowly as a cloud's API.
	slowAPI = "slow-api"
)

// BenchmarkPeers deploys 20 stacks in 4 layers with each tool in turn, and reports the ratio of each
// median to that of bare Terraform. Synthesis is not timed, and all stacks may run at once.
func BenchmarkPeers(b *testing.B) {
	for _, latency := range []time.Duration{0, 2 * time.Second} {
		b.Run(fmt.Sprint("latency=", latency), func(b *testing.B) {
			names := append([]string{floor}, strings.Split(*peers, ",")...)
			times := map[string][phases][]time.Duration{}
			for range *rounds {
				for _, name := range names {
					all := times[name]
					for phase, took := range deployPhases(b, name, latency) {
						all[phase] = append(all[phase], took)
					}
					times[name] = all
				}
			}
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
			fmt.Fprintf(table, "\nlatency %v\t%v\t%v\t%v\n", latency, first, noOp, oneLeaf)
			for _, name := range names {
				fmt.Fprint(table, name)
				for phase := range phases {
					seconds := median(times[name][phase]).Seconds()
					ratio := seconds / median(times[floor][phase]).Seconds()
					fmt.Fprintf(table, "\t%.2f s, %.2fx", seconds, ratio)
					if name == orchestrator {
						b.ReportMetric(ratio, phase.String()+"/floor")
					}
				}
				fmt.Fprintln(table)
			}
			check(b, table.Flush())
			b.ReportMetric(0, "ns/op")
		})
	}
}

// deployPhases times one tool on a new project, and checks the state after each phase.
func deployPhases(b *testing.B, name string, latency time.Duration) (took [phases]time.Duration) {
	tool, known := tools[name]
	if !known {
		b.Fatalf("-peers: unknown tool %q", name)
	}
	p := harness.New(b)
	p.UseEngine(harness.Terraform115)
	backend := p.UseHTTPBackend()
	backend.SetRaw(slowAPI, []byte(`{"version": 4, "serial": 1, "lineage": "slow", "outputs": {}, "resources": []}`))
	backend.Before(func(r harness.Request) {
		if r.Stack == slowAPI {
			time.Sleep(latency)
		}
	})
	for phase := range phases {
		stacks := layered(layers*layerWidth, layerWidth)
		sizes := map[string]int{}
		for n := range stacks {
			stack := &stacks[n]
			sizes[stack.Name] = stackResources
			if phase == oneLeaf && stack.Name == leaf {
				sizes[stack.Name]++
			}
			withRandomIDs(stack, sizes[stack.Name])
			if latency > 0 {
				stack.Extra["data"] = harness.Block{"terraform_remote_state": harness.Block{
					slowAPI: harness.Block{"backend": "http", "config": backend.Config(slowAPI)},
				}}
			}
		}
		p.Write(stacks...)
		p.Synth()
		deploy := tool(b, p, stacks, phase)
		began := time.Now()
		deploy()
		took[phase] = time.Since(began)

		backend.ExpectUnlocked()
		for stack, size := range sizes {
			if created := backend.State(stack).Created(); len(created) != size {
				b.Fatalf("after %s's %v deploy, %s holds %v", name, phase, stack, created)
			}
		}
	}
	return took
}

// withRandomIDs gives a stack a real provider's resources, which hold a value of each stack that it is after.
func withRandomIDs(stack *harness.Stack, count int) {
	keepers, resources := harness.Block{}, harness.Block{}
	for _, need := range stack.After {
		keepers[need] = harness.Ref(need, "random_id.r0.hex")
	}
	for n := range count {
		resources[fmt.Sprint("r", n)] = harness.Block{"byte_length": 4, "keepers": keepers}
	}
	stack.Bare = true
	stack.Extra = harness.Block{
		"terraform": harness.Block{"required_providers": harness.Block{"random": harness.Block{"source": "hashicorp/random", "version": "~> 3.7"}}},
		"resource":  harness.Block{"random_id": resources},
	}
}

var leaf = stackName(layers-1, 0)

func stackName(layer, column int) string { return fmt.Sprintf("s%dx%d", layer, column) }

// layered returns stacks in dependency order, each after two of the layer above.
func layered(count, width int) []harness.Stack {
	stacks := make([]harness.Stack, count)
	for n := range stacks {
		layer, column := n/width, n%width
		stacks[n].Name = stackName(layer, column)
		if layer > 0 {
			stacks[n].After = []string{stackName(layer-1, column), stackName(layer-1, (column+1)%width)}
		}
	}
	return stacks
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
