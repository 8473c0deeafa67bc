package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"

	"github.com/jackc/pgx/v5"
)

// A Database is one role's login to one database.
type Database struct {
	Host     string
	Port     int
	Name     string
	User     string
	Password string
	SSLMode  string
}

// NewDatabase creates an empty database and an ordinary role that owns it, and returns that role's login.
// The owner may create the extensions citext, hstore, ltree and pgcrypto.
func (p *Postgres) NewDatabase(ctx context.Context) (Database, error) {
	db, err := p.NewRole(ctx, p.Admin)
	if err != nil {
		return Database{}, err
	}
	db.Name = fmt.Sprintf("db_%d", p.names.Add(1))
	return db, p.Admin.Exec(ctx, fmt.Sprintf("CREATE DATABASE %s OWNER %s TEMPLATE template0", db.Name, db.User))
}

// NewRole creates a role with no grants and returns its login to db.
func (p *Postgres) NewRole(ctx context.Context, db Database) (Database, error) {
	db.User, db.Password = fmt.Sprintf("role_%d", p.names.Add(1)), rand.Text()
	return db, p.Admin.Exec(ctx, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", db.User, db.Password))
}

// AdminOf is the superuser's login to db.
func (p *Postgres) AdminOf(db Database) Database {
	db.User, db.Password = p.Admin.User, p.Admin.Password
	return db
}

// URL is the login as a connection URI, password included.
func (d Database) URL() string {
	uri := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(d.User, d.Password),
		Host:     d.Address(),
		Path:     "/" + d.Name,
		RawQuery: "sslmode=" + d.SSLMode,
	}
	return uri.String()
}

// Env is the login as libpq's environment variables.
func (d Database) Env() []string {
	return []string{
		"PGHOST=" + d.Host, "PGPORT=" + strconv.Itoa(d.Port), "PGDATABASE=" + d.Name,
		"PGUSER=" + d.User, "PGPASSWORD=" + d.Password, "PGSSLMODE=" + d.SSLMode,
	}
}

// SecretData is the login as the keys of a PostgresConnection's Secret. It leaves the TLS mode to the connection.
func (d Database) SecretData() map[string]string {
	return map[string]string{"host": d.Host, "port": strconv.Itoa(d.Port), "dbname": d.Name, "username": d.User, "password": d.Password}
}

// Address is the server's host and port.
func (d Database) Address() string { return net.JoinHostPort(d.Host, strconv.Itoa(d.Port)) }

// Connect opens a session, which the caller closes.
func (d Database) Connect(ctx context.Context) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(d.URL())
	if err != nil {
		return nil, err
	}
	clear(config.RuntimeParams) // They could only have come from the developer's PGOPTIONS or PGTZ.
	return pgx.ConnectConfig(ctx, config)
}

// Exec runs sql in a session of its own. Without args it may hold several statements.
func (d Database) Exec(ctx context.Context, sql string, args ...any) error {
	conn, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql, args...)
	return errors.Join(err, conn.Close(ctx))
}
