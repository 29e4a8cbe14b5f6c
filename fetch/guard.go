package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/nazik-go/nazik/internal/hostkey"
	"github.com/nazik-go/nazik/internal/weburl"
)

// stepTimeout limits a step that has another to fall back on: the dial of one
// address among several, or the look-up of a name that a proxy can resolve.
const stepTimeout = 5 * time.Second

// public knows IANA's special-purpose ranges. Azure's platform address, which
// serves a machine's own secrets, lies outside them.
var public = ssrf.New(ssrf.WithAnyPort(), ssrf.WithDeniedV4Prefixes(netip.MustParsePrefix("168.63.129.16/32")))

// localSuffixes end the names that never lead to the public internet.
var localSuffixes = []string{".localhost", ".local", ".internal", ".home.arpa", ".localdomain"}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// A guard keeps requests away from private addresses.
type guard struct {
	allowAll  bool
	allowHost func(hostport string) bool
	lookUp    func(ctx context.Context, network, name string) ([]netip.Addr, error)
}

func newGuard(c Config) *guard {
	return &guard{allowAll: c.AllowPrivate, allowHost: c.AllowPrivateHost, lookUp: net.DefaultResolver.LookupNetIP}
}

func (g *guard) allows(s site) bool {
	return g.allowAll || g.allowHost != nil && g.allowHost(s.hostPort())
}

func refuse(what string) error {
	return fmt.Errorf("%w: %s is not on the public internet (see Config.AllowPrivate)", ErrPrivateAddress, what)
}

func checkAddr(addr netip.Addr) error {
	ip := addr.Unmap()
	// On a network with only IPv6, every IPv4 site is reached through NAT64.
	if ssrf.IPv6NAT64Prefix.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if public.SafeAddr(ip) != nil {
		return refuse(addr.Unmap().String())
	}
	return nil
}

// checkSite refuses a site that is private on its face, before it costs a turn.
func (g *guard) checkSite(s site) error {
	if g.allowAll {
		return nil
	}
	if err := checkName(s.name); err != nil && !g.allows(s) {
		return err
	}
	return nil
}

// checkRedirect keeps a site that is not opened to private addresses from
// leading us to one that is.
func (g *guard) checkRedirect(from, to site) error {
	if g.allows(to) && !g.allows(from) {
		return fmt.Errorf("%w: %q may not redirect to %q (see Config.AllowPrivateHost)", ErrPrivateAddress, from.hostPort(), to.hostPort())
	}
	return nil
}

func checkName(name string) error {
	if addr, ok := parseAddr(name); ok {
		return checkAddr(addr)
	}
	last := name[strings.LastIndexByte(name, '.')+1:]
	if last == "localhost" {
		return refuse(strconv.Quote(name))
	}
	// Some resolvers and proxies read 2130706433 and 0x7f.1 as addresses.
	if last != "" && '0' <= last[0] && last[0] <= '9' {
		url, _, _ := weburl.Resolve("", "http://"+name)
		if addr, ok := parseAddr(HostOf(url)); ok {
			return checkAddr(addr)
		}
	}
	return nil
}

// checkProxied checks a request that a proxy will make for us, where the dial
// would show only the proxy. The proxy resolves the name again, so only it can
// stop a name that changes its answer. A name that cannot be resolved here goes
// through unless it looks local: many networks give DNS to their proxy alone.
func (g *guard) checkProxied(req *http.Request) error {
	s, err := siteOf(req)
	if err != nil || g.allows(s) {
		return err
	}
	if strings.HasPrefix(req.URL.Opaque, "//") {
		return fmt.Errorf("%w: an opaque URL names a second host", ErrUnsupportedURL)
	}
	if s.vhost != "" { // an HTTP proxy goes where the Host header says
		if err := g.checkResolved(req.Context(), hostkey.Of(s.vhost)); err != nil {
			return err
		}
	}
	return g.checkResolved(req.Context(), s.name)
}

func (g *guard) checkResolved(ctx context.Context, name string) error {
	if _, literal := parseAddr(name); literal || checkName(name) != nil {
		return checkName(name)
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	addrs, err := g.lookUp(ctx, "ip", name)
	if err != nil && looksLocal(name) {
		return refuse(strconv.Quote(name))
	}
	for _, addr := range addrs {
		if err := checkAddr(addr); err != nil {
			return err
		}
	}
	return nil
}

func looksLocal(name string) bool {
	for _, suffix := range localSuffixes {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return !strings.Contains(name, ".")
}

// dialer returns a dial function that checks the address that is really
// dialled. It uses the caller's, if that is not nil.
func (g *guard) dialer(theirs dialFunc) dialFunc {
	open := new(net.Dialer).DialContext
	checked := (&net.Dialer{Control: control}).DialContext
	if theirs != nil {
		open = theirs
		checked = func(ctx context.Context, network, address string) (net.Conn, error) {
			return g.dialResolved(ctx, theirs, network, address)
		}
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		a := attemptOf(ctx)
		if s, _ := parseSite("http://" + address); a != nil && a.proxied.Load() || g.allows(s) {
			return open(ctx, network, address)
		}
		return checked(ctx, network, address)
	}
}

// control runs before a socket connects.
func control(_, address string, _ syscall.RawConn) error {
	addrPort, err := netip.ParseAddrPort(address)
	if err != nil {
		return refuse(strconv.Quote(address))
	}
	return checkAddr(addrPort.Addr())
}

// dialResolved gives a dialer that has no hook for us the public addresses of a
// name, in turn. Given the name, it could get another answer than we did.
func (g *guard) dialResolved(ctx context.Context, dial dialFunc, network, address string) (net.Conn, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.lookUp(ctx, "ip", name)
	if err != nil {
		return nil, err
	}
	refusal := refuse(strconv.Quote(name))
	for i, addr := range addrs {
		if err := checkAddr(addr); err != nil {
			refusal = err
			continue
		}
		try := dial
		if i < len(addrs)-1 {
			try = withTimeout(dial, stepTimeout)
		}
		conn, dialErr := try(ctx, network, net.JoinHostPort(addr.Unmap().String(), port))
		if dialErr == nil {
			return conn, nil
		}
		err = errors.Join(err, dialErr)
	}
	if err == nil {
		err = refusal
	}
	return nil, err
}
