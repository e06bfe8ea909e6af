package rest_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/rest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

const (
	files       = "/v1/data/pipes/penstock.public.p/"
	schema      = "databases/penstock/schemas/public/"
	defaultPipe = "t-streaming"
	tableRows   = "/v2/streaming/data/" + schema + "tables/t/rows"
	tokenForm   = "grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&scope="
	stale       = "STALE_CONTINUATION_TOKEN_SEQUENCER"
)

var key, otherKey = newKey(), newKey()

func newKey() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func public(keys ...*rsa.PrivateKey) (all []*rsa.PublicKey) {
	for _, k := range keys {
		all = append(all, &k.PublicKey)
	}
	return all
}

func claimsOf(subject string, k *rsa.PrivateKey, now time.Time) jwt.MapClaims {
	sum := sha256.Sum256(must(x509.MarshalPKIXPublicKey(&k.PublicKey)))
	return jwt.MapClaims{
		"sub": subject, "iss": subject + ".SHA256:" + base64.StdEncoding.EncodeToString(sum[:]),
		"iat": now.Unix(), "exp": now.Add(59 * time.Minute).Unix(),
	}
}

func sign(claims jwt.MapClaims, k *rsa.PrivateKey) string {
	return must(jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(k))
}

// rig is a handler, and a client of it, over a lake with the table t, the pipe
// p of CSV files, and the streaming pipe s.
type rig struct {
	*laketest.Lake
	t               testing.TB
	handler         *rest.Handler
	log             *logBuffer
	keyPair, scoped string
}

type logBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func newRig(t *testing.T, options ...rest.Options) *rig {
	return serve(t, withPipes(t, laketest.New(t, "id INT")), options...)
}

func withPipes(t *testing.T, l *laketest.Lake) *laketest.Lake {
	laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), "p", laketest.FromIn(pipe.Copy{}))))
	laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), "s", pipe.Copy{Into: "t", From: pipe.Streaming, Select: []string{"$1:n::INT * 10"}})))
	return l
}

// serve adds the user ADMIN, and commits a named channel's rows only when asked to.
func serve(t testing.TB, l *laketest.Lake, options ...rest.Options) *rig {
	t.Helper()
	r := &rig{Lake: l, t: t, log: new(logBuffer)}
	o := append(options, rest.Options{})[0]
	o.Account, o.MaxLag, o.Now = "acme", cmp.Or(o.MaxLag, time.Hour), l.Now
	o.Logger = slog.New(slog.NewTextHandler(r.log, nil))
	o.Users = append(o.Users, rest.User{Name: "admin", Keys: public(key), AllPrivileges: true})
	var err error
	r.handler, err = rest.New(l.DB, o)
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, r.handler.Close()) })
	r.logIn("ADMIN", key, cmp.Or(o.Hostname, "example.com"))
	return r
}

func (r *rig) logIn(user string, k *rsa.PrivateKey, scope string) {
	r.t.Helper()
	r.keyPair = sign(claimsOf("ACME."+user, k, r.Now()), k)
	r.scoped = r.do("POST", "/oauth/token", tokenForm+scope).want(200).body
}

func (r *rig) as(user string) *rig {
	other := *r
	other.logIn(user, key, "example.com")
	return &other
}

// wait moves the clock, and renews the tokens.
func (r *rig) wait(d time.Duration) {
	r.Advance(d)
	r.logIn("ADMIN", key, "example.com")
}

// request has the token that its path needs. Headers are names and values by turns.
func (r *rig) request(method, target string, body io.Reader, headers ...string) *http.Request {
	request := httptest.NewRequestWithContext(r.t.Context(), method, target, body)
	if request.Header.Set("Authorization", "Bearer "+r.keyPair); strings.Contains(target, "/databases/") {
		request.Header.Set("Authorization", "Bearer "+r.scoped)
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

func (r *rig) do(method, target, body string, headers ...string) response {
	return r.send(r.request(method, target, strings.NewReader(body), headers...))
}

func (r *rig) send(request *http.Request) response {
	w := httptest.NewRecorder()
	r.handler.ServeHTTP(w, request)
	return response{r.t, w.Code, w.Header(), w.Body.String()}
}

type response struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

func (r response) want(status int, code ...string) response {
	r.t.Helper()
	if r.status != status || len(code) > 0 && r.get("code") != code[0] {
		r.t.Errorf("got %d %.300s, want %d %s", r.status, r.body, status, code)
	}
	return r
}

// get returns the JSON at a path of keys, with no quotes around a string.
func (r response) get(path ...string) string {
	value := json.RawMessage(r.body)
	for _, key := range path {
		var object map[string]json.RawMessage
		if err := json.Unmarshal(value, &object); err != nil {
			return fmt.Sprintf("<%v>", err)
		}
		value = object[key]
	}
	text := string(value)
	if bytes.HasPrefix(value, []byte(`"`)) {
		_ = json.Unmarshal(value, &text)
	}
	return text
}

func (r response) next() string {
	r.t.Helper()
	return r.want(200).get("next_continuation_token")
}

// files returns those keys of each entry.
func (r response) files(keys ...string) string {
	r.t.Helper()
	var body struct{ Files []json.RawMessage }
	laketest.Check(r.t, json.Unmarshal([]byte(r.want(200).body), &body))
	var entries []string
	for _, entry := range body.Files {
		var values []string
		for _, key := range keys {
			values = append(values, response{body: string(entry)}.get(key))
		}
		entries = append(entries, strings.Join(values, ":"))
	}
	return strings.Join(entries, " ")
}

func (r *rig) insert(query string, paths ...string) response {
	list := []map[string]string{}
	for _, path := range paths {
		list = append(list, map[string]string{"path": path})
	}
	return r.do("POST", files+"insertFiles"+query, `{"files":`+string(must(json.Marshal(list)))+`}`)
}

func (r *rig) pipe(name string) *pipe.Pipe { return must(r.Pipe(r.t.Context(), name)) }

func (r *rig) pending() int64 { return must(r.pipe("p").Status(r.t.Context())).Pending }

func (r *rig) drain() {
	r.t.Helper()
	laketest.Check(r.t, r.Drain(r.t.Context()))
}

// load stages a file, and has it loaded.
func (r *rig) load(path, content string) {
	r.t.Helper()
	r.Put(path, content)
	r.insert("", path).want(200)
	r.drain()
}

// rows commits all that is buffered, and returns the table.
func (r *rig) rows() string {
	r.t.Helper()
	laketest.Check(r.t, r.Flush(r.t.Context()))
	return r.Rows()
}

func channelPath(pipe, name string) string {
	return "/v2/streaming/" + schema + "pipes/" + pipe + "/channels/" + url.PathEscape(name)
}

func rowsPath(pipe, name string) string {
	return "/v2/streaming/data/" + schema + "pipes/" + pipe + "/channels/" + url.PathEscape(name) + "/rows"
}

func (r *rig) open(name string) response { return r.do("PUT", channelPath(defaultPipe, name), "{}") }

// append sends one row, whose offset token is its id.
func (r *rig) append(name, token string, id int) response {
	return r.do("POST", fmt.Sprintf("%s?continuationToken=%s&offsetToken=%d", rowsPath(defaultPipe, name), token, id), row(id))
}

func row(id int) string { return fmt.Sprintf("{\"id\":%d}\n", id) }

func (r *rig) status(pipe string, names ...string) response {
	return r.do("POST", "/v2/streaming/"+schema+"pipes/"+pipe+":bulk-channel-status", `{"channel_names":`+string(must(json.Marshal(names)))+`}`)
}
