package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Nginx is a running nginx.
type Nginx struct {
	URL       string // such as http://127.0.0.1:40123
	AccessLog string // the path of its access log, in the combined format
}

const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 4096; }
http {
	types { text/html html; text/plain txt; text/css css; text/xml xml; image/png png; }
	default_type application/octet-stream;
	access_log access.log combined;
	client_body_temp_path temp;
	proxy_temp_path temp;
	fastcgi_temp_path temp;
	uwsgi_temp_path temp;
	scgi_temp_path temp;
	%s
	server {
		listen %s;
		%s
	}
}
`

// StartNginx starts nginx on loopback with the given directives in its http
// block and in its one server block.
func StartNginx(tb testing.TB, inHTTP, inServer string) Nginx {
	tb.Helper()
	dir, addr := tb.TempDir(), FreeAddr(tb)
	config := filepath.Join(dir, "nginx.conf")
	require.NoError(tb, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, inHTTP, addr, inServer), 0o600))
	Serve(tb, addr, "nginx", "-p", dir, "-c", config, "-e", "stderr")
	return Nginx{URL: "http://" + addr, AccessLog: filepath.Join(dir, "access.log")}
}
