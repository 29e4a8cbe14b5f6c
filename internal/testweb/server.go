package testweb

import (
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/nazik-go/nazik/internal/hostkey"
)

// A Server serves a handler on loopback.
type Server struct {
	server *http.Server
	addr   string
}

// Start serves h on a free loopback port until Close.
func Start(h http.Handler) (*Server, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{&http.Server{Handler: h, ReadHeaderTimeout: time.Minute}, l.Addr().String()}
	go func() { _ = s.server.Serve(l) }()
	return s, nil
}

// Base returns [Base] for the server's address.
func (s *Server) Base() *http.Transport { return Base(s.addr) }

// Close stops the server.
func (s *Server) Close() error { return s.server.Close() }

// Base returns a transport for fetch.Config.Base that takes every name under
// .test to addr and can reach nothing else. It needs AllowPrivate.
func Base(addr string) *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, network, hostport string) (net.Conn, error) {
		if host := hostkey.Of(hostport); !strings.HasSuffix(host, ".test") {
			return nil, &net.DNSError{Name: host, Err: "only the built-in sites can be reached", IsNotFound: true}
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	}}
}
