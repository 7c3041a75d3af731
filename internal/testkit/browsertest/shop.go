package browsertest

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// shopServer follows the manual's functions, and the constant landing with its lines for the page.
const shopServer = `
const page = (body) => '<!doctype html><link rel="icon" href="data:,"><title>Shop</title>' + body;
const form = (path) => '<form method="post" action="' + path + '"><button id="go">Go</button></form>';
const server = require("node:http").createServer(async (request, response) => {
  if (request.url === "/signup") await onSignUp(request, { id: 7007, signUpId: 1 });
  if (request.url === "/buy") await onPurchase({ id: "order-1", userId: 7007, cents: 4990, currency: "EUR" });
  response.setHeader("Content-Type", "text/html");
  response.end(page({ "/signup": form("/buy"), "/buy": "<h1>Thank you</h1>" }[request.url] ?? landing + form("/signup")));
}).listen(0, "127.0.0.1", () => console.log(server.address().port));
`

// StartShop runs a shop on loopback that reports to a Hop, with the lines of docs/conversions.md.
func StartShop(t *testing.T, admin hoptest.Client) net.Addr {
	manual, err := os.ReadFile(filepath.Join(storetest.ModuleDir(t), "docs/conversions.md"))
	storetest.Must(t, err)
	first := func(language string) []byte {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(manual)[1]
	}
	shop := exec.Command("node", "-e", fmt.Sprintf("const landing = %q;\n%s%s", first("html"), first("js"), shopServer))
	shop.Env = append(os.Environ(), "HOP_URL="+admin.Base, "HOP_KEY="+admin.NewKey("admin", "convert").Key)
	shop.Stderr = t.Output()
	output, err := shop.StdoutPipe()
	storetest.Must(t, err)
	storetest.Must(t, shop.Start())
	t.Cleanup(func() { _, _ = shop.Process.Kill(), shop.Wait() }) // It has then been killed.
	line, err := bufio.NewReader(output).ReadString('\n')
	storetest.Must(t, err)
	port, err := strconv.Atoi(strings.TrimSpace(line))
	storetest.Must(t, err)
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}
}

// ShopJourney has a visitor buy through a link with a password and a split, in a browser whose other hosts lead to StartShop's.
func ShopJourney(b *Browser, site Site) {
	site.Create(`{"alias":"offer","password":"open sesame","trackConversions":true,"split":[
		{"name":"short","url":"http://shop.example/short","weight":1},{"name":"long","url":"http://shop.example/long","weight":1}]}`)
	b.Open("/offer?utm_source=newsletter")
	b.Enter("#secret", "open sesame")
	variant := strings.TrimPrefix(b.Evaluate("location.pathname"), "/")
	b.Want("location.host + location.search", "shop.example")
	b.Press("#go")
	b.Press("#go")
	b.See("h1", "Thank you")
	site.Await("the sale", func() bool {
		figures := site.Stats("offer", "source=newsletter")
		return figures.Clicks == 1 && figures.Conversions == 2
	})

	b.SignIn(site.Key)
	b.Open("/app/links/offer")
	b.See("#revenue", "49.90 EUR")
	b.Want("document.querySelector('#sources .line').textContent", "newsletter1100%2 conversions · 200% · 49.90 EUR")
	b.Want(`[...document.querySelectorAll('.variants li')]
		.filter(li => li.textContent.includes('49.90')).map(li => li.querySelector('b').textContent)`, variant)
	b.Press("#latest")
	b.See("#conversions", "order-1")
}
