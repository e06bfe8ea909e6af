package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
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
		"serve", "-dir", lake, "-listen", ":0", "-init", write(t, dir, "init.sql", script),
		"-account", "acme", "-user", "loader", "-key", write(t, dir, "public.pem", string(pem.EncodeToMemory(public))),
	}
}

type server struct {
	t                    *testing.T
	process              *exec.Cmd
	url, keyPair, scoped string
}

func start(t *testing.T, args []string) *server {
	s := &server{t: t, process: process(t, args...)}
	s.process.Stderr = t.Output()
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

func (s *server) call(token, method, path, body string) string {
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
func (s *server) resume(id string) string {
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

func (s *server) stop(signal os.Signal) {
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
	load := func(s *server, names ...string) {
		s.call(s.keyPair, "POST", "/v1/data/pipes/penstock.public.p/insertFiles", strings.Join(names, "\n"))
		must(must(db.Pipe(t.Context(), "p")).Wait(t.Context(), names...))
	}
	write(t, inbox, "a.csv", "1\n")
	write(t, inbox, "b.csv", "3\n")

	s := start(t, arguments(t, lake, script, pkix))
	load(s, "a.csv")
	laketest.Equal(t, s.resume("2"), "")
	laketest.Equal(t, s.call("", "GET", "/healthz", ""), "ok\n")
	wantInOrder(t, s.call("", "GET", "/metrics", ""), "go_goroutines", `penstock_pipe_queue_depth{pipe="P"} 0`)
	s.stop(syscall.SIGTERM)

	s = start(t, arguments(t, lake, script, &pem.Block{Type: "RSA PUBLIC KEY", Bytes: x509.MarshalPKCS1PublicKey(&key.PublicKey)}))
	load(s, "a.csv", "b.csv")
	laketest.Equal(t, strings.Count(s.call(s.keyPair, "GET", "/v1/data/pipes/p/insertReport", ""), `"LOADED"`), 2)
	laketest.Equal(t, s.resume("4"), "2")
	s.stop(os.Interrupt)

	laketest.Equal(t, laketest.Drain(t, must(db.Exec(t.Context(), "SELECT id FROM t ORDER BY id"))), "0 0 1 2 3 4")
}

func TestServeRefusesBadFlags(t *testing.T) {
	good := func(more ...string) []string { return append(arguments(t, t.TempDir(), "", pkix), more...) }
	for cause, args := range map[string][]string{
		"required":     {"serve"},
		"all required": good("-key", ""),
		"PostgreSQL":   good("-catalog", "mysql://127.0.0.1/lake"),
		"-listen":      good("-listen", "8080"),
		"-init":        good("-init", filepath.Join(t.TempDir(), "absent.sql")),
		"NOWHERE":      arguments(t, t.TempDir(), "SELECT * FROM nowhere", pkix),
		"public key":   arguments(t, t.TempDir(), "", &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	} {
		stdout, _, err := tool(t, "", args...)
		laketest.Says(t, err, cause)
		laketest.Equal(t, stdout, "")
	}
}

func TestServeWithNoUserWorksThePipesAndServesNoAPI(t *testing.T) {
	lake, inbox := t.TempDir(), folder(t, "a.csv", "1\n2\n")
	script := write(t, t.TempDir(), "init.sql", "CREATE TABLE t (id INT); CREATE STAGE s URL = 'file://"+inbox+"/'; CREATE PIPE p AS COPY INTO t FROM @s; ALTER PIPE p REFRESH")
	ctx, stop := context.WithCancel(t.Context())
	output, stdout := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := run(ctx, []string{"serve", "-dir", lake, "-listen", ":0", "-init", script}, nil, stdout, t.Output())
		done <- errors.Join(err, stdout.Close())
	}()
	line := must(bufio.NewReader(output).ReadString('\n'))
	s := &server{t: t, url: strings.TrimSpace(strings.TrimPrefix(line, "listening on "))}

	db := must(penstock.Open(t.Context(), lake, nil))
	must(must(db.Pipe(t.Context(), "p")).Wait(t.Context(), "a.csv"))
	laketest.Check(t, db.Close())
	// The rows are counted just after their commit, so the first scrapes may lack them.
	var metrics string
	for deadline := time.Now().Add(time.Minute); !strings.Contains(metrics, "penstock_rows") && time.Now().Before(deadline); {
		metrics = s.call("", "GET", "/metrics", "")
	}
	wantInOrder(t, metrics, `penstock_rows_total{pipe="P",table="T"} 2`)
	response := must(http.Get(s.url + "/v2/streaming/hostname"))
	laketest.Check(t, response.Body.Close())
	laketest.Equal(t, response.StatusCode, http.StatusNotFound)
	stop()
	laketest.Check(t, <-done)
}

func TestALakeWhoseCatalogDoesNotAnswerIsUnhealthy(t *testing.T) {
	s := service{db: must(penstock.Open(t.Context(), "", nil)), logger: slog.New(slog.DiscardHandler)}
	laketest.Check(t, s.db.Close())
	answer := httptest.NewRecorder()
	s.withMonitoring(nil).ServeHTTP(answer, httptest.NewRequest("GET", "/healthz", nil))
	laketest.Equal(t, answer.Code, http.StatusServiceUnavailable)
}
