package main

import (
	"bufio"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
)

// The test binary is the service too, so that it gets real signals.
func TestMain(m *testing.M) {
	if os.Getenv("PENSTOCK_BE_THE_SERVICE") != "" {
		main()
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	key  = must(rsa.GenerateKey(rand.Reader, 2048))
	pkix = &pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(&key.PublicKey))}
)

func write(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	laketest.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func arguments(t *testing.T, lake, script string, public *pem.Block) []string {
	dir := t.TempDir()
	return []string{
		"-dir", lake, "-listen", ":0", "-init", write(t, dir, "init.sql", script),
		"-account", "acme", "-user", "loader", "-key", write(t, dir, "public.pem", string(pem.EncodeToMemory(public))),
	}
}

type service struct {
	t                    *testing.T
	process              *exec.Cmd
	url, keyPair, scoped string
}

func start(t *testing.T, args []string) *service {
	s := &service{t: t, process: exec.CommandContext(t.Context(), must(os.Executable()), args...)}
	s.process.Env, s.process.Stderr = append(os.Environ(), "PENSTOCK_BE_THE_SERVICE=1"), t.Output()
	stdout := must(s.process.StdoutPipe())
	laketest.Check(t, s.process.Start())
	t.Cleanup(func() { _ = s.process.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if s.url = strings.TrimSpace(strings.TrimPrefix(line, "listening on ")); !strings.HasPrefix(line, "listening on http://127.0.0.1:") {
		t.Fatalf("got %q, %v", line, err)
	}
	sum, now := sha256.Sum256(pkix.Bytes), time.Now().Unix()
	s.keyPair = must(jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
		"sub": "ACME.LOADER", "iss": "ACME.LOADER.SHA256:" + base64.StdEncoding.EncodeToString(sum[:]), "iat": now, "exp": now + 600,
	}).SignedString(key))
	host := s.call(s.keyPair, "GET", "/v2/streaming/hostname", "")
	s.scoped = s.call(s.keyPair, "POST", "/oauth/token", "grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&scope="+host)
	return s
}

func (s *service) call(token, method, path, body string) string {
	s.t.Helper()
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "text/plain")
	response := must(http.DefaultClient.Do(request))
	text := string(must(io.ReadAll(response.Body)))
	if err := response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s: got %s %s, %v", path, response.Status, text, err)
	}
	return text
}

// resume appends the row of an id, and returns the offset token that the channel had.
func (s *service) resume(id string) string {
	const path = "databases/penstock/schemas/public/pipes/T-STREAMING/channels/c"
	var opened struct {
		Next   string `json:"next_continuation_token"`
		Status struct {
			Token string `json:"last_committed_offset_token"`
		} `json:"channel_status"`
	}
	laketest.Check(s.t, json.Unmarshal([]byte(s.call(s.scoped, "PUT", "/v2/streaming/"+path, "")), &opened))
	s.call(s.scoped, "POST", "/v2/streaming/data/"+path+"/rows?offsetToken="+id+"&continuationToken="+opened.Next, `{"id":`+id+"}\n")
	return opened.Status.Token
}

func (s *service) stop(signal os.Signal) {
	laketest.Check(s.t, s.process.Process.Signal(signal))
	laketest.Check(s.t, s.process.Wait())
}

func TestServiceThroughARestart(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot signal a process")
	}
	lake, inbox := t.TempDir(), t.TempDir()
	script := `CREATE TABLE IF NOT EXISTS t (id INT); CREATE STAGE IF NOT EXISTS inbox URL = 'file://` + inbox + `/';
		CREATE PIPE IF NOT EXISTS p AS COPY INTO t FROM @inbox; INSERT INTO t VALUES (0);`
	db := must(penstock.Open(t.Context(), lake, nil))
	defer func() { laketest.Check(t, db.Close()) }()
	load := func(s *service, names ...string) {
		s.call(s.keyPair, "POST", "/v1/data/pipes/penstock.public.p/insertFiles", strings.Join(names, "\n"))
		must(must(db.Pipe(t.Context(), "p")).Wait(t.Context(), names...))
	}
	write(t, inbox, "a.csv", "1\n")
	write(t, inbox, "b.csv", "3\n")

	s := start(t, arguments(t, lake, script, pkix))
	load(s, "a.csv")
	laketest.Equal(t, s.resume("2"), "")
	s.stop(syscall.SIGTERM)

	s = start(t, arguments(t, lake, script, &pem.Block{Type: "RSA PUBLIC KEY", Bytes: x509.MarshalPKCS1PublicKey(&key.PublicKey)}))
	load(s, "a.csv", "b.csv")
	laketest.Equal(t, strings.Count(s.call(s.keyPair, "GET", "/v1/data/pipes/p/insertReport", ""), `"LOADED"`), 2)
	laketest.Equal(t, s.resume("4"), "2")
	s.stop(os.Interrupt)

	laketest.Equal(t, laketest.Drain(t, must(db.Exec(t.Context(), "SELECT id FROM t ORDER BY id"))), "0 0 1 2 3 4")
}

func TestBadCommandLines(t *testing.T) {
	good := func(more ...string) []string { return append(arguments(t, t.TempDir(), "", pkix), more...) }
	for cause, args := range map[string][]string{
		"required":   nil,
		"PostgreSQL": good("-catalog", "mysql://127.0.0.1/lake"),
		"-listen":    good("-listen", "8080"),
		"-init":      good("-init", filepath.Join(t.TempDir(), "absent.sql")),
		"NOWHERE":    arguments(t, t.TempDir(), "SELECT * FROM nowhere", pkix),
		"public key": arguments(t, t.TempDir(), "", &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	} {
		var stdout strings.Builder
		laketest.Says(t, run(t.Context(), args, &stdout, io.Discard), cause)
		laketest.Equal(t, stdout.String(), "")
	}
}
