//go:build unix

package harness

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/assembly"
)

// Stack describes a stack in CDKTF's format. Unless it is Bare, it has a terraform_data named "main".
type Stack struct {
	Name string
	// Group is the construct that the stack is nested in, if any.
	Group string
	// Main holds the arguments of terraform_data.main.
	Main Block
	Bare bool
	// Reads names stacks whose terraform_data.main.id goes into this one's main, as part of its input.
	// For any other cross-stack value, use Ref.
	Reads []string
	// After names stacks that this one depends on without reading them.
	After []string
	// Resources are further terraform_data resources, by name.
	Resources map[string]Block
	// Outputs maps names to values. Secrets are outputs that are marked sensitive.
	Outputs, Secrets Block
	// Variables maps names to variable blocks.
	Variables map[string]Block
	// Extra is merged into the configuration, object by object.
	Extra Block
	// Files are written into the stack's folder.
	Files map[string]string
	// Settings are gates and jobs, as a Go app would declare them in code.
	Settings    Block
	Annotations []assembly.Annotation
}

// Ref returns "${...}" for an expression of another stack, such as "terraform_data.main.output". Using
// it anywhere in a Stack adds the output, the remote state and the dependency, under CDKTF's names.
func Ref(stack, expression string) string { return "${" + Expr(stack, expression) + "}" }

// Expr is Ref without the "${" and "}", for use inside a larger expression.
func Expr(stack, expression string) string {
	return "<ref " + hex.EncodeToString([]byte(stack+" "+expression)) + ">"
}

// ExportName returns the name of the output that carries an expression to other stacks.
func ExportName(expression string) string { return logicalID("cross-stack-output-" + expression) }

var (
	encodedRef = regexp.MustCompile(`\\u003cref ([0-9a-f]+)\\u003e`)
	notInAnID  = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

func logicalID(id string) string {
	return notInAnID.ReplaceAllString(strings.ReplaceAll(id, "/", "--"), "")
}

// Write replaces the project's app, and its cdktf.json, with one that synthesizes these stacks.
// The app is a copy of the folder "app" into the output folder.
func (p *Project) Write(stacks ...Stack) {
	p.t.Helper()
	p.stacks = stacks
	config := Block{
		"language": "typescript", "app": `mkdir -p "$CDKTF_OUTDIR" && cp -R app/. "$CDKTF_OUTDIR"`,
		"projectId": "00000000-0000-4000-8000-000000000000", "sendCrashReports": "false",
	}
	if p.Settings != nil {
		config["orchestrator"] = p.Settings
	}
	maps.Copy(config, p.Config)
	p.WriteFile("cdktf.json", p.encode(config))

	p.Remove("app")
	drafts := map[string]*draft{}
	for _, stack := range stacks {
		drafts[stack.Name] = p.draft(stack)
	}
	for _, stack := range stacks {
		p.link(drafts[stack.Name], drafts)
	}
	manifest := assembly.Manifest{Version: cdktfVersion, Stacks: map[string]assembly.Stack{}}
	for name, d := range drafts {
		dir := "stacks/" + name
		p.WriteFile(path.Join("app", dir, "cdk.tf.json"), p.encode(d.config))
		for file, text := range d.Files {
			p.WriteFile(path.Join("app", dir, file), text)
		}
		if d.Settings != nil {
			p.WriteFile(path.Join("app", dir, assembly.SettingsFile), p.encode(Merge(Block{"version": 1}, d.Settings)))
		} else {
			p.Remove(path.Join("cdktf.out", dir, assembly.SettingsFile))
		}
		manifest.Stacks[name] = assembly.Stack{
			Name: name, ConstructPath: d.path(), Dependencies: slices.Compact(slices.Sorted(slices.Values(d.needs))), Annotations: d.Annotations,
			WorkingDirectory: dir, SynthesizedStackPath: dir + "/cdk.tf.json", StackMetadataPath: dir + "/metadata.json",
		}
	}
	p.WriteFile(path.Join("app", assembly.ManifestFile), "")
	check(p.t, assembly.WriteManifest(p.Path("app"), manifest))
}

// Synth runs the app without the orchestrator, so that --skip-synth and bare Terraform have stacks.
func (p *Project) Synth() {
	p.t.Helper()
	p.Exec("sh", "-c", "mkdir -p cdktf.out && cp -R app/. cdktf.out").ExpectExit(0)
}

const cdktfVersion = "0.21.0"

type draft struct {
	Stack
	config Block
	needs  []string
}

func (s Stack) path() string { return path.Join(s.Group, s.Name) }

func (p *Project) backend(stack string) (kind string, settings Block) {
	if p.Backend == nil {
		return "local", Block{"path": p.Path(localState(stack))}
	}
	return p.Backend(stack)
}

func (p *Project) draft(s Stack) *draft {
	kind, settings := p.backend(s.Name)
	d := &draft{Stack: s, config: Block{
		"//":        Block{"metadata": Block{"backend": kind, "stackName": s.Name, "version": cdktfVersion}, "outputs": Block{}},
		"terraform": Block{"backend": Block{kind: settings}},
	}}
	if kind == "cloud" {
		d.config["terraform"] = Block{"cloud": settings}
	}
	resource := func(name string, arguments Block) {
		d.set(Block{"//": Block{"metadata": Block{"path": s.path() + "/" + name, "uniqueId": name}}}, "resource", "terraform_data", name)
		d.set(arguments, "resource", "terraform_data", name)
	}
	if !s.Bare {
		resource("main", s.Main)
	}
	for _, producer := range s.Reads {
		input := Block{producer: Ref(producer, "terraform_data.main.id")}
		if own, ok := s.Main["input"]; ok {
			input["own"] = own
		}
		resource("main", Block{"input": input})
	}
	for name, arguments := range s.Resources {
		resource(name, arguments)
	}
	for name, value := range s.Outputs {
		d.output(name, Block{"value": value})
	}
	for name, value := range s.Secrets {
		d.output(name, Block{"value": value, "sensitive": true})
	}
	for name, block := range s.Variables {
		d.set(block, "variable", name)
	}
	d.config = Merge(d.config, s.Extra)
	return d
}

func (d *draft) output(id string, block Block) {
	d.set(block, "output", logicalID(id))
	d.set(Block{id: logicalID(id)}, append([]string{"//", "outputs"}, strings.Split(d.path(), "/")...)...)
}

func (d *draft) set(block Block, keys ...string) {
	for _, key := range slices.Backward(keys) {
		block = Block{key: block}
	}
	d.config = Merge(d.config, block)
}

// link turns the consumer's references into reads of remote state, and exports what they refer to.
func (p *Project) link(consumer *draft, drafts map[string]*draft) {
	for _, name := range consumer.After {
		// A stack that does not exist stays in the manifest, for tests of bad input.
		consumer.needs = append(consumer.needs, cmp.Or(drafts[name], &draft{Stack: Stack{Name: name}}).path())
	}
	reads := Block{}
	text := encodedRef.ReplaceAllStringFunc(p.encode(consumer.config), func(ref string) string {
		name, expression, _ := strings.Cut(string(must(hex.DecodeString(encodedRef.FindStringSubmatch(ref)[1]))(p.t)), " ")
		producer := drafts[name]
		if producer == nil || producer == consumer {
			p.t.Fatalf("stack %s refers to %s, which is not another stack of the app", consumer.Name, name)
		}
		producer.output("cross-stack-output-"+expression, Block{"value": "${" + expression + "}", "sensitive": true})
		consumer.needs = append(consumer.needs, producer.path())
		read := logicalID("cross-stack-reference-input-" + producer.path())
		reads[read] = remoteState(p.backend(name))
		return "data.terraform_remote_state." + read + ".outputs." + ExportName(expression)
	})
	if len(reads) > 0 {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		check(p.t, decoder.Decode(&consumer.config))
		consumer.set(reads, "data", "terraform_remote_state")
	}
}

func remoteState(kind string, settings Block) Block {
	switch kind {
	case "cloud":
		return Block{"backend": "remote", "config": settings}
	case "http", "oss", "swift", "remote":
		return Block{"backend": kind, "config": settings}
	default:
		return Block{"backend": kind, "config": settings, "workspace": "${terraform.workspace}"}
	}
}

// Merge returns the blocks merged object by object; any other later value replaces the earlier one.
func Merge(blocks ...Block) Block {
	merged := Block{}
	for _, block := range blocks {
		for key, value := range block {
			if inner, ok := value.(Block); ok {
				earlier, _ := merged[key].(Block)
				value = Merge(earlier, inner)
			}
			merged[key] = value
		}
	}
	return merged
}

func (p *Project) encode(document Block) string {
	p.t.Helper()
	return string(must(json.MarshalIndent(document, "", "  "))(p.t))
}
