//go:build e2e

package https

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/rig"
)

func TestAPIServesTLSAndOnlyThat(t *testing.T) {
	certFile, keyFile := loopbackCertificate(t)
	node := rig.Prepare(t, rig.Options{Settings: map[string]string{
		"api_tls_cert_file": certFile, "api_tls_key_file": keyFile, "admin_token": rig.SharedToken}})
	must(t, node.Launch())
	_, address, _ := strings.Cut(node.APIURL, "://")
	connect := func(scheme, caFile string) *client.Client {
		c, err := client.New(client.Options{Server: scheme + "://" + address, Token: rig.SharedToken, CAFile: caFile})
		must(t, err)
		t.Cleanup(c.Close)
		return c
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	admin := connect("https", certFile)
	for {
		_, err := admin.WhoAmI(ctx)
		if _, starting := errors.AsType[*client.UnreachableError](err); !starting {
			must(t, err)
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	_, err := admin.AddHost(ctx, wire.NewHost{
		Name: "a", HostFields: wire.HostFields{
			MACs: []string{"02:00:00:00:00:01"}, BMC: wire.BMCFields{Address: new("127.0.0.1:1")},
		},
	})
	must(t, err)
	for event, err := range admin.Events(ctx, client.Watch{After: new(int64(0))}) {
		if must(t, err); event.Kind != "host-registered" {
			t.Errorf("the stream begins with %+v", event)
		}
		break
	}
	if _, err := connect("https", "").WhoAmI(ctx); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("without the CA file: %v", err)
	}
	if _, err := connect("http", "").WhoAmI(ctx); err == nil || !strings.Contains(err.Error(), "scheme") {
		t.Errorf("over plain HTTP: %v", err)
	}
	// On the server's machine, a command finds the address and the certificate by itself.
	if output, err := node.CLI(ctx, "host", "show", "a"); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// loopbackCertificate saves the standard library's test certificate, which is for 127.0.0.1.
func loopbackCertificate(t *testing.T) (certFile, keyFile string) {
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}),
		0o600))
	// Some Windows editors save a byte order mark first.
	marked := append([]byte("\ufeff"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	must(t, os.WriteFile(keyFile, marked, 0o600))
	return certFile, keyFile
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
