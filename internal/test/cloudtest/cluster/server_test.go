//go:build unix

package cluster

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
)

// server is a PostgreSQL of one test's own, with its default, durable settings.
type server struct {
	t             testing.TB
	programs, dir string
	port          int
}

// nobody runs it for root, whom it refuses.
const nobody = 65534

func startServer(t testing.TB) *server {
	s := newServer(t)
	s.run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
	s.start()
	return s
}

// startStandby starts a copy of the server that lags: it receives no later commit.
func (s *server) startStandby() *server {
	standby := newServer(s.t)
	standby.run("pg_basebackup", "-d", s.url(), "--checkpoint=fast", "--no-sync")
	laketest.Check(s.t, os.WriteFile(filepath.Join(standby.dir, "data", "standby.signal"), nil, 0o666))
	laketest.Check(s.t, os.Chmod(filepath.Join(standby.dir, "data", "standby.signal"), 0o666)) // the server may be another user's
	standby.start()
	return standby
}

func newServer(t testing.TB) *server {
	s := &server{t: t, programs: testenv.PostgresPrograms(t)}
	var err error
	s.dir, err = os.MkdirTemp("", "postgres") //nolint:usetesting // another user cannot reach into TempDir
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, os.RemoveAll(s.dir)) })
	if os.Geteuid() == 0 {
		laketest.Check(t, os.Chown(s.dir, nobody, nobody))
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	laketest.Check(t, err)
	s.port = free.Addr().(*net.TCPAddr).Port
	laketest.Check(t, free.Close())
	return s
}

func (s *server) start() {
	s.run("pg_ctl", "start", "-l", "log", "-o", fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories=''", s.port))
	s.t.Cleanup(func() { s.run("pg_ctl", "stop", "-m", "immediate") })
}

func (s *server) address() string { return fmt.Sprint("127.0.0.1:", s.port) }

func (s *server) url() string {
	return "postgres://postgres@" + s.address() + "/postgres?sslmode=disable"
}

// restart is a crash if the mode is "immediate".
func (s *server) restart(mode string) { s.run("pg_ctl", "restart", "-l", "log", "-m", mode) }

func (s *server) run(program string, args ...string) {
	s.t.Helper()
	command := exec.Command(filepath.Join(s.programs, program), append(args, "-D", filepath.Join(s.dir, "data"))...)
	if command.Dir = s.dir; os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if said, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, said)
	}
}
