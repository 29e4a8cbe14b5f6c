package testweb

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/nazik-go/nazik/internal/hostkey"
)

//go:embed demo
var demoFiles embed.FS

// DemoSeeds are the front pages of the demo's sites. Each site is small enough
// to be crawled in seven seconds at a polite pace.
var DemoSeeds = []string{"http://garden.test/", "http://slow.test/", "http://istanbul.test/"}

// DemoUnlisted is a demo site that no other links to.
const DemoUnlisted = "http://tides.test/"

// Demo serves the demo's sites, each under its own name.
func Demo(w http.ResponseWriter, r *http.Request) {
	site, err := fs.Sub(demoFiles, "demo/"+hostkey.Of(r.Host))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	http.FileServerFS(site).ServeHTTP(w, r)
}
