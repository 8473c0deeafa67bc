//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// packageServerImage is also in config/console/package-server.yaml.
const packageServerImage = "localhost/package-server:sandbox"

func checkConsole(o options) error {
	if o.console && (o.olm == "" || !hasPrograms(o.olm, "package-server")) {
		return fmt.Errorf("the console's catalog needs OLM's program package-server, which is not in %q", o.olm)
	}
	return nil
}

// consoleAPIServerFlags let the API server pass requests on to the package server, as their senders.
func consoleAPIServerFlags() ([]string, error) {
	authority, err := sandbox.NewAuthority()
	if err != nil {
		return nil, err
	}
	proxy, err := authority.ClientCertificate("front-proxy")
	if err != nil {
		return nil, err
	}
	ca, certificate, key := stateFile("front-proxy-ca.crt"), stateFile("front-proxy.crt"), stateFile("front-proxy.key")
	err = errors.Join(os.WriteFile(ca, authority.PEM, 0o600), os.WriteFile(certificate, proxy.Certificate, 0o600),
		os.WriteFile(key, proxy.Key, 0o600))
	return []string{
		"--requestheader-client-ca-file=" + ca,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + certificate,
		"--proxy-client-key-file=" + key,
		"--watch-cache=false", // With the cache and etcd 3.4, the console's details pages go stale.
	}, err
}

// prepareForConsole runs OLM's package server, and creates the objects that the console expects of OpenShift.
func (n *node) prepareForConsole(ctx context.Context, olmDir string) error {
	// A pod, unlike OLM's other programs: it starts only with a pod's credentials.
	packageServer := image{name: packageServerImage, programs: []string{filepath.Join(olmDir, "package-server")}}
	if err := packageServer.load(ctx); err != nil {
		return fmt.Errorf("load the image %s: %w", packageServerImage, err)
	}
	for _, args := range [][]string{
		{"apply", "--filename", stateFile("console/crds.yaml")},
		{"wait", "crds", "--all", "--for=condition=Established", "--timeout=" + patience.String()},
		{"apply", "--filename", stateFile("console/objects.yaml"), "--filename", stateFile("console/package-server.yaml")},
		{"wait", "apiservices", "--all", "--for=condition=Available", "--timeout=" + patience.String()},
	} {
		if _, err := n.cluster.Kubectl(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
