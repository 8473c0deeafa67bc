package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
)

// off is the address that turns an endpoint off.
const off = "0"

// preflight checks that the ports, certificates and namespace that the settings name can be used. controller-runtime
// would find the same faults later, and name no flag.
func (s *settings) preflight(ctx context.Context) error {
	return cmp.Or(s.tryAddresses(ctx), s.tryCertificates(), s.tryLeaseNamespace())
}

// tryAddresses holds all the ports at once, so that it also finds two flags that name the same one.
func (s *settings) tryAddresses(ctx context.Context) error {
	for _, listener := range []struct{ flags, address string }{
		{"--webhook-host and --webhook-port", net.JoinHostPort(s.webhook.Host, strconv.Itoa(s.webhook.Port))},
		{"--health-probe-bind-address", s.probeAddress},
		{"--metrics-bind-address", s.metrics.BindAddress},
	} {
		if listener.address == off {
			continue
		}
		held, err := new(net.ListenConfig).Listen(ctx, "tcp", listener.address)
		if err != nil {
			return fmt.Errorf("%s: %w; give a free port on an address of this machine, as in :8443 or 127.0.0.1:8443", listener.flags, err)
		}
		defer held.Close()
	}
	return nil
}

func (s *settings) tryCertificates() error {
	if !s.certificate.wanted {
		whereOLMMounts := filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs")
		if err := loadPair(cmp.Or(s.webhook.CertDir, whereOLMMounts)); err != nil {
			return fmt.Errorf("the webhooks have no certificate: %w; name a folder with tls.crt and tls.key in --webhook-cert-path, "+
				"or give --manage-webhook-certificate", err)
		}
	}
	if s.metrics.CertDir != "" {
		// controller-runtime would silently fall back on a self-signed certificate.
		if err := loadPair(s.metrics.CertDir); err != nil {
			return fmt.Errorf("--metrics-cert-path: %w; name a folder with tls.crt and tls.key", err)
		}
	}
	return nil
}

func loadPair(dir string) error {
	_, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	return err
}

func (s *settings) tryLeaseNamespace() error {
	if !s.leaderElect || s.leaderNamespace != "" {
		return nil
	}
	if _, err := os.Stat("/var/run/secrets/kubernetes.io/serviceaccount/namespace"); err != nil {
		return errors.New("outside a pod, --leader-elect needs a namespace for its lease: give --leader-election-namespace")
	}
	return nil
}
