package rest_test

import (
	"crypto/rsa"
	"crypto/x509"
	"maps"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/rest"
)

func with(claims, changes jwt.MapClaims) jwt.MapClaims {
	claims = maps.Clone(claims)
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func TestBadTokensChangeNothing(t *testing.T) {
	r := newRig(t, rest.Options{Users: []rest.User{{Name: "other", Keys: public(otherKey), AllPrivileges: true}}})
	first := r.open("c").next()
	now, good := r.Now().Unix(), claimsOf("ACME.ADMIN", key, r.Now())
	changed := func(changes jwt.MapClaims) string { return sign(with(good, changes), key) }
	signed := strings.Split(r.keyPair, ".")
	tokens := map[string]string{
		"none":                  "",
		"not a JWT":             "not-a-token",
		"workload identity":     "WIF.AWS." + signed[1],
		"huge":                  changed(jwt.MapClaims{"pad": strings.Repeat("x", 10_000)}),
		"unsigned":              signed[0] + "." + signed[1] + ".",
		"alg none":              must(jwt.NewWithClaims(jwt.SigningMethodNone, good).SignedString(jwt.UnsafeAllowNoneSignatureType)),
		"HS256 by public key":   must(jwt.NewWithClaims(jwt.SigningMethodHS256, good).SignedString(must(x509.MarshalPKIXPublicKey(&key.PublicKey)))),
		"RS512":                 must(jwt.NewWithClaims(jwt.SigningMethodRS512, good).SignedString(key)),
		"wrong key":             sign(good, otherKey),
		"another user's key":    sign(claimsOf("ACME.ADMIN", otherKey, r.Now()), otherKey),
		"another user's name":   changed(jwt.MapClaims{"sub": "ACME.OTHER"}),
		"unknown user":          sign(claimsOf("ACME.NOBODY", key, r.Now()), key),
		"another account":       sign(claimsOf("EVIL.ADMIN", key, r.Now()), key),
		"lower case":            sign(claimsOf("acme.admin", key, r.Now()), key),
		"no fingerprint":        changed(jwt.MapClaims{"iss": "ACME.ADMIN"}),
		"no subject":            changed(jwt.MapClaims{"sub": nil}),
		"no exp":                changed(jwt.MapClaims{"exp": nil}),
		"no iat":                changed(jwt.MapClaims{"iat": nil}),
		"exp as text":           changed(jwt.MapClaims{"exp": "soon"}),
		"expired":               changed(jwt.MapClaims{"iat": now - 60, "exp": now}),
		"expired, milliseconds": changed(jwt.MapClaims{"iat": now*1000 - 9000, "exp": now*1000 - 1}),
		"past the cap":          changed(jwt.MapClaims{"iat": now - 3600, "exp": now + 3600}),
		"from the future":       changed(jwt.MapClaims{"iat": now + 600, "exp": now + 1200}),
		"not before":            changed(jwt.MapClaims{"nbf": now + 600}),
	}
	for name, token := range tokens {
		bad := *r
		bad.keyPair, bad.scoped = token, token
		for _, got := range []response{
			bad.insert("", "a.csv"), bad.do("GET", files+"insertReport", ""), bad.do("GET", files+"loadHistoryScan", ""),
			bad.do("GET", "/v2/streaming/hostname", ""), bad.do("POST", "/oauth/token", tokenForm+"h"),
			bad.open("c"), bad.append("c", first, 9), bad.status(defaultPipe, "c"), bad.do("DELETE", channelPath(defaultPipe, "c"), ""),
			bad.do("POST", tableRows, row(9)), bad.do("POST", rowsPath(defaultPipe, "ELASTIC"), row(9)),
		} {
			if got.status != 401 || got.header.Get("WWW-Authenticate") == "" || token != "" && strings.Contains(got.body+r.log.text.String(), token) {
				t.Errorf("%s: got %d %s", name, got.status, got.body)
			}
		}
	}
	r.append("c", first, 1).want(200)
	laketest.Equal(t, r.rows(), "1")
	laketest.Equal(t, r.pending(), 0)
	laketest.Equal(t, strings.Contains(r.log.text.String(), "UNAUTHORIZED"), true)
	laketest.Equal(t, strings.Contains(r.log.text.String(), first), false)
}

func TestGoodTokens(t *testing.T) {
	r := newRig(t)
	hostname := func(token string, headers ...string) response {
		return r.do("GET", "/v2/streaming/hostname", "", append([]string{"Authorization", "Bearer " + token}, headers...)...)
	}
	now, good := r.Now().Unix(), claimsOf("ACME.ADMIN", key, r.Now())
	hostname(sign(with(good, jwt.MapClaims{"iat": now * 1000, "exp": now*1000 + 1}), key)).want(200)
	hostname(sign(with(good, jwt.MapClaims{"iat": now + 30}), key)).want(200)
	hostname("", "Authorization", "BEARER "+r.keyPair).want(200)
	hostname("", "Authorization", "Basic "+r.keyPair).want(401)
	for kind, status := range map[string]int{"KEYPAIR_JWT": 200, "OAUTH": 401, "PROGRAMMATIC_ACCESS_TOKEN": 401} {
		hostname(r.keyPair, "X-Snowflake-Authorization-Token-Type", kind).want(status)
	}
	long := sign(with(good, jwt.MapClaims{"exp": now + 86_400}), key)
	r.Advance(time.Hour - time.Second)
	hostname(long).want(200)
	r.Advance(time.Second)
	hostname(long).want(401)
}

func TestAnAccountWithADot(t *testing.T) {
	r := newRig(t)
	r.handler = must(rest.New(r.DB, rest.Options{Account: "org.acct", Now: r.Now, Users: []rest.User{{Name: "first.last", Keys: public(key)}}}))
	for subject, status := range map[string]int{"ORG-ACCT.FIRST.LAST": 200, "ORG.FIRST.LAST": 200, "ORG.ACCT.FIRST.LAST": 401} {
		r.keyPair = sign(claimsOf(subject, key, r.Now()), key)
		r.do("GET", "/v2/streaming/hostname", "").want(status)
	}
}

func TestScopedTokens(t *testing.T) {
	r := newRig(t)
	parsed, _, err := jwt.NewParser().ParseUnverified(r.scoped, jwt.MapClaims{})
	laketest.Check(t, err)
	laketest.Equal(t, must(parsed.Claims.GetExpirationTime()).Unix(), r.Now().Add(time.Hour).Unix())

	swapped := *r
	swapped.keyPair, swapped.scoped = r.scoped, r.keyPair
	swapped.insert("", "a.csv").want(401)
	swapped.do("POST", "/oauth/token", tokenForm+"h").want(401)
	swapped.open("c").want(401)

	stranger := serve(t, r.Lake)
	stranger.scoped = r.scoped
	stranger.open("c").want(401)

	for _, form := range []string{"", "scope=h", tokenForm, "grant_type=password&scope=h", "%zz"} {
		r.do("POST", "/oauth/token", form).want(400)
	}
	r.Advance(time.Hour - time.Second)
	r.open("c").want(200)
	r.Advance(time.Second)
	r.open("c").want(401)
}

func TestRotation(t *testing.T) {
	l := laketest.New(t, "id INT")
	holding := func(keys ...*rsa.PrivateKey) *rig {
		return serve(t, l, rest.Options{TokenSecret: []byte(strings.Repeat("s", 32)), Users: []rest.User{{Name: "u", Keys: public(keys...), Insert: []string{"t"}}}})
	}
	during, after := holding(key, otherKey), holding(otherKey)
	for k, status := range map[*rsa.PrivateKey]int{key: 401, otherKey: 200} {
		during.logIn("U", k, "h")
		during.open("c").want(200)
		after.keyPair, after.scoped = during.keyPair, during.scoped
		after.open("c").want(status)
		after.do("GET", "/v2/streaming/hostname", "").want(status)
	}
}

func TestHostname(t *testing.T) {
	r := newRig(t)
	for host, want := range map[string]string{"127.0.0.1:8080": "127.0.0.1", "[::1]:8080": "[::1]", "ingest.example": "ingest.example"} {
		laketest.Equal(t, r.do("GET", "http://"+host+"/v2/streaming/hostname", "").want(200).body, want)
	}
	r = newRig(t, rest.Options{Hostname: "my_org.example"})
	laketest.Equal(t, r.do("GET", "/v2/streaming/hostname", "").body, "my_org.example")
	r.do("POST", "/oauth/token", tokenForm+"my-org.example").want(200)
	r.do("POST", "/oauth/token", tokenForm+"elsewhere.example").want(400)
}

func TestPrivileges(t *testing.T) {
	calls := []func(*rig) response{
		func(r *rig) response { return r.insert("", "a.csv") },
		func(r *rig) response { return r.do("GET", files+"insertReport", "") },
		func(r *rig) response { return r.do("GET", files+"loadHistoryScan?startTimeInclusive=2025-01-01", "") },
		func(r *rig) response { return r.open("c") },
		func(r *rig) response { return r.do("POST", tableRows, row(1)) },
		func(r *rig) response { return r.status(defaultPipe, "c") },
		func(r *rig) response { return r.do("PUT", channelPath("s", "d"), "") },
		func(r *rig) response { return r.do("POST", rowsPath("s", "ELASTIC"), `{"n":1}`) },
		func(r *rig) response { return r.status("s", "d") },
		func(r *rig) response { return r.do("DELETE", channelPath("s", "d"), "") },
	}
	pipes := []string{"P", "public.s", "t-streaming"}
	for _, test := range []struct {
		user     rest.User
		statuses [10]int
		rows     string
	}{
		{rest.User{}, [...]int{404, 404, 404, 404, 404, 404, 404, 404, 404, 404}, ""},
		{rest.User{Operate: []string{"t", "x.p"}, Insert: []string{"p", "s"}}, [...]int{404, 404, 404, 404, 404, 404, 404, 404, 404, 404}, ""},
		{rest.User{Operate: pipes}, [...]int{200, 403, 403, 403, 403, 403, 403, 403, 403, 403}, ""},
		{rest.User{Monitor: pipes}, [...]int{403, 200, 200, 403, 403, 200, 403, 403, 200, 403}, ""},
		{rest.User{Insert: []string{"T"}}, [...]int{404, 404, 404, 200, 200, 200, 403, 403, 403, 403}, "1"},
		{rest.User{Insert: []string{"t"}, Operate: []string{"s"}}, [...]int{404, 404, 404, 200, 200, 200, 200, 200, 200, 200}, "1 10"},
	} {
		test.user.Name, test.user.Keys = "u", public(key)
		r := newRig(t, rest.Options{Users: []rest.User{test.user}}).as("U")
		var got [10]int
		for i, call := range calls {
			got[i] = call(r).status
		}
		laketest.Equal(t, got, test.statuses)
		laketest.Equal(t, r.rows(), test.rows)
		laketest.Equal(t, r.pending() == 1, got[0] == 200)
	}
}

func TestWhatIsHiddenLooksAbsent(t *testing.T) {
	admin := newRig(t, rest.Options{Users: []rest.User{{Name: "u", Keys: public(key)}}})
	r := admin.as("U")
	laketest.Equal(t, r.insert("", "a.csv").body, admin.do("POST", "/v1/data/pipes/no/insertFiles", "").body)
	laketest.Equal(t, r.do("POST", tableRows, "").body, admin.do("POST", strings.Replace(tableRows, "/t/", "/no/", 1), "").body)
	for _, pipe := range []string{"p", "s", defaultPipe, "no-streaming"} {
		laketest.Equal(t, r.status(pipe, "c").body, admin.status("no", "c").body)
	}
	r.append("c", admin.open("c").next(), 1).want(404)
}

func TestBadOptions(t *testing.T) {
	l := laketest.New(t, "id INT")
	users := func(all ...rest.User) rest.Options { return rest.Options{Account: "a", Users: all} }
	for cause, o := range map[string]rest.Options{
		"Account":     {},
		"TokenSecret": {Account: "a", TokenSecret: []byte("short")},
		"MaxLag":      {Account: "a", MaxLag: -1},
		"MaxChannels": {Account: "a", MaxChannels: -1},
		"Hostname":    {Account: "a", Hostname: "https://h"},
		"empty":       users(rest.User{Keys: public(key)}),
		"0 keys":      users(rest.User{Name: "u"}),
		"3 keys":      users(rest.User{Name: "u", Keys: public(key, key, otherKey)}),
		"nil":         users(rest.User{Name: "u", Keys: []*rsa.PublicKey{nil}}),
		"2,048":       users(rest.User{Name: "u", Keys: []*rsa.PublicKey{{N: big.NewInt(77), E: 3}}}),
		"twice":       users(rest.User{Name: "u", Keys: public(key)}, rest.User{Name: "U", Keys: public(key)}),
		"three parts": users(rest.User{Name: "u", Keys: public(key), Insert: []string{"a.b.c.d"}}),
	} {
		laketest.Says(t, laketest.Err(rest.New(l.DB, o)), cause)
	}
	laketest.Says(t, laketest.Err(rest.New(nil, users())), "DB is nil")
}
