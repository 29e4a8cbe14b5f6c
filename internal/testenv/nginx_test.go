package testenv_test

import (
	"net/http"
	"testing"

	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/stretchr/testify/require"
)

func TestNginxServesItsConfiguration(t *testing.T) {
	nginx := testenv.StartNginx(t, "", "return 418;")
	resp, err := http.Get(nginx.URL)
	require.NoError(t, err)
	defer resp.Body.Close()
	require.Equal(t, http.StatusTeapot, resp.StatusCode)
	require.FileExists(t, nginx.AccessLog)
}
