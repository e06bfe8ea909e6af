package cloud

import (
	"context"
	"net"
	"net/http"
	"time"
)

// silence is how long a connection may move no byte. It is above a long poll's 20 seconds.
const silence = time.Minute

// NewClient returns an HTTP client for many requests at once, none of which can hang.
func NewClient() *http.Client {
	const mostIdle = 160
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	return &http.Client{
		CheckRedirect: RefuseRedirect,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: mostIdle, IdleConnTimeout: silence / 2, TLSHandshakeTimeout: 10 * time.Second,
			DisableCompression: true, // a file is its stored bytes, whatever its Content-Encoding
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dialer.DialContext(ctx, network, address)
				if err != nil {
					return nil, err
				}
				return watchedConn{conn}, nil
			},
		},
	}
}

// RefuseRedirect is a client's CheckRedirect. A redirect would take credentials elsewhere.
func RefuseRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// watchedConn puts its deadline off at each read and write.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silence)) // a closed connection fails the read too
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (n int, err error) {
	const step = 256 << 10
	for n < len(p) && err == nil {
		var more int
		_ = c.SetDeadline(time.Now().Add(silence)) // likewise
		more, err = c.Conn.Write(p[n:min(n+step, len(p))])
		n += more
	}
	return n, err
}
