package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr(tb testing.TB) string {
	tb.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	defer l.Close()
	return l.Addr().String()
}

// Serve runs an installed program and waits until it listens on addr. The
// program is killed when the test ends, or sooner by calling kill.
func Serve(tb testing.TB, addr, program string, args ...string) (kill func()) {
	tb.Helper()
	cmd := exec.Command(Program(tb, program), args...)
	output, err := os.Create(filepath.Join(tb.TempDir(), "output"))
	require.NoError(tb, err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	require.NoError(tb, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	tb.Cleanup(kill)
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", addr); err == nil {
			conn.Close()
			return kill
		}
	}
	said, _ := os.ReadFile(output.Name())
	tb.Fatalf("%s does not listen on %s:\n%s", program, addr, said)
	return nil
}
