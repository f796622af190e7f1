package sim

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
)

func network(t testing.TB, config NetworkConfig) *Network {
	t.Helper()
	n, err := NewNetwork(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	return n
}

func attach(t testing.TB, n *Network, config Config) Addresses {
	t.Helper()
	addresses, err := n.Attach(New(config))
	if err != nil {
		t.Fatal(err)
	}
	return addresses
}

func trusting(n *Network) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(n.CACertificate())
	return config
}

// readSystem gives the host's resource, or the text of the error.
func readSystem(t testing.TB, address string, config *tls.Config) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+system, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.SetBasicAuth(DefaultUsername, DefaultPassword)
	resp, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = resp.Body.Close() }()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

func TestEachBMCHasItsOwnAddress(t *testing.T) {
	for _, config := range []NetworkConfig{{}, {TLS: true}, {OneListener: true}, {TLS: true, OneListener: true}} {
		n := network(t, config)
		for serial, number := range map[string]int{"SIM0000000001": 1, "SIM0000000002": 2} {
			address := attach(t, n, Config{Number: number}).Host
			if got := readSystem(t, address, trusting(n)); !strings.Contains(got, serial) {
				t.Errorf("%+v: %s is not %s: %s", config, address, serial, got)
			}
		}
	}
}

func TestOneListenerDropsOtherAddresses(t *testing.T) {
	address := attach(t, network(t, NetworkConfig{OneListener: true}), Config{}).Host
	if got := readSystem(t, strings.Replace(address, "127.1.0.1", "127.1.0.2", 1), nil); strings.Contains(got, "{") {
		t.Errorf("an address without a BMC answered: %s", got)
	}
}

func TestTLSFaults(t *testing.T) {
	n := network(t, NetworkConfig{TLS: true})
	selfSigned, old := attach(t, n, faulty(SelfSigned)).Host, attach(t, n, faulty(TLS)).Host
	insecure := &tls.Config{InsecureSkipVerify: true}
	withRSA := insecure.Clone()
	withRSA.CipherSuites = []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}
	for _, tt := range []struct {
		address string
		config  *tls.Config
		want    string
	}{
		{selfSigned, trusting(n), "unknown authority"},
		{selfSigned, insecure, "PowerState"},
		{old, insecure, "handshake failure"},
		{old, withRSA, "PowerState"},
	} {
		if got := readSystem(t, tt.address, tt.config); !strings.Contains(got, tt.want) {
			t.Errorf("got %s, want %s", got, tt.want)
		}
	}
}

func TestNegativeSerial(t *testing.T) {
	n := network(t, NetworkConfig{TLS: true})
	config := &tls.Config{InsecureSkipVerify: true, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}}
	for _, machine := range []Config{faulty(NegativeSerial), faulty(NegativeSerial, TLS)} {
		address := attach(t, n, machine).Host
		// The refusal comes first, because crypto/tls remembers a certificate that it has parsed.
		for setting, want := range []string{"negative serial number", "PowerState"} {
			t.Setenv("GODEBUG", fmt.Sprint("x509negativeserial=", setting))
			if got := readSystem(t, address, config); !strings.Contains(got, want) {
				t.Errorf("%v: got %s, want %s", machine.Faults, got, want)
			}
		}
	}
}

func TestIdleMachinesHaveNoGoroutine(t *testing.T) {
	n := network(t, NetworkConfig{TLS: true, OneListener: true})
	before := runtime.NumGoroutine()
	seen := map[string]bool{}
	const count = 2000
	for i := range count {
		seen[attach(t, n, Config{Number: i, On: i%2 == 0, OS: "old"}).Host] = true
	}
	if more := runtime.NumGoroutine() - before; more > count/100 || len(seen) != count {
		t.Errorf("%d machines took %d goroutines and %d addresses", count, more, len(seen))
	}
}

func TestInventory(t *testing.T) {
	n := network(t, NetworkConfig{TLS: true})
	first, second := attach(t, n, Config{Number: 1}), attach(t, n, Config{Number: 2, DPUs: 1, Password: "a,b"})
	var got strings.Builder
	if err := n.WriteInventory(&got); err != nil {
		t.Fatal(err)
	}
	want := "name,mac,bmc_address,bmc_username,bmc_password,bmc_system_id,bmc_tls,label.simulated," +
		"dpu0_bmc_address,dpu0_bmc_username,dpu0_bmc_password\n" +
		"sim-1,02:5e:00:00:00:01 02:5e:01:00:00:01," + first.Host +
		",admin,simulated-password,,trust-on-first-use,true,,,\n" +
		"sim-2,02:5e:00:00:00:02 02:5e:01:00:00:02," + second.Host + `,admin,"a,b",,trust-on-first-use,true,` +
		second.DPUs[0] + `,admin,"a,b"` + "\n"
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

// BenchmarkIdleFleet reports the memory of 100,000 machines, and reads 10,000 of them over TLS.
func BenchmarkIdleFleet(b *testing.B) {
	const machines, read = 100_000, 10_000
	for b.Loop() {
		n := network(b, NetworkConfig{TLS: true, OneListener: true})
		trust := trusting(n)
		for i := range machines {
			address := attach(b, n, Config{Number: i}).Host
			if i%(machines/read) == 0 && !strings.Contains(readSystem(b, address, trust), "PowerState") {
				b.Fatalf("%s did not answer", address)
			}
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/machines, "heap-B/machine")
		b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines")
	}
}
