package console

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// The first screen is what a laptop's browser shows without scrolling.
const screenWidth, screenHeight = 1366, 768

// A browser is one person's Chromium. It finds elements by XPath, and uses them with the mouse and the keyboard.
type browser struct {
	tab  context.Context
	name string
	url  string
}

func newBrowser(t *testing.T, name, url string) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	require.NoError(t, err, "on Debian: apt-get install chromium")
	// The node runs as root, for whom Chromium has no sandbox.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("force-prefers-reduced-motion", true), chromedp.StartTimeout(*patience))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(tab, chromedp.EmulateViewport(screenWidth, screenHeight)))
	return &browser{tab: tab, name: name, url: url}
}

func run[T any](t *testing.T, b *browser, action chromedp.Action[T]) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, *patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(t, err)
	return result
}

// load starts the console, without the translucent theme, which is slow where there is no GPU.
func (b *browser) load(t *testing.T, path string) {
	t.Helper()
	run(t, b, chromedp.Navigate(b.url+"/health"))
	run(t, b, chromedp.Evaluate[bool](`localStorage.setItem("console-user-settings", '{"console.theme_contrast": "default"}'), true`))
	run(t, b, chromedp.Navigate(b.url+path))
	b.text(t, "//main//h1")
}

// open goes to a page as a link inside the console does, which is much faster than loading it.
func (b *browser) open(t *testing.T, path string) {
	t.Helper()
	run(t, b, chromedp.Evaluate[bool](fmt.Sprintf(`history.pushState(null, "", %q), dispatchEvent(new PopStateEvent("popstate"))`, path)))
}

// shownScript lists the elements of an XPath that are drawn, on the screen or off it.
const shownScript = `(path => {
	const found = document.evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
	const all = Array.from({length: found.snapshotLength}, (_, i) => found.snapshotItem(i));
	return all.filter(e => e.checkVisibility({visibilityProperty: true}));
})(%q)`

// await polls a script until it yields something other than null.
func await[T any](t *testing.T, b *browser, what, script string) T {
	t.Helper()
	for deadline := time.Now().Add(*patience); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		result := run(t, b, chromedp.Evaluate[[]T]("["+script+"].filter(r => r != null)"))
		if len(result) > 0 {
			return result[0]
		}
	}
	b.shoot(t, "failure")
	require.FailNow(t, "the page does not show "+what)
	return *new(T)
}

// text waits for an element, and returns what it says.
func (b *browser) text(t *testing.T, xpath string) string {
	t.Helper()
	return await[string](t, b, xpath, fmt.Sprintf(shownScript, xpath)+"[0]?.innerText")
}

// texts is what all the elements say now.
func (b *browser) texts(t *testing.T, xpath string) []string {
	t.Helper()
	return run(t, b, chromedp.Evaluate[[]string](fmt.Sprintf(shownScript, xpath)+".map(e => e.innerText)"))
}

func (b *browser) see(t *testing.T, words string) {
	t.Helper()
	b.text(t, saying(words))
}

// seeInFrame is for Markdown, which the console draws in a frame that grows once it has loaded.
func (b *browser) seeInFrame(t *testing.T, words string) {
	t.Helper()
	await[bool](t, b, words, fmt.Sprintf(shownScript+`.some(frame => frame.clientHeight > 200 &&
		frame.contentDocument.body?.innerText.includes(%q)) || null`, "//iframe", words))
}

// seeOnFirstScreen fails if one has to scroll to read all of the element that has the words.
func (b *browser) seeOnFirstScreen(t *testing.T, words string) {
	t.Helper()
	b.see(t, words)
	b.scrollToTop(t)
	box := await[struct{ Right, Bottom float64 }](t, b, words, fmt.Sprintf(shownScript, saying(words))+
		".map(e => e.getBoundingClientRect()).map(r => ({Right: r.right, Bottom: r.bottom}))[0]")
	if box.Right > screenWidth || box.Bottom > screenHeight {
		b.shoot(t, "failure")
		t.Errorf("%q ends at %.0f by %.0f pixels, off the first screen", words, box.Right, box.Bottom)
	}
}

func (b *browser) scrollToTop(t *testing.T) {
	t.Helper()
	run(t, b, chromedp.Evaluate[bool](`document.querySelectorAll("*").forEach(e => e.scrollTop = 0), true`))
}

// click waits until the element is enabled and nothing covers it.
func (b *browser) click(t *testing.T, xpath string) {
	t.Helper()
	point := await[[2]float64](t, b, xpath+", ready for a click", fmt.Sprintf(shownScript, xpath)+`.slice(0, 1).map(e => {
		e.scrollIntoView({block: "nearest", behavior: "instant"});
		const box = e.getBoundingClientRect(), point = [box.x + box.width / 2, box.y + box.height / 2];
		const still = e.lastPoint == String(point);
		e.lastPoint = String(point);
		return still && !e.disabled && e.contains(document.elementFromPoint(...point)) ? point : null;
	})[0]`)
	run(t, b, chromedp.MouseClickXY(point[0], point[1]))
}

// paste replaces what a field holds. As from the clipboard, a one-line field loses the line breaks.
func (b *browser) paste(t *testing.T, xpath, text string) {
	t.Helper()
	b.click(t, xpath)
	run(t, b, chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	_, err := chromedp.Call(b.tab, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(t, err)
}

var shots int

// shoot saves the screen as it is.
func (b *browser) shoot(t *testing.T, name string) {
	t.Helper()
	shots++
	path := filepath.Join(results, fmt.Sprintf("%02d-%s-%s.png", shots, b.name, name))
	require.NoError(t, os.WriteFile(path, run(t, b, chromedp.CaptureScreenshot()), 0o600))
}

// shootWhole saves the page from top to bottom. The console scrolls inside a frame, so the window has to grow.
func (b *browser) shootWhole(t *testing.T, name string) {
	t.Helper()
	hidden := run(t, b, chromedp.Evaluate[int64](`Math.max(...Array.from(document.querySelectorAll("main, main section"),
		e => e.scrollHeight - e.clientHeight))`))
	run(t, b, chromedp.EmulateViewport(screenWidth, screenHeight+hidden))
	b.shoot(t, name)
	run(t, b, chromedp.EmulateViewport(screenWidth, screenHeight))
}
