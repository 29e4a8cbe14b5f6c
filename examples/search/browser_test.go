package main

import (
	"context"
	"flag"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/internal/testweb"
)

var screenshots = flag.String("screenshots", "", "a `folder` for pictures of each page, on a phone and a desktop, in light and dark")

// A browser is one tab of Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root, it does not start otherwise
		// Nothing but loopback can be reached.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.StartTimeout(time.Minute),
	})
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	require.NoError(t, chromedp.Do(ctx))
	return browser{t, ctx}
}

// load takes steps that lead to a new page, and returns its status.
func (b browser) load(steps ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	resp, err := chromedp.RunResponse(b.ctx, steps...)
	require.NoError(b.t, err)
	return int(resp.Status)
}

func ask[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b.t, err)
	return value
}

func (b browser) texts(selector string) []string {
	return ask[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText.trim())`, selector))
}

// follow tabs to the next link with that text, and presses Enter.
func (b browser) follow(text string) {
	b.t.Helper()
	for presses := 0; ask[string](b, `document.activeElement.innerText`) != text; presses++ {
		require.Less(b.t, presses, 40, "the Tab key does not reach %q", text)
		require.NoError(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(kb.Tab)))
	}
	require.Equal(b.t, http.StatusOK, b.load(chromedp.KeyEvent(kb.Enter)))
}

// search types into the front page, whose box has the focus.
func (b browser) search(p *running, q string) {
	b.t.Helper()
	b.load(chromedp.Navigate(p.url))
	p.await("the focus", func() bool { return ask[bool](b, `document.activeElement.name == "q"`) })
	require.Equal(b.t, http.StatusOK, b.load(chromedp.KeyEvent(q+kb.Enter)))
}

// checkLayout looks at the current page on both kinds of screen.
func (b browser) checkLayout(name string) {
	b.t.Helper()
	for screen, size := range map[string][2]int64{"phone": {360, 700}, "desktop": {1000, 700}} {
		require.NoError(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(size[0], size[1])))
		assert.LessOrEqual(b.t, ask[int64](b, `document.documentElement.scrollWidth`), size[0], "%s is wider than a %s", name, screen)
		backgrounds := map[string]string{}
		for _, scheme := range []string{"dark", "light"} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			require.NoError(b.t, err)
			backgrounds[scheme] = ask[string](b, `getComputedStyle(document.body).backgroundColor`)
			if *screenshots != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				require.NoError(b.t, err)
				require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+screen+"-"+scheme+".png"), picture, 0o644))
			}
		}
		assert.NotEqual(b.t, backgrounds["light"], backgrounds["dark"])
	}
}

func TestTheDemoByKeyboardWithoutScripts(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)
	p := launch(t, func(ctx context.Context, std cli.Streams) error {
		return run(ctx, []string{"-demo"}, std)
	})
	p.awaitStatus("garden.test Up to date", "istanbul.test Up to date", "slow.test Up to date")
	b.load(chromedp.Navigate(p.url))
	b.checkLayout("home")

	b.search(p, "isik")
	assert.Equal(t, []string{"Deniz feneri"}, b.texts(".results h2"))
	assert.Equal(t, []string{"ışık"}, b.texts(".snippet mark"))
	b.search(p, "istanbul")
	assert.Equal(t, []string{"İSTANBUL"}, b.texts("h2 mark"))
	b.search(p, "artichokes")
	assert.Equal(t, []string{"No results"}, b.texts("h1"))
	b.checkLayout("nothing")
	b.search(p, "bread")
	assert.ElementsMatch(t, []string{"Rye bread", "Sourdough bread", "The slow bakery"}, b.texts(".results h2"))
	assert.Len(t, b.texts(".snippet"), 2, "rye says nosnippet")
	assert.ElementsMatch(t, []string{"nosnippet", "max-snippet:40"}, b.texts(".withheld a"))
	b.checkLayout("snippets")
	b.search(p, "tomatoes")
	assert.Equal(t, []string{"Growing tomatoes", "Seed prices this week", "The kitchen garden"}, b.texts(".results h2"))
	assert.Len(t, b.texts(".source a"), 2, "the prices say noarchive")
	assert.Equal(t, []string{"noarchive"}, b.texts(".withheld a"))
	b.checkLayout("results")
	b.follow("Saved copy")
	assert.Contains(t, b.texts("article p"), "Water the soil and keep the leaves dry, since blight spreads on wet ones.")
	b.checkLayout("copy")

	assert.Zero(t, p.search("anemones").Total)
	b.follow("Add your site")
	b.checkLayout("add")
	for _, c := range []struct{ typed, want string }{
		{"http://tides.test/harbour-office/", "Closed by robots.txt"},
		{p.url, "Not added"},
		{"tides.test", "Queued"},
		{testweb.DemoUnlisted, "Known"},
	} {
		b.load(chromedp.Navigate(p.url + "/add"))
		b.load(chromedp.SendKeys(chromedp.CSS("#url"), c.typed+kb.Enter))
		assert.Equal(t, []string{c.want}, b.texts("[role=status] h2"), c.typed)
		b.checkLayout("add " + c.want)
	}
	p.awaitTotal("anemones", 2)
	b.search(p, "anemones")
	assert.Equal(t, []string{"Sea anemones", "Tide pools"}, b.texts(".results h2"))

	b.follow("Status")
	assert.Contains(t, b.texts("tr"), "slow.test\nUp to date\n\t3\t0\t0\t2 s")
	assert.Contains(t, b.texts("dd"), "Closed by robots.txt: Disallow: /private/")
	b.checkLayout("status")
	b.follow("The robot")
	assert.Contains(t, b.texts("pre"), "User-agent: nazik-search\nDisallow: /")
	b.checkLayout("robot")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	const attack = `"></title><script>document.title = "run"</script><img src=x onerror=alert(1)><b>kiwi</b>`
	escaped, longWord := html.EscapeString(attack), strings.Repeat("w", 300)
	resources := map[string]resource{"http://a.test/robots.txt": {body: "User-agent: *\nDisallow: /<b>"}}
	links := linksTo("/&lt;b>")
	for i := range 11 {
		address := fmt.Sprint("http://a.test/", longWord, i)
		resources[address], links = htmlPage(longWord, "<p>kiwi "+longWord), links+linksTo(address)
	}
	resources["http://a.test/"] = htmlPage(escaped, `<html lang="`+escaped+`"><p>Text: `+escaped+"</p>"+links)
	p := newWeb(resources).start(t, t.TempDir(), "http://a.test/")
	p.awaitStatus("a.test Up to date 12 1")
	const injected = "script, main img, :is(article, .results, dl, .note, form) b"

	b.search(p, attack)
	assert.Equal(t, []string{attack}, b.texts(".results h2"))
	assert.Equal(t, []string{"Text: " + attack}, b.texts(".snippet"))
	assert.Equal(t, attack, ask[string](b, `document.querySelector("input").value`))
	assert.Empty(t, b.texts(injected))
	b.follow("Saved copy")
	assert.Equal(t, []string{attack, "Text: " + attack}, b.texts("article > *")[:2])
	assert.Equal(t, "Saved copy: "+attack+" · nazik search", ask[string](b, `document.title`))
	assert.Empty(t, b.texts(injected))
	b.follow("Status")
	assert.Equal(t, []string{"Closed by robots.txt: Disallow: /<b>"}, b.texts("dd"))
	b.follow("Add your site")
	b.load(chromedp.SendKeys(chromedp.CSS("#url"), attack+kb.Enter))
	assert.Equal(t, attack, ask[string](b, `document.querySelector("input").value`))
	assert.Empty(t, b.texts(injected))

	b.search(p, "kiwi")
	assert.Len(t, b.texts(".results li"), 10)
	b.checkLayout("long")
	b.follow("Next →")
	assert.Len(t, b.texts(".results li"), 2)
	assert.Equal(t, []string{"← Previous", "Page 2 of 2"}, b.texts(".pager > *"))
}
