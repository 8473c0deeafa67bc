package session

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	gormpostgres "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

// Database runs transactions. A DB is one, and so is a lease from the operator's pools.
type Database interface {
	// Run does work in a transaction, as often as races require. subject names what work will lock.
	// The error is a *fault.Error, or what a CallerError carried.
	Run(ctx context.Context, subject string, options Options, work func(*Tx) error) error
}

// DB is the sessions to one endpoint, with no bound and no memory of the server's health.
type DB struct {
	// Sessions is for setting their limits, and for closing them.
	Sessions *sql.DB
	gorm     *gorm.DB
}

// Connect returns a DB that logs in when it is first used.
func Connect(to endpoint.Endpoint) (*DB, error) {
	config, err := Config(to)
	if err != nil {
		return nil, err
	}
	return NewDB(Connector(config))
}

type noPing struct{}

// WithoutPing is for a caller that passes over a session which has ended while it was idle, as Retry does.
func WithoutPing(ctx context.Context) context.Context { return context.WithValue(ctx, noPing{}, true) }

// Connector logs in with the settings of Config. It pings a session that has been idle, except WithoutPing.
func Connector(config *pgx.ConnConfig) driver.Connector {
	return stdlib.GetConnector(*config, stdlib.OptionShouldPing(func(ctx context.Context, session stdlib.ShouldPingParams) bool {
		return session.IdleDuration > time.Second && ctx.Value(noPing{}) == nil
	}))
}

// NewDB is Connect for a caller that logs in by itself, through Connector.
func NewDB(connector driver.Connector) (_ *DB, err error) {
	db := &DB{Sessions: sql.OpenDB(connector)}
	// GORM's logger prints values.
	db.gorm, err = gorm.Open(gormpostgres.New(gormpostgres.Config{Conn: db.Sessions}),
		&gorm.Config{Logger: logger.Discard, DisableAutomaticPing: true, SkipDefaultTransaction: true})
	if err != nil {
		return nil, Classify(errors.Join(err, db.Close()))
	}
	return db, nil
}

// Run implements Database.
func (db *DB) Run(ctx context.Context, _ string, options Options, work func(*Tx) error) error {
	return Classify(db.Retry(ctx, options, work))
}

// Close ends the sessions.
func (db *DB) Close() error { return db.Sessions.Close() }

// maxMessageBytes is there because a tenant chooses the server, which must not decide how much the operator allocates.
const maxMessageBytes = 64 << 20

var ownSettings = map[string]string{"application_name": "postgres-writer-operator", "client_encoding": "UTF8"}

// Config is the driver's settings for a login to the endpoint.
func Config(to endpoint.Endpoint) (*pgx.ConnConfig, error) {
	config, err := to.Config()
	if err != nil {
		return nil, fault.Unreachable(v1.ReasonInvalidConnection, err.Error())
	}
	// The driver allows this much for each address, but sets no bound on looking a name up.
	config.ConnectTimeout = ConnectTimeout
	lookUp := config.LookupFunc
	config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		ctx, cancel := context.WithTimeout(ctx, ConnectTimeout)
		defer cancel()
		return lookUp(ctx, host)
	}
	config.MaxProtocolMessageBodyLen = maxMessageBytes
	// Prepared statements break behind a transaction pooler. Where there is none, a Tx prepares those that are Cached.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	if config.RuntimeParams == nil {
		config.RuntimeParams = map[string]string{}
	}
	maps.Copy(config.RuntimeParams, ownSettings)
	return config, nil
}
