//go:build real

// Package kube runs a real etcd and Kubernetes API server for a test. There is no kubelet:
// tests set the status of pods themselves.
package kube

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/daemon"
)

const (
	// AdminToken may do anything.
	AdminToken = "admin-token-3f9c1e"
	// GuestToken belongs to the user "guest", who has no role.
	GuestToken = "guest-token-77ab02"
)

// Cluster is a control plane whose address, certificate and tokens last for the whole test.
type Cluster struct {
	// URL is the API server's address.
	URL string
	// CAFile is the certificate to trust.
	CAFile string
	// Kubeconfig is the path of a kubeconfig with AdminToken, whose current context is "test".
	Kubeconfig string

	t        testing.TB
	dir      string
	port     int
	etcdURL  string
	etcd     *daemon.Daemon
	stopHTTP func()
}

// Start starts an empty cluster with no controllers. It stops when the test ends.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{t: t, dir: t.TempDir(), port: daemon.FreePort(t), stopHTTP: func() {}}
	c.URL = "https://" + daemon.Address(c.port)
	c.CAFile = filepath.Join(c.dir, "apiserver.crt")
	c.Kubeconfig = c.write("kubeconfig", c.KubeconfigFor(fmt.Sprintf("{token: %s}", AdminToken)))
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	c.write("sa.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	c.write("tokens.csv", AdminToken+",admin,1,system:masters\n"+GuestToken+",guest,2\n")
	c.Rebuild()
	return c
}

// KubeconfigFor returns the text of a kubeconfig for a user, which is given as inline YAML or JSON.
func (c *Cluster) KubeconfigFor(user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: %s}]
`, c.URL, c.CAFile, user)
}

func (c *Cluster) write(name, text string) string {
	path := filepath.Join(c.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		c.t.Fatal(err)
	}
	return path
}

// Stop leaves nothing listening at the cluster's address. The cluster's objects are kept.
func (c *Cluster) Stop() { c.stopHTTP() }

// Restart brings the same cluster back after Stop or AnswerNotFound.
func (c *Cluster) Restart() {
	c.t.Helper()
	c.Stop()
	key := filepath.Join(c.dir, "sa.key")
	server := daemon.Start(c.t, daemon.Command(c.t, "kube-apiserver",
		"--etcd-servers="+c.etcdURL, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(c.port), "--cert-dir="+c.dir, "--endpoint-reconciler-type=none",
		"--token-auth-file="+filepath.Join(c.dir, "tokens.csv"), "--authorization-mode=RBAC",
		"--service-cluster-ip-range=10.0.0.0/24", "--disable-admission-plugins=ServiceAccount",
		"--service-account-key-file="+key, "--service-account-signing-key-file="+key, "--service-account-issuer="+c.URL))
	c.stopHTTP = func() { server.Stop(syscall.SIGKILL) }
	server.Await(c.t, func() bool {
		return c.answers("/readyz") && c.answers("/api/v1/namespaces/kube-system") && c.answers("/api/v1/namespaces/default")
	})
}

// Rebuild replaces the cluster by a new, empty one.
func (c *Cluster) Rebuild() {
	c.t.Helper()
	c.Stop()
	if c.etcd != nil {
		c.etcd.Stop(syscall.SIGKILL)
	}
	c.etcdURL = "http://" + daemon.Address(daemon.FreePort(c.t))
	peers := "http://" + daemon.Address(daemon.FreePort(c.t))
	c.etcd = daemon.Start(c.t, daemon.Command(c.t, "etcd", "--data-dir", c.t.TempDir(),
		"--listen-client-urls", c.etcdURL, "--advertise-client-urls", c.etcdURL,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers))
	c.Restart()
}

// AnswerNotFound replaces the API server by one that answers 404 to everything, as a load balancer
// does once its cluster is gone.
func (c *Cluster) AnswerNotFound() {
	c.t.Helper()
	c.Stop()
	certificate, err := tls.LoadX509KeyPair(c.CAFile, filepath.Join(c.dir, "apiserver.key"))
	if err != nil {
		c.t.Fatal(err)
	}
	listener, err := net.Listen("tcp", daemon.Address(c.port))
	if err != nil {
		c.t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusNotFound)
		_, _ = fmt.Fprintln(w, "<html><body>404 Not Found</body></html>")
	}))
	server.Listener.Close()
	server.Listener, server.TLS = listener, &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	c.stopHTTP = server.Close
	c.t.Cleanup(server.Close)
}

// StartControllers starts the controllers of workloads and namespaces, and the garbage collector.
// Without them a deleted namespace stays Terminating.
func (c *Cluster) StartControllers() {
	c.t.Helper()
	daemon.Start(c.t, daemon.Command(c.t, "kube-controller-manager", "--kubeconfig="+c.Kubeconfig, "--secure-port=0",
		"--leader-elect=false", "--controllers=deployment,replicaset,statefulset,daemonset,job,namespace,garbagecollector"))
}
