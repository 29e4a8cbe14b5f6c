package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// No test dials these: they go to the decision alone, or to a dialer that
// leads to the test's own server.
const publicAddr = "93.184.215.14"

func TestWhichHostsArePrivate(t *testing.T) {
	for name := range strings.FieldsSeq(`
		127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 100.100.100.200 169.254.169.254
		168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255
		:: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1
		64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: 2001::1
		localhost app.localhost 2130706433 0x7f.1 0177.0.0.1 127.1 0`) {
		assert.ErrorIs(t, checkName(name), ErrPrivateAddress, name)
	}
	for name := range strings.FieldsSeq(publicAddr + ` ::ffff:93.184.215.14 2606:4700::1 64:ff9b::5db8:d70e example.org localhost.example.org 1e100.net`) {
		assert.NoError(t, checkName(name), name)
	}
	assert.NoError(t, control("tcp4", publicAddr+":8443", nil), "any port will do")
	assert.ErrorIs(t, control("tcp4", "169.254.169.254:80", nil), ErrPrivateAddress)
	assert.ErrorIs(t, control("unix", "/run/socket", nil), ErrPrivateAddress)
}

// A network is a resolver and a dialer that lead only to the world's server.
type network struct {
	mu      sync.Mutex
	names   map[string]string // addresses, apart by spaces
	dialled []string
}

func (n *network) robot(w *world, c Config) robot {
	if c.Base == nil {
		c.Base = &http.Transport{}
	}
	c.Base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.dialled = append(n.dialled, address); strings.HasPrefix(address, "[") {
			return nil, errors.New("no route")
		}
		return w.base.DialContext(ctx, network, address)
	}
	r := w.robot(c)
	r.guard.lookUp = func(_ context.Context, _, name string) (addrs []netip.Addr, err error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		for addr := range strings.FieldsSeq(n.names[name]) {
			addrs = append(addrs, netip.MustParseAddr(addr))
		}
		if addrs == nil {
			err = &net.DNSError{Name: name, Err: "no such host", IsNotFound: true}
		}
		return addrs, err
	}
	return r
}

func TestACallersDialerGetsOnlyCheckedAddresses(t *testing.T) {
	inWorld(t, func(w *world) {
		n := network{names: map[string]string{"a.test": "10.0.0.1 2606:4700::1 ::ffff:" + publicAddr, "inside.test": "10.0.0.1 ::1"}}
		r := n.robot(w, Config{})
		r.get("http://a.test:81/")
		for _, inside := range []string{"http://inside.test/", "http://169.254.169.254/", "http://[::1]:81/", "http://LOCALHOST./"} {
			err := r.try(w.Context(), inside)
			assert.ErrorIs(w, err, ErrPrivateAddress, inside)
			assert.NotErrorIs(w, err, ErrRobotsUnavailable, "to ask again would not help")
			assert.ErrorIs(w, r.try(WithoutRobots(w.Context()), inside), ErrPrivateAddress, inside)

			w.handle("/moved", redirect(inside))
			assert.ErrorIs(w, r.try(w.Context(), "http://a.test:81/moved"), ErrPrivateAddress, inside)
		}
		assert.Equal(w, []string{"[2606:4700::1]:81", publicAddr + ":81"}, n.dialled)
		assert.Zero(w, r.Stats().Failed)

		var dns *net.DNSError
		assert.ErrorAs(w, r.try(w.Context(), "http://nowhere.test/"), &dns)
	})
}

func TestRobotsCannotRedirectInside(t *testing.T) {
	eachInWorld(t, map[string]string{"by address": "10.0.0.1", "by name": "inside.test"}, func(w *world, inside string) {
		n := network{names: map[string]string{"a.test": publicAddr, "inside.test": "10.0.0.1"}}
		w.handle(robotsPath, redirect("http://"+inside+"/secret"))
		err := n.robot(w, Config{}).try(w.Context(), "http://a.test/")
		assert.ErrorIs(w, err, ErrRobotsUnavailable)
		assert.ErrorIs(w, err, ErrPrivateAddress)
		assert.Equal(w, []string{publicAddr + ":80"}, n.dialled)
	})
}

func TestANameThatChangesItsAnswer(t *testing.T) {
	inWorld(t, func(w *world) {
		n := network{names: map[string]string{"a.test": publicAddr}}
		r := n.robot(w, Config{Base: &http.Transport{DisableKeepAlives: true}})
		r.get("http://a.test/")
		n.names["a.test"] = "127.0.0.1"
		assert.ErrorIs(w, r.try(w.Context(), "http://a.test/"), ErrPrivateAddress)
		assert.Len(w, n.dialled, 2)
	})
}

func TestAllowPrivateHost(t *testing.T) {
	inWorld(t, func(w *world) {
		n := network{names: map[string]string{"wiki.test": "10.0.0.1"}}
		r := n.robot(w, Config{AllowPrivateHost: func(hostport string) bool {
			return hostport == "wiki.test:80" || hostport == "127.0.0.1:8080"
		}})
		r.get("http://wiki.test/")
		r.get("http://127.0.0.1:8080/")
		for _, other := range []string{"http://wiki.test:81/", "http://127.0.0.1/", "http://10.0.0.1/"} {
			w.handle("/moved", redirect(other))
			assert.ErrorIs(w, r.try(w.Context(), "http://127.0.0.1:8080/moved"), ErrPrivateAddress, other)
		}
		assert.Equal(w, []string{"wiki.test:80", "127.0.0.1:8080"}, n.dialled)
		r.get("http://WIKI.test./")
	})
}

func TestAStrangerCannotRedirectToAnOpenedHost(t *testing.T) {
	eachInWorld(t, map[string]string{"by a page": "a.test/", "by robots.txt": "a.test/robots.txt"}, func(w *world, from string) {
		n := network{names: map[string]string{"a.test": publicAddr}}
		r := n.robot(w, Config{AllowPrivateHost: func(hostport string) bool { return strings.HasPrefix(hostport, "127.0.0.1:") }})
		w.handle(from, redirect("http://127.0.0.1:8080/admin"))
		w.handle("/out", redirect("http://a.test/"))
		w.handle("/within", redirect("http://127.0.0.1:8081/"))
		assert.ErrorIs(w, r.try(w.Context(), "http://a.test/"), ErrPrivateAddress)
		assert.ErrorIs(w, r.try(w.Context(), "http://127.0.0.1:8080/out"), ErrPrivateAddress)
		assert.Empty(w, w.times("/admin"))
		r.get("http://127.0.0.1:8080/within")
	})
}

func TestBehindAProxyTheTargetIsChecked(t *testing.T) {
	inWorld(t, func(w *world) {
		n := network{names: map[string]string{"a.test": publicAddr, "mixed.test": publicAddr + " 10.0.0.1"}}
		r := n.robot(w, Config{Base: &http.Transport{Proxy: func(req *http.Request) (*url.URL, error) {
			if req.URL.Host == "proxy.test:3128" {
				return nil, nil
			}
			return url.Parse("http://proxy.test:3128")
		}}})
		n.names["proxy.test"] = "10.0.0.9"
		r.get("http://a.test/1")
		r.get("http://only-the-proxy-knows.test/2")
		for _, inside := range []string{
			"http://mixed.test/", "https://mixed.test/", "http://10.0.0.1/", "http://2130706433/",
			"http://intranet/", "http://metadata.google.internal/", "http://proxy.test:3128/",
		} {
			assert.ErrorIs(w, r.try(w.Context(), inside), ErrPrivateAddress, inside)
		}
		req := r.request(w.Context(), "GET", "http://a.test/")
		req.Host = "10.0.0.1"
		_, err := r.do(req)
		assert.ErrorIs(w, err, ErrPrivateAddress)

		assert.Equal(w, []string{"proxy.test:3128"}, n.dialled)
		require.Len(w, w.seen(), 4)
		assert.Equal(w, "http://a.test/1", w.seen()[1].RequestURI)
	})
}

func TestProxiesComeFromTheEnvironment(t *testing.T) {
	const proxy = "http://proxy.test:3128"
	if os.Getenv("HTTP_PROXY") != proxy {
		// net/http reads the environment once in a process.
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "HTTP_PROXY="+proxy, "http_proxy="+proxy, "NO_PROXY=", "no_proxy=")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	tr, err := NewTransport(Config{UserAgent: testAgent})
	require.NoError(t, err)
	chosen, err := tr.base.Proxy(&http.Request{URL: &url.URL{Scheme: "http", Host: publicAddr}})
	require.NoError(t, err)
	assert.Equal(t, proxy, chosen.String())
	_, err = tr.base.Proxy(&http.Request{URL: &url.URL{Scheme: "http", Host: "10.0.0.1"}})
	assert.ErrorIs(t, err, ErrPrivateAddress)
}

func TestTheDefaultsKeepOffARealLoopbackServer(t *testing.T) {
	var conns atomic.Int64
	server := httptest.NewUnstartedServer(text("secret"))
	server.Config.ConnState = func(net.Conn, http.ConnState) { conns.Add(1) }
	server.Start()
	defer server.Close()

	tr, err := NewTransport(Config{UserAgent: testAgent})
	require.NoError(t, err)
	_, err = tr.Client().Get(server.URL)
	assert.ErrorIs(t, err, ErrPrivateAddress)
	assert.ErrorContains(t, err, "127.0.0.1 is not on the public internet (see Config.AllowPrivate)")
	_, err = tr.base.DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	assert.ErrorIs(t, err, ErrPrivateAddress, "the socket itself is checked")
	assert.Zero(t, conns.Load())
}

func TestATLSDialerNeedsAllowPrivate(t *testing.T) {
	base := &http.Transport{DialTLSContext: new(tls.Dialer).DialContext}
	_, err := NewTransport(Config{UserAgent: testAgent, Base: base})
	assert.ErrorContains(t, err, "TLS dialer")
	_, err = NewTransport(Config{UserAgent: testAgent, Base: base, AllowPrivate: true})
	assert.NoError(t, err)
}

func TestOurDialerKeepsHTTP2(t *testing.T) {
	server := httptest.NewUnstartedServer(text(""))
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	roots := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	var http1 http.Protocols
	http1.SetHTTP1(true)

	for want, protocols := range map[string]*http.Protocols{"HTTP/2.0": nil, "HTTP/1.1": &http1} {
		base := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, Protocols: protocols}
		client, err := NewClient(Config{UserAgent: testAgent, AllowPrivate: true, Base: base})
		require.NoError(t, err)
		resp, err := client.Get(server.URL)
		require.NoError(t, err)
		assert.Equal(t, want, resp.Proto)
		assert.Nil(t, base.DialContext, "Base is cloned")
		client.CloseIdleConnections()
	}
}

func TestIdleHTTP2ConnectionsClose(t *testing.T) {
	inWorld(t, func(w *world) {
		var open atomic.Int64
		dial := w.base.DialTLSContext
		w.base.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			open.Add(1)
			return tls.Client(&countedConn{Conn: conn.(*tls.Conn).NetConn(), open: &open}, w.base.TLSClientConfig), err
		}
		r := w.robot(Config{})
		for _, name := range "abcde" {
			assert.Equal(w, 2, r.get("https://"+string(name)+".test/").ProtoMajor)
		}
		assert.EqualValues(w, 5, open.Load())
		synctest.Sleep(idleConnTimeout)
		assert.Zero(w, open.Load())
	})
}

func TestAStalledDialOrHandshakeEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The bubble ends only if every goroutine does.
		base := &http.Transport{DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			if address == "dial.test:443" {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			ours, theirs := net.Pipe()
			go func() { _, _ = io.Copy(io.Discard, theirs) }()
			return ours, nil
		}}
		client, err := NewClient(Config{UserAgent: testAgent, AllowPrivate: true, Base: base})
		require.NoError(t, err)
		for _, url := range []string{"https://dial.test/", "https://handshake.test/"} {
			_, err = client.Get(url)
			assert.ErrorIs(t, err, ErrRobotsUnavailable)
		}
		synctest.Sleep(sec)
	})
}
