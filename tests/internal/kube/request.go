//go:build real

package kube

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// Do makes a request as the administrator. A PATCH is a JSON merge patch.
func (c *Cluster) Do(method, path, body string) (status int, reply []byte, err error) {
	certificates, err := os.ReadFile(c.CAFile)
	if err != nil {
		return 0, nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificates)
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+AdminToken)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

// Must is Do for a request that has to succeed.
func (c *Cluster) Must(t testing.TB, method, path, body string) []byte {
	t.Helper()
	status, reply, err := c.Do(method, path, body)
	if err != nil || status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: status %d, %v: %s", method, path, status, err, reply)
	}
	return reply
}

func (c *Cluster) answers(path string) bool {
	status, _, err := c.Do(http.MethodGet, path, "")
	return err == nil && status == http.StatusOK
}
