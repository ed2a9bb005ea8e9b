//go:build unix && real

package constructs_test

import (
	"archive/zip"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// serveRegistry speaks the module registry protocol for one module, whose output names its version.
func serveRegistry(t *testing.T, p *harness.Project) (source string) {
	mux := http.NewServeMux()
	for path, reply := range map[string]string{
		"/.well-known/terraform.json": `{"modules.v1": "/v1/"}`,
		"/v1/acme/zone/dns/versions":  `{"modules": [{"versions": [{"version": "1.0.0"}, {"version": "1.2.0"}, {"version": "2.0.0"}]}]}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, reply)
		})
	}
	mux.HandleFunc("/v1/acme/zone/dns/{version}/download", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Terraform-Get", "/files/"+r.PathValue("version")+"/module.zip")
		w.WriteHeader(http.StatusNoContent)
	})
	mux.HandleFunc("/files/{version}/module.zip", func(w http.ResponseWriter, r *http.Request) {
		archive := zip.NewWriter(w)
		defer archive.Close()
		file, _ := archive.Create("main.tf") // Terraform reports a broken archive.
		fmt.Fprintf(file, "variable \"name\" { type = string }\noutput \"label\" { value = \"${var.name} at %s\" }\n", r.PathValue("version"))
	})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	p.Env["SSL_CERT_FILE"] = p.Scratch("registry.pem")
	p.WriteFile(p.Env["SSL_CERT_FILE"], string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return server.Listener.Addr().String() + "/acme/zone/dns"
}

func TestARegistryModuleIsBoundAndDeployedWithinItsVersions(t *testing.T) {
	t.Parallel()
	p := goProject(t, `"codeMakerOutput": ".gen"`, `"example.test/app/.gen/modules/zone"`,
		`s.Output("label", zone.New(s, "zone", zone.Args{Name: c.Lit("www")}).Label)`)
	source := serveRegistry(t, p)
	want := func(versions string) {
		p.WriteFile("cdktf.json", `{"language": "go", "app": "go run .", "terraformModules": ["`+source+`@`+versions+`"]}`)
	}
	want("~> 1.0")
	p.Run("get").ExpectExit(0)
	p.Deploy().ExpectExit(0)
	expectOutputs(t, p, "s", `{"label": "www at 1.2.0"}`)

	want("2.0.0")
	p.Run("get").ExpectExit(0)
	p.Deploy("--changed").ExpectExit(0)
	expectOutputs(t, p, "s", `{"label": "www at 2.0.0"}`)

	want("3.0.0")
	p.Run("get").ExpectExit(1).ExpectOutput("no available version")
}
