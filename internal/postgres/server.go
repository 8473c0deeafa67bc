package postgres

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	driver "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

const (
	// verdictLife is how long the last contact with a server stands for its health.
	verdictLife = 2 * time.Second
	// Idle sessions close soon, so that an operator at rest costs the server nothing.
	maxSessionIdle = 10 * time.Second
	maxSessionLife = 30 * time.Minute
	// maxLockedSubjects bounds the memory of locked tables, whose names users choose.
	maxLockedSubjects = 1000
)

// server is the sessions to one endpoint, and what the last contact said about its health.
type server struct {
	endpoint endpoint.Endpoint
	size     int
	seat     seat
	sessions *sql.DB
	db       *gorm.DB
	// inService ends on retirement, which takes a waiting probe out of the queue for seats.
	inService  context.Context
	endService context.CancelFunc

	mu            sync.Mutex
	holds, passes int
	verdict       error
	verdictAt     time.Time
	probe         *probe
	serverVersion string
	locked        map[string]bool
}

type probe struct {
	started time.Time
	done    chan struct{}
}

func openServer(to endpoint.Endpoint, size int, each seat) (*server, error) {
	config, err := sessionConfig(to)
	if err != nil {
		return nil, err
	}
	// The default connection's certificate and password files may be replaced while the pool lives.
	sessions := stdlib.OpenDB(*config, stdlib.OptionBeforeConnect(func(_ context.Context, next *pgx.ConnConfig) error {
		fresh, err := sessionConfig(to)
		if err == nil {
			*next = *fresh
		}
		return err
	}))
	sessions.SetMaxOpenConns(size)
	sessions.SetMaxIdleConns(size)
	sessions.SetConnMaxIdleTime(maxSessionIdle)
	sessions.SetConnMaxLifetime(maxSessionLife)
	// GORM's logger prints values.
	db, err := gorm.Open(driver.New(driver.Config{Conn: sessions}),
		&gorm.Config{Logger: logger.Discard, DisableAutomaticPing: true, SkipDefaultTransaction: true})
	if err != nil {
		return nil, errors.Join(err, sessions.Close())
	}
	s := &server{endpoint: to, size: size, seat: each, sessions: sessions, db: db, locked: map[string]bool{}}
	s.inService, s.endService = context.WithCancel(context.Background())
	return s, nil
}

func sessionConfig(to endpoint.Endpoint) (*pgx.ConnConfig, error) {
	config, err := to.Config()
	if err != nil {
		return nil, unreachable(ReasonInvalidConnection, err.Error())
	}
	config.ConnectTimeout = connectTimeout
	// A tenant chooses the server, which must not decide how much the operator allocates.
	config.MaxProtocolMessageBodyLen = 64 << 20
	// Prepared statements break behind a transaction pooler. prepared.go has the exceptions.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	if config.RuntimeParams == nil {
		config.RuntimeParams = map[string]string{}
	}
	config.RuntimeParams["application_name"] = "postgres-writer-operator"
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

// check returns the server's health, probing it if the verdict is old.
func (s *server) check(ctx context.Context) error {
	s.mu.Lock()
	// Passes under way will report for themselves, and may hold every session that a probe could use.
	if time.Since(s.verdictAt) < verdictLife || s.verdict == nil && s.passes > 0 {
		defer s.mu.Unlock()
		return s.verdict
	}
	if s.probe == nil {
		s.probe = &probe{started: time.Now(), done: make(chan struct{})}
		s.holds++
		go s.runProbe(context.WithoutCancel(ctx), s.probe)
	}
	running := s.probe
	s.mu.Unlock()

	select {
	case <-running.done:
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.verdict
	case <-time.After(patience - time.Since(running.started)):
		return ErrBusy
	}
}

func (s *server) runProbe(ctx context.Context, running *probe) {
	defer s.drop()
	version, verdict := s.askVersion(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.verdict, s.verdictAt, s.probe = verdict, time.Now(), nil
	if verdict == nil {
		s.serverVersion = version
	}
	close(running.done)
}

// askVersion takes a seat as a pass does, or else every rotation would add a session to those the pool allows.
func (s *server) askVersion(ctx context.Context) (version string, err error) {
	if s.seat.take(s.inService) != nil {
		return "", ErrBusy
	}
	defer s.seat.leave()
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	err = s.db.WithContext(ctx).Raw("SHOW server_version").Row().Scan(&version)
	version, _, _ = strings.Cut(version, " ")
	return version, classify(err)
}

// learn records what the end of a pass says about the server, and returns the error as it may be shown.
func (s *server) learn(subject string, err error) error {
	standby := errors.Is(err, errStandby) || sqlState(err) == pgerrcode.ReadOnlySQLTransaction
	if standby {
		err = errReadOnly()
	}
	shown := classify(err)
	known, _ := errors.AsType[*Error](shown)

	s.mu.Lock()
	defer s.mu.Unlock()
	broken := known != nil && known.Unreachable
	if broken {
		// One broken session does not condemn the server: the next caller has it probed.
		s.verdict, s.verdictAt = known, time.Time{}
	} else {
		s.verdict, s.verdictAt = nil, time.Now()
	}
	if len(s.locked) >= maxLockedSubjects {
		clear(s.locked)
	}
	if delete(s.locked, subject); sqlState(err) == pgerrcode.LockNotAvailable {
		s.locked[subject] = true
	}
	// After a failover, idle sessions still lead to the old primary; after a restart, nowhere.
	if (standby || broken) && !s.retired() {
		s.sessions.SetMaxIdleConns(0)
		s.sessions.SetMaxIdleConns(s.size)
	}
	return shown
}

func (s *server) lockTimeoutFor(subject string) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.locked[subject] {
		return glanceTimeout
	}
	return lockTimeout
}

func (s *server) version() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.serverVersion
}

func (s *server) addPasses(n int) { s.change(func() { s.passes += n }) }
func (s *server) hold()           { s.change(func() { s.holds++ }) }
func (s *server) drop()           { s.change(func() { s.holds-- }) }

func (s *server) retired() bool { return s.inService.Err() != nil }

// retire closes idle sessions now, and the others as their passes end.
func (s *server) retire() {
	s.change(func() {
		s.endService()
		s.sessions.SetMaxIdleConns(0)
	})
}

func (s *server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	if s.retired() && s.holds == 0 {
		_ = s.sessions.Close()
	}
}
