package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// A Pgpool stands before a primary and its standby, and sends to the standby every read that it may.
type Pgpool struct {
	// Database is the login through it.
	Database Database

	dir           *scratchDir
	port, control port
	server        *process
}

// StartPgpool starts Pgpool-II in front of db and a standby of its server. Settings are further lines of pgpool.conf.
func StartPgpool(ctx context.Context, db Database, standby *Postgres, settings map[string]string) (*Pgpool, error) {
	path, err := exec.LookPath("pgpool")
	if err != nil {
		if path, err = exec.LookPath("/usr/sbin/pgpool"); err != nil {
			return nil, errors.New("pgpool was not found: install it (apt-get install pgpool2, brew install pgpool-ii) and put it on PATH")
		}
	}
	dir, err := newScratchDir(tempDirFor(ctx, standby.account), "pgpool")
	if err != nil {
		return nil, err
	}
	p := &Pgpool{Database: db, dir: dir}
	if err = p.configure(db, standby, settings); err == nil {
		p.server, err = launch{
			path: path, args: []string{"--dont-detach", "--config-file", p.file("pgpool.conf"), "--pcp-file", p.file("pcp.conf")},
			account: standby.account, log: p.file("pgpool.log"),
			abort: syscall.SIGQUIT, // SIGKILL would leak its shared memory.
		}.serve(ctx, func(ctx context.Context) error { return p.Database.Exec(ctx, "SELECT 1") })
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Pgpool) configure(db Database, standby *Postgres, settings map[string]string) error {
	if err := reservePorts(&p.port, &p.control); err != nil {
		return err
	}
	p.Database.Host, p.Database.Port = loopback, p.port.number
	all := map[string]string{
		"listen_addresses": loopback, "port": p.port.String(), "pcp_listen_addresses": loopback, "pcp_port": p.control.String(),
		"pid_file_name": p.file("pgpool.pid"), "logdir": p.dir.path, "memqcache_oiddir": p.dir.path, "pool_passwd": p.file("passwords"),
		// Release 4.4 renamed the second to the first. Each ignores the name that it does not know.
		"unix_socket_directories": p.dir.path, "socket_dir": p.dir.path, "pcp_socket_dir": p.dir.path,
		"num_init_children": "8", "backend_clustering_mode": "streaming_replication", "load_balance_mode": "on",
		"sr_check_user": standby.Admin.User, "sr_check_password": standby.Admin.Password, "sr_check_period": "0",
		"backend_hostname0": db.Host, "backend_port0": strconv.Itoa(db.Port), "backend_weight0": "0",
		"backend_hostname1": standby.Admin.Host, "backend_port1": standby.port.String(), "backend_weight1": "1",
	}
	maps.Copy(all, settings)
	var conf []byte
	for name, value := range all {
		conf = fmt.Appendf(conf, "%s = '%s'\n", name, value)
	}
	files := map[string][]byte{"pgpool.conf": conf, "pcp.conf": nil, "passwords": fmt.Appendf(nil, "%s:TEXT%s\n", db.User, db.Password)}
	if err := writeFiles(p.dir.path, files); err != nil {
		return err
	}
	return handOver(p.dir, standby.account)
}

// Logs is everything that it has logged.
func (p *Pgpool) Logs() string { return readLog(p.file("pgpool.log")) }

// Close ends it and removes its files.
func (p *Pgpool) Close() error {
	p.server.kill()
	releasePorts(&p.port, &p.control)
	return p.dir.remove()
}

func (p *Pgpool) file(name string) string { return filepath.Join(p.dir.path, name) }
