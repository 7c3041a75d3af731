package production

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/browsertest"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

var must = storetest.Must

// tool returns the path of a program in the directory that has Caddy and promtool.
func tool(t *testing.T, name string) string {
	return filepath.Join(storetest.Require(t, "HOP_SERVER_TOOLS"), name)
}

func deployFile(t *testing.T, name string) string {
	contents, err := os.ReadFile("../../../deploy/" + name)
	must(t, err)
	return string(contents)
}

// replaced fails if the file no longer has a text that the test must change.
func replaced(t *testing.T, file string, oldAndNew ...string) string {
	for pair := range slices.Chunk(oldAndNew, 2) {
		hoptest.Text(t, file).WantText(pair[0])
		file = strings.ReplaceAll(file, pair[0], pair[1])
	}
	return file
}

func write(t *testing.T, name, contents string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(contents), 0o644))
	return path
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// start runs a program until the test ends, and returns a function that gives its output so far.
func start(t *testing.T, command *exec.Cmd) (output func() string) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	command.Stdout = log
	command.Stderr = log
	must(t, command.Start())
	output = func() string {
		contents, _ := os.ReadFile(log.Name())
		return string(contents)
	}
	t.Cleanup(func() {
		must(t, command.Process.Kill())
		_ = command.Wait()
		must(t, log.Close())
		if t.Failed() {
			t.Logf("%s: %.4000s", command.Path, output())
		}
	})
	return output
}

// server is a hop serve, and a client of it that no proxy is in front of.
type server struct {
	hoptest.Client
	metrics hoptest.Client
	output  func() string
}

func serve(t *testing.T, flags ...string) server {
	command := exec.Command(processtest.Build(t, "cmd/hop"), append([]string{"serve"}, flags...)...)
	command.Env = []string{
		"HOP_ADDR=127.0.0.1:0", "HOP_METRICS_ADDR=127.0.0.1:0", "HOP_DATA=" + t.TempDir(), "HOP_ADMIN_KEY=" + hoptest.AdminKey,
	}
	s := server{output: start(t, command)}
	var addresses []string
	hoptest.Eventually(t, time.Minute, "the start", func() bool {
		addresses = regexp.MustCompile(`(?s)running at (http://[\d.:]+).*Metrics: +(\S+)/metrics`).FindStringSubmatch(s.output())
		return addresses != nil
	})
	s.Client = hoptest.Client{T: t, Base: addresses[1], Key: hoptest.AdminKey, Transport: http.DefaultTransport}
	s.metrics = hoptest.Client{T: t, Base: addresses[2], Transport: http.DefaultTransport}
	return s
}

// startCaddy runs the Caddyfile with its own authority in place of a public one, and returns that authority's certificate.
func startCaddy(t *testing.T, port, upstream string, hosts ...string) (rootFile string) {
	options := "{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n" +
		"https_port " + port + "\n}\n"
	file := replaced(t, deployFile(t, "Caddyfile"), "go.example.org", strings.Join(hosts, ", "), "127.0.0.1:8080", upstream)
	home := t.TempDir()
	command := exec.Command(tool(t, "caddy"), "run", "--adapter", "caddyfile", "--config", write(t, "Caddyfile", options+file))
	command.Env = []string{"HOME=" + home}
	output := start(t, command)
	hoptest.Eventually(t, time.Minute, "Caddy's certificates", func() bool {
		return strings.Count(output(), "certificate obtained successfully") == len(hosts)
	})
	return filepath.Join(home, ".local/share/caddy/pki/authorities/local/root.crt")
}

func trusting(t *testing.T, rootFile string) *http.Transport {
	root, err := os.ReadFile(rootFile)
	must(t, err)
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(root)
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}}
}

func TestTheSmokeSuitePassesThroughCaddyOverHTTPS(t *testing.T) {
	tool(t, "caddy")
	port := freePort(t)
	base := "https://localhost:" + port
	hop := serve(t, "--behind-proxy", "--base-url", base, "--domains", "brand.example")
	rootFile := startCaddy(t, port, strings.TrimPrefix(hop.Base, "http://"), "localhost", "brand.example")
	public := hoptest.Client{T: t, Base: base, Key: hop.Key, Transport: trusting(t, rootFile)}
	hoptest.Eventually(t, time.Minute, "HTTPS", func() bool { return public.Visit("/healthz").Status == http.StatusOK })

	suite := exec.Command("go", "test", "-count=1", "-vet=off", "-run", "TestSmoke", "../smoke")
	suite.Env = append(os.Environ(), "HOP_URL="+base, "HOP_KEY="+hop.Key, "SSL_CERT_FILE="+rootFile)
	if output, err := suite.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	// Two visits that claim to come from two places are one visitor's, from nowhere.
	code := public.Create(`{"url":"example.org"}`).Code
	for _, address := range []string{"192.0.2.1", "198.51.100.1"} {
		public.Visit("/"+code, "X-Forwarded-For", address, "CloudFront-Viewer-Country", "DE").Want(302)
	}
	hoptest.Eventually(t, time.Minute, "the clicks", func() bool { return public.Stats(code, "").Clicks == 2 })
	if figures := public.Stats(code, ""); storetest.Sprint(figures.Visitors, figures.Countries) != "1 [{unknown 2}]" {
		t.Errorf("%d visitors from %v", figures.Visitors, figures.Countries)
	}
}

func TestMetricsCountWhatHappensAndPassPromtool(t *testing.T) {
	hop := serve(t)
	hop.Create(`{"url":"example.org","alias":"menu"}`)
	hop.Visit("/menu").Want(302)
	hop.Visit("/metrics").Want(404)
	var scraped hoptest.Response
	hoptest.Eventually(t, time.Minute, "the click", func() bool {
		scraped = hop.metrics.Visit("/metrics").Want(200)
		return strings.Contains(scraped.Body, "hop_clicks_counted_total 1\n") && strings.Contains(scraped.Body, `{task="count"} 1.`)
	})
	scraped.WantText(`hop_requests_total{code="302",function="redirect"} 1`, `hop_requests_total{code="201",function="create"} 1`,
		`hop_request_duration_seconds_count{function="redirect"} 2`, "hop_clicks_dropped_total 0").WantNo("menu", "hop_database_bytes 0\n")
	hoptest.Text(t, hop.output()).WantNo(`"request"`)

	// promtool passes an empty input too, so it must also refuse a wrong one.
	for input, isValid := range map[string]bool{scraped.Body: true, strings.ReplaceAll(scraped.Body, "_total", ""): false} {
		check := exec.Command(tool(t, "promtool"), "check", "metrics")
		check.Stdin = strings.NewReader(input)
		if output, err := check.CombinedOutput(); (err == nil) != isValid {
			t.Errorf("valid: %t, and promtool says %v: %s", isValid, err, output)
		}
	}
}

func TestTheAccessLogTellsNothingOfWhoAsked(t *testing.T) {
	hop := serve(t, "--access-log", "--behind-proxy")
	hop.Create(`{"url":"example.org","alias":"menu"}`)
	shared := hop.Share(`{"code":"menu"}`).URL
	hop.Visit(shared).Want(200)
	hop.Visit("/app/invitation/hush")
	hop.Visit("/app//Invitation/hush")
	hop.Visit("/app/invitation/hush/..")
	hop.Visit("/yourls-api.php?signature=" + hop.Key)
	hop.Visit("/menu?email=hush", "X-Forwarded-For", "192.0.2.7", "Referer", "https://hush.example").Want(302)
	hoptest.Eventually(t, time.Minute, "the line", func() bool { return strings.Contains(hop.output(), `"path":"/menu","status":302`) })
	hoptest.Text(t, hop.output()).WantText(`"method":"POST"`, `"path":"/app/shared/…"`).
		WantNo("hush", "192.0.2.7", "Mozilla", hop.Key, filepath.Base(shared))
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	tool(t, "caddy") // Whoever has the other tools is expected to have systemd's.
	unit := replaced(t, deployFile(t, "hop.service"), "/usr/local/bin/hop", processtest.Build(t, "cmd/hop"))
	for text, isValid := range map[string]bool{unit: true, replaced(t, unit, "Restart=", "Restrat="): false} {
		output, err := exec.Command("systemd-analyze", "verify", "--recursive-errors=no", write(t, "hop.service", text)).CombinedOutput()
		if (err == nil && len(output) == 0) != isValid {
			t.Errorf("valid: %t, and systemd-analyze says %v: %s", isValid, err, output)
		}
	}
}

// This needs no Docker, and so builds no image.
func TestTheDockerfileCopiesAllThatHopIsBuiltFrom(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "hoplink/cmd/hop").Output()
	must(t, err)
	own := regexp.MustCompile(`(?m)^hoplink/([^/\n]+)`).FindAllStringSubmatch(string(packages), -1)
	if len(own) == 0 {
		t.Fatalf("no package of Hop's own among %s", packages)
	}
	for _, match := range own {
		hoptest.Text(t, deployFile(t, "Dockerfile")).WantText("COPY " + match[1] + " " + match[1])
		hoptest.Text(t, deployFile(t, "Dockerfile.dockerignore")).WantText("!" + match[1] + "\n")
	}
}

func TestAVisitorsSaleShowsUnderItsSourceAndVariant(t *testing.T) {
	storetest.Require(t, "HOP_CHROMIUM")
	server := processtest.Serve(t, processtest.Build(t, "cmd/hop"), t.TempDir())
	await := func(what string, happened func() bool) { hoptest.Eventually(t, time.Minute, what, happened) }
	browser := browsertest.Start(t, server.Base, browsertest.StartShop(t, server.Client))
	browsertest.ShopJourney(browser, browsertest.Site{Client: server.Client, Now: time.Now, Await: await})
}
