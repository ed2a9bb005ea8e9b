package constructs

import (
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"
)

// ModuleProps say which module to call, and how.
type ModuleProps struct {
	// Source is a registry address, a URL, or a folder that starts with "./" or "../" from cdktf.json.
	// A folder is copied into the synthesized stack.
	Source string
	// Version is a constraint for a registry module.
	Version string
	// Args are the module's input variables.
	Args Args
	// InPlace leaves a local Source as it is, so that Terraform reads it from the stack's synthesized folder.
	InPlace bool
}

// Module is a call of a Terraform module. [Attr] refers to its outputs.
type Module struct {
	repeatable

	// localSource is the absolute path of a module that is copied.
	localSource string
	providers   map[string]*Provider
	movedFrom   []string
}

var moduleMetaArguments = map[string]string{
	"count": "Count", "for_each": "ForEach", "depends_on": "DependsOn", "providers": "PassProvider",
	"source": "ModuleProps.Source", "version": "ModuleProps.Version",
}

// Module calls a Terraform module.
func (s *scope) Module(id string, props ModuleProps) *Module {
	m := &Module{providers: map[string]*Provider{}}
	addElement(m, s, kindModule, id, props.Args.block())
	m.refuseMetaArguments(moduleMetaArguments)
	m.body["source"] = expr.String(props.Source)
	if props.Version != "" {
		m.body["version"] = expr.String(props.Version)
	}
	if props.Source == "" {
		m.fail("a module needs a Source")
	} else if isLocalSource(props.Source) && !props.InPlace {
		m.localSource = s.app.projectPath(props.Source)
	}
	return m
}

func isLocalSource(source string) bool {
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// PassProvider gives the module one of the stack's providers, under the name that the module uses for it,
// such as "aws" or "aws.replica".
func (m *Module) PassProvider(name string, provider *Provider) { m.providers[name] = provider }

func (u *unit) completeModule(m *Module, body expr.Block) {
	if len(m.providers) > 0 {
		providers := expr.Object{}
		for name, provider := range m.providers {
			providers[name] = u.providerReference(&m.element, provider)
		}
		body["providers"] = expr.Merge(body["providers"], providers)
	}
	if m.localSource != "" {
		body["source"] = expr.String(u.copyModules(m))
	}
	u.addMoves(&m.element, m.movedFrom)
}
