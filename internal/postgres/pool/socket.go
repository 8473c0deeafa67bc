package pool

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// closeTimeout is how long a closed session still counts, if its server does not confirm the end.
const closeTimeout = 2 * time.Second

// socket is a connection that holds a slot.
type socket struct {
	net.Conn
	// answered runs at the server's first byte, or at the end. free closes the connection and gives the slot back.
	answered, free func()
	closing        sync.Once
}

func (s *socket) Read(into []byte) (int, error) {
	n, err := s.Conn.Read(into)
	if n > 0 {
		s.answered()
	}
	return n, err
}

// Close keeps the slot until the server closes its end, which PostgreSQL does only once it has freed the session's own.
func (s *socket) Close() error {
	s.closing.Do(func() {
		go func() {
			defer s.free()
			defer time.AfterFunc(closeTimeout, s.free).Stop()
			_ = s.SetDeadline(time.Time{})
			hangUp(s.Conn)
		}()
	})
	return nil
}

// hangUp ends our half of a connection, and waits for the other to end.
func hangUp(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}

// ping finds out whether an address answers, by asking whether it offers TLS. That is no login, and takes no session.
func ping(ctx context.Context, dial pgconn.DialFunc, network, address string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), session.ConnectTimeout)
	defer cancel()
	conn, err := dial(ctx, network, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	deadline, _ := ctx.Deadline()
	request, _ := (&pgproto3.SSLRequest{}).Encode(nil)
	answer := make([]byte, 1)
	if err = conn.SetDeadline(deadline); err == nil {
		_, err = conn.Write(request)
	}
	if err == nil {
		_, err = conn.Read(answer)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return session.ErrSilent
	}
	// The login will find out what any other error means.
	if answer[0] == 'S' {
		// The server would log a handshake that is broken off.
		secured := tls.Client(conn, &tls.Config{InsecureSkipVerify: true}) //nolint:gosec // Nothing is sent or read.
		_ = conn.SetDeadline(time.Now().Add(closeTimeout))
		if secured.HandshakeContext(ctx) == nil {
			hangUp(secured)
		}
	}
	return nil
}
