package rehearsal_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"hoplink/infra/rehearsal"
	"hoplink/internal/testkit/emulator"
	"hoplink/internal/testkit/hoptest"
)

// Each file's name starts with its function. Some depend on those before them.
var samples = []struct {
	file   string
	status int
	want   string
}{
	{"redirect.json", 302, `"Location":"https://example.org/menu"`},
	{"redirect-head.json", 302, `"Location":"https://example.org/menu"`},
	{"redirect-gated.json", 303, `"Location":"/open/ticket"`},
	{"redirect-expired.json", 410, "has expired"},
	{"redirect-fragment.json", 404, "does not exist"},
	{"redirect-percent.json", 404, "does not exist"},
	{"redirect-direct.json", 403, "direct_call"},
	{"gate.json", 303, `"Location":"https://example.org/ticket"`},
	{"create.json", 201, `\"shortUrl\":\"http://127.0.0.1:`},
	{"create-batch.json", 200, "invalid_url"},
	{"aggregate.json", 0, "null"},
	{"manage.json", 200, `\"clicks\":2,\"bots\":1`},
	{"manage-stats.json", 200, `{\"name\":\"x.com\",\"clicks\":1}`},
	{"deliver.json", 0, "null"},
	{"rescan.json", 0, "null"},
	{"archive.json", 0, "null"},
	{"sweep.json", 0, "null"},
}

func TestEveryEventRunsThroughItsRealFunction(t *testing.T) {
	t.Parallel()
	r := start(t, rehearsal.Options{Assembly: synthesized(t), Idle: true})
	must(t, r.Seed())
	if files, _ := filepath.Glob("../../events/*"); len(files) != len(samples) {
		t.Errorf("%d files, and %d are checked", len(files), len(samples))
	}

	for _, sample := range samples {
		event, err := os.ReadFile("../../events/" + sample.file)
		must(t, err)
		function, _, _ := strings.Cut(strings.TrimSuffix(sample.file, ".json"), "-")
		variables, _ := r.Environment(function)
		reply, err := r.Invoke(function, rehearsal.FillEvent(event, variables, r.AdminKey))
		must(t, err)

		var response events.APIGatewayV2HTTPResponse
		must(t, json.Unmarshal(reply, &response))
		if response.StatusCode != sample.status || !bytes.Contains(reply, []byte(sample.want)) {
			t.Errorf("%s: %.600s, want %d and %s", sample.file, reply, sample.status, sample.want)
		}
	}
	r.Do("GET /links/sale", "").Want(404) // Swept.
}

// invoke runs make invoke's program, with a stand-in for SAM that prints its arguments and the files that they name.
func invoke(t *testing.T, environment []string, arguments ...string) hoptest.Response {
	bin := t.TempDir()
	const fakeSAM = `#!/bin/sh
echo "$@"
for f; do [ -f "$f" ] && cat "$f"; done
exit 0
`
	must(t, os.WriteFile(filepath.Join(bin, "sam"), []byte(fakeSAM), 0o755))

	program := made(t, "invoke", func(path string) []string { return []string{"build", "-o", path, "./infra/cmd/invoke"} })
	dir := without(t, synthesized(t), "", "AWS::CloudWatch::Dashboard")
	arguments = append(arguments, "-assembly", dir, "-event", "../../events/create.json")
	command := exec.Command(program, arguments...)
	command.Env = append(environment, "PATH="+bin+":"+os.Getenv("PATH"), "HOME="+bin, "HOP_KEY=the-operators-key")
	output, _ := command.CombinedOutput() // The callers check the output, which says so if the program failed.
	return hoptest.Text(t, string(output))
}

func TestSAMIsGivenAnEnvironmentThatWorks(t *testing.T) {
	t.Parallel()
	invoke(t, nil, "-function", "create", "-bridge", "lo").WantNo("--docker-network").
		WantText(
			"local invoke create --region us-east-1 --add-host host.docker.internal:127.0.0.1",
			`"AWS_ENDPOINT_URL":"http://host.docker.internal:`,
			`"HOP_LINKS_TABLE":"Hop-Links`,
			`"x-hop-origin-secret": "Hop-OriginSecret1`,
			"Bearer hop_",
		).
		WantNo("goes-here")
	invoke(t, nil, "-function", "shorten").WantText(`there is no function "shorten"`)

	aws := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("StackName") == "Live" && strings.HasPrefix(r.FormValue("LogicalResourceId"), "create") {
			fmt.Fprint(w, "<R><DescribeStackResourceResult><StackResourceDetail>"+
				"<PhysicalResourceId>live-create</PhysicalResourceId>"+
				"</StackResourceDetail></DescribeStackResourceResult></R>")
		} else if strings.Contains(r.URL.Path, "/functions/live-create/") {
			fmt.Fprint(w, `{"Environment":{"Variables":{"HOP_LINKS_TABLE":"live-links","HOP_ORIGIN_SECRETS":"new,old"}}}`)
		}
	}))
	defer aws.Close()
	invoke(t, emulator.Environment(aws.URL, emulator.Region, "test"), "-function", "create", "-stack", "Live").
		WantText(`"HOP_LINKS_TABLE":"live-links"`, `"x-hop-origin-secret": "new"`, "Bearer the-operators-key")
}
