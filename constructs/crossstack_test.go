package constructs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/backend"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/constructstest"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/fn"
)

// The expected names were recorded from cdktf 0.21.0.
func TestExportNamesEqualCDKTFs(t *testing.T) {
	var want []string
	app := constructstest.Synth(t, func(app *constructs.App) {
		from, to := app.Group("grp").Stack("src.1"), app.Stack("to")
		from.Provider("random", constructs.ProviderProps{})
		from.Provider("local", constructs.ProviderProps{})
		pet, many := from.Resource("random_pet", "pet", nil), from.Resource("random_pet", "many", nil)
		many.ForEach(constructs.EachOfSet(constructs.Lit([]string{"a"})))
		attr := constructs.Attr[any]
		for name, value := range map[string]constructs.Value{
			"random_petpetid":              attr(pet, "id"),
			"random_petnet_vpc_189A1278id": attr(from.Group("net").Resource("random_pet", "vpc", nil), "id"),
			"random_petpet":                pet,
			"random_petpetrule0port":       attr(attr(pet, "rule[0]"), "port"),
			"random_petpetkeepersk":        attr(pet, `keepers["k"]`),
			"random_petmanyid":             attr(many, "[*].id"),
			"datalocal_filedcontent":       attr(from.Data("local_file", "d", nil), "content"),
			"modulemodout":                 attr(from.Module("mod", constructs.ModuleProps{Source: "a/b/c"}), "out"),
			"varv":                         constructs.Variable(from, "v", constructs.VariableProps[string]{}),
			"locall":                       constructs.Local(from, "l", constructs.Lit(1)),
		} {
			to.Output(name, value)
			want = append(want, name)
		}
	})
	from, to := app.Stack("src.1"), app.Stack("to")
	to.HasDependencies("grp/src.1")
	for _, name := range want {
		expectJSON(t, from, "true", "output", "cross-stack-output-"+name, "sensitive")
		expectJSON(t, to, `{"value": "${data.terraform_remote_state.cross-stack-reference-input-grp--src1.outputs.cross-stack-output-`+name+`}"}`, "output", name)
	}
	expectJSON(t, from, `"cross-stack-output-random_petpetid"`, "//", "outputs", "grp", "src.1", "cross-stack-output-random_pet.pet.id")
}

func TestFunctionsRunInTheConsumer(t *testing.T) {
	app := constructstest.Synth(t, func(app *constructs.App) {
		name := output(data(app.Stack("a"), "r", "x"))
		app.Stack("b").Output("loud", fn.Upper(name))
	})
	expectJSON(t, app.Stack("a"), `{"cross-stack-output-terraform_dataroutput": {"sensitive": true, "value": "${terraform_data.r.output}"}}`, "output")
	expectJSON(t, app.Stack("b"), `"${upper(data.terraform_remote_state.cross-stack-reference-input-a.outputs.cross-stack-output-terraform_dataroutput)}"`,
		"output", "loud", "value")
}

func TestConsumersReadEachBackend(t *testing.T) {
	workDir, err := os.Getwd()
	must(t, err)
	workDir, err = filepath.EvalSymlinks(workDir)
	must(t, err)
	const workspaces = `"workspace_dir": "../a/terraform.tfstate.d"`
	const inWorkspace = `, "workspace": "${terraform.workspace}"`
	for _, c := range []struct {
		backend constructs.Backend
		want    string
	}{
		{backend.Local{}, fmt.Sprintf(`"local", "config": {"path": %q, `+workspaces+`}`, filepath.Join(workDir, "terraform.a.tfstate")) + inWorkspace},
		{backend.Local{Path: "own.tfstate"}, `"local", "config": {"path": "../a/own.tfstate", ` + workspaces + `}` + inWorkspace},
		{backend.Local{Path: "/a", WorkspaceDir: "own"}, `"local", "config": {"path": "/a", "workspace_dir": "../a/own"}` + inWorkspace},
		{backend.Local{Path: "../../../a.tfstate"}, `"local", "config": {"path": "../../../a.tfstate", ` + workspaces + `}` + inWorkspace},
		{
			backend.S3{Bucket: "b", Key: "k", UseLockfile: true, AssumeRole: backend.S3Role{RoleARN: "r"}, Extra: map[string]any{"max_retries": 0}},
			`"s3", "config": {"bucket": "b", "key": "k", "use_lockfile": true, "assume_role": {"role_arn": "r"}, "max_retries": 0}` + inWorkspace,
		},
		{backend.GCS{Bucket: "b"}, `"gcs", "config": {"bucket": "b"}` + inWorkspace},
		{
			backend.AzureRM{StorageAccountName: "s", ContainerName: "c", Key: "k"},
			`"azurerm", "config": {"storage_account_name": "s", "container_name": "c", "key": "k"}` + inWorkspace,
		},
		{backend.Consul{Path: "p"}, `"consul", "config": {"path": "p"}` + inWorkspace},
		{backend.COS{Bucket: "b"}, `"cos", "config": {"bucket": "b"}` + inWorkspace},
		{&backend.PG{SchemaName: "s"}, `"pg", "config": {"schema_name": "s"}` + inWorkspace},
		{backend.HTTP{Address: "u", Password: "${p}"}, `"http", "config": {"address": "u", "password": "$${p}"}`},
		{backend.OSS{Bucket: "b"}, `"oss", "config": {"bucket": "b"}`},
		{backend.Swift{Container: "c"}, `"swift", "config": {"container": "c"}`},
		{
			backend.Remote{Organization: "o", Workspaces: backend.RemoteWorkspaces{Prefix: "p"}},
			`"remote", "config": {"organization": "o", "workspaces": {"prefix": "p"}}`,
		},
		{
			backend.Cloud{Organization: "o", Workspaces: backend.CloudWorkspaces{Name: "n", Project: "p"}},
			`"remote", "config": {"organization": "o", "workspaces": {"name": "n"}}`,
		},
	} {
		app := constructstest.Synth(t, func(app *constructs.App) {
			a := app.Stack("a")
			app.Stack("b").Output("o", output(data(a, "r", 1)))
			a.Backend(c.backend)
		})
		expectJSON(t, app.Stack("b"), `{"backend": `+c.want+`}`, "data", "terraform_remote_state", "cross-stack-reference-input-a")
	}
}

func TestBackendSettingsAreVerbatim(t *testing.T) {
	s := constructstest.SynthStack(t, func(s *constructs.Stack) { s.Backend(backend.HTTP{Address: "u", Password: "${p}"}) })
	expectJSON(t, s, `{"backend": {"http": {"address": "u", "password": "${p}"}}}`, "terraform")
	s = constructstest.SynthStack(t, func(s *constructs.Stack) {
		s.Backend(backend.Cloud{Workspaces: backend.CloudWorkspaces{Tags: []string{"t"}}})
	})
	expectJSON(t, s, `{"cloud": {"workspaces": {"tags": ["t"]}}}`, "terraform")
}

func TestConsumersReadAnOverriddenBackend(t *testing.T) {
	app := constructstest.Synth(t, func(app *constructs.App) {
		b, a := app.Stack("b"), app.Stack("a")
		b.Output("o", output(data(a, "r", 1)))
		a.Backend(backend.GCS{Bucket: "old"})
		a.Override("terraform.backend.gcs.bucket", "new")
	})
	app.Stack("b").HasData("terraform_remote_state", map[string]any{"config": map[string]any{"bucket": "new"}})
}

func TestDependsOn(t *testing.T) {
	app := constructstest.Synth(t, func(app *constructs.App) {
		a, b, c := app.Stack("a"), app.Stack("b"), app.Stack("c")
		first, second := b.Group("first"), b.Group("second")
		data(first, "Default", 1)
		first.Module("m", constructs.ModuleProps{Source: "a/b/c"}).SetLogicalID("m")
		data(second, "Default", 2)
		second.DependsOn(first, data(a, "far", 3))
		c.DependsOn(b)
	})
	expectJSON(t, app.Stack("b"), `{"input": 2, "depends_on": ["module.m", "terraform_data.first"]}`, "resource", "terraform_data", "second")
	app.Stack("b").HasDependencies("a")
	app.Stack("c").HasDependencies("b")
	expectJSON(t, app.Stack("b"), "null", "data")
	expectJSON(t, app.Stack("a"), "null", "output")
}

func TestAStackWithinAStackIsItsOwn(t *testing.T) {
	app := constructstest.Synth(t, func(app *constructs.App) {
		outer := app.Stack("outer")
		inner := outer.Stack("inner")
		data(inner, "r", 1)
		outer.DependsOn(inner)
	})
	app.Stack("outer").HasDependencies("outer/inner")
	expectJSON(t, app.Stack("outer"), "null", "resource")
	expectJSON(t, app.Stack("inner"), `{"terraform_data": {"r": {"input": 1}}}`, "resource")
}

func TestRemoteStateOutsideTheApp(t *testing.T) {
	s := constructstest.SynthStack(t, func(s *constructs.Stack) {
		legacy := s.RemoteState("legacy", backend.GCS{Bucket: "b"})
		legacy.Workspace(constructs.Lit("prod"))
		legacy.Defaults(constructs.Args{"zone": "a"})
		s.Output("zone", constructs.Attr[string](legacy, "zone"))
	})
	s.HasDependencies()
	expectJSON(t, s, `{"legacy": {"backend": "gcs", "config": {"bucket": "b"}, "workspace": "prod", "defaults": {"zone": "a"}}}`, "data", "terraform_remote_state")
	expectJSON(t, s, `"${data.terraform_remote_state.legacy.outputs.zone}"`, "output", "zone", "value")
}

func TestSecretsAreMarkedOnlyOnRequest(t *testing.T) {
	app := constructstest.Synth(t, func(app *constructs.App) {
		password := constructs.Variable(app.Stack("a"), "p", constructs.VariableProps[string]{Sensitive: true})
		b := app.Stack("b")
		data(b, "plain", password)
		data(b, "marked", fn.Sensitive(password))
		b.Output("hidden", password).Sensitive()
		b.Output("shown", fn.Nonsensitive(fn.SHA1(password)))
	})
	const read = "data.terraform_remote_state.cross-stack-reference-input-a.outputs.cross-stack-output-varp"
	expectJSON(t, app.Stack("b"), `{"plain": {"input": "${`+read+`}"}, "marked": {"input": "${sensitive(`+read+`)}"}}`, "resource", "terraform_data")
}
