package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

// A Dial opens a connection to one server.
type Dial func(ctx context.Context) (net.Conn, error)

var (
	// serviceHost is [pod.]service.namespace.svc, with or without the cluster's domain.
	serviceHost = regexp.MustCompile(`^(?:([^.]+)\.)?([^.]+)\.([^.]+)\.svc(?:\.|$)`)
	// shortHost is service.namespace, or else a name such as example.com.
	shortHost = regexp.MustCompile(`^([^.]+)\.([^.]+)$`)
)

// Route returns a way to reach a host that is a Service of the cluster, or nil for any other host.
// Its errors do not name the host, which may come from a Secret.
func (c *Cluster) Route(ctx context.Context, host string, port uint16) (Dial, error) {
	var key client.ObjectKey
	var podName string
	long, short := serviceHost.FindStringSubmatch(host), shortHost.FindStringSubmatch(host)
	switch {
	case long != nil:
		podName, key = long[1], client.ObjectKey{Name: long[2], Namespace: long[3]}
	case short != nil:
		key = client.ObjectKey{Name: short[1], Namespace: short[2]}
	default:
		return nil, nil
	}
	service := &corev1.Service{}
	err := c.Get(ctx, key, service)
	switch {
	case long == nil && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)):
		return nil, nil
	case err != nil:
		return nil, refused("get services", err)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return direct(service.Spec.ExternalName, int32(port)), nil
	}
	return c.routeToEndpoint(ctx, service, podName, int32(port))
}

func refused(verb string, err error) error {
	switch {
	case apierrors.IsNotFound(err):
		return errors.New("the database's host is a Service that the cluster does not have; check --context, and the connection's host")
	case apierrors.IsForbidden(err), strings.Contains(err.Error(), " is forbidden: "): // A refused tunnel has only the text.
		return fmt.Errorf("the database's host is a Service, and a port-forward needs the permission to %s there; "+
			"get it, or pass --database-url", verb)
	}
	return fmt.Errorf("the database's host is a Service, and the cluster did not let the command %s; try again, or pass --database-url", verb)
}

func direct(host string, port int32) Dial {
	return func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(int(port))))
	}
}

// routeToEndpoint leads where the Service would: to a ready pod, or to an address outside the cluster.
func (c *Cluster) routeToEndpoint(ctx context.Context, service *corev1.Service, podName string, port int32) (Dial, error) {
	kube, err := c.Client()
	if err != nil {
		return nil, err
	}
	var all discoveryv1.EndpointSliceList
	err = kube.List(ctx, &all, client.InNamespace(service.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service.Name})
	if err != nil {
		return nil, refused("list endpointslices", err)
	}
	for _, slice := range all.Items {
		target := targetPort(service, &slice, port)
		for _, endpoint := range slice.Endpoints {
			switch {
			case target == 0, !ptr.Deref(endpoint.Conditions.Ready, true), podName != "" && ptr.Deref(endpoint.Hostname, "") != podName:
			case endpoint.TargetRef != nil && endpoint.TargetRef.Kind == "Pod":
				return c.forward(service.Namespace, endpoint.TargetRef.Name, target)
			case len(endpoint.Addresses) > 0:
				return direct(endpoint.Addresses[0], target), nil
			}
		}
	}
	return nil, errors.New("the database's host is a Service with no ready pod behind that port; " +
		"check that the database is running, and the port")
}

// targetPort is 0 if the slice does not serve the Service's port.
func targetPort(service *corev1.Service, slice *discoveryv1.EndpointSlice, port int32) int32 {
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		return port // The name of a headless Service leads straight to the pods.
	}
	declared := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	for _, served := range slice.Ports {
		if declared >= 0 && ptr.Deref(served.Name, "") == service.Spec.Ports[declared].Name {
			return ptr.Deref(served.Port, 0)
		}
	}
	return 0
}

// forward opens a tunnel for each connection, and no local port. One tunnel for all would not last: the container runtime
// ends it when PostgreSQL resets a connection, as it does at the end of a TLS session.
func (c *Cluster) forward(namespace, pod string, port int32) (Dial, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	url := core.RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	return func(context.Context) (net.Conn, error) {
		transport, upgrader, err := spdy.RoundTripperFor(config)
		if err != nil {
			return nil, err
		}
		overWebsocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, config)
		if err != nil {
			return nil, err
		}
		plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
		dialer := portforward.NewFallbackDialerForStreaming(overWebsocket, plain, func(err error) bool {
			return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
		})
		tunnel, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
		if err != nil {
			// The engine shows only errors of this type as they are.
			return nil, fault.Unreachable(v1.ReasonDatabaseUnavailable, refused("create pods/portforward", err).Error())
		}
		return connectThrough(tunnel, port)
	}, nil
}

// connectThrough opens the protocol's two streams. The tunnel ends with the connection.
func connectThrough(tunnel httpstream.Connection, port int32) (net.Conn, error) {
	var data httpstream.Stream
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		stream, err := tunnel.CreateStream(headers)
		if err != nil {
			return nil, errors.Join(err, tunnel.Close())
		}
		if kind == corev1.StreamTypeError {
			// An unread stream would block the other. The driver reports the broken connection.
			go func() { _, _ = io.Copy(io.Discard, stream) }()
		}
		data = stream
	}
	// A stream has no deadlines, which the driver needs. A pipe has.
	near, far := net.Pipe()
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		_, _ = far.Close(), tunnel.Close()
	}
	go relay(data, far)
	go relay(far, data)
	return near, nil
}
