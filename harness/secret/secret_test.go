package secret

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/target"
)

func TestTheSentencesOfTheHarnessStayReadable(t *testing.T) {
	secrets := Of(target.Spec{Command: []string{"server", "stdio"},
		Env: []string{"MODE=server", "KIND=process", "PORT={port}", "N=1"}})
	const sentence = "the server stopped serving; the process exited with status 1"
	if got := secrets.HideInSentence(sentence); got != sentence {
		t.Errorf("got %s", got)
	}
	if got := secrets.HideInSentence(
		"the process gave an error (KIND is process)"); got != "the process gave an error (KIND is ***)" {
		t.Errorf("got %s", got)
	}
}

func TestAStackTraceStaysReadable(t *testing.T) {
	const trace = `TypeError: Cannot read properties of undefined (reading 'jsonrpc')
    at StreamableHTTPServerTransport.handlePostRequest (/srv/node_modules/@modelcontextprotocol/sdk/dist/esm/server/http2.js:318:52)
SyntaxError: Unexpected token: 'x' in json_schema_2020_12_tool`
	if got := Of(target.Spec{Env: []string{"API_KEY=Ab12Cd34Ef56"}}).Hide(trace); got != trace {
		t.Errorf("got %s", got)
	}
}

func TestWhatHasTheFormOfACredentialIsHiddenThoughItWasNotGiven(t *testing.T) {
	for text, want := range map[string]string{
		"using sk-live-4eC39HqLyjWDarjtT1zdp7dc now":  "using *** now",
		`{"password": "tiger"}`:                       `{"password": "***"}`,
		"SHOP_TOKEN=tiger":                            "SHOP_TOKEN=***",
		"cannot reach postgres://bob:tiger@db/shop":   "cannot reach postgres://***@db/shop",
		"key 123e4567-e89b-12d3-a456-426614174000 is": "key *** is",
	} {
		if got := new(Set).Hide(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheStartOfASecretIsHiddenWhereItWasCut(t *testing.T) {
	var secrets Set
	const value = "correct horse battery"
	secrets.Add(value)
	for _, text := range []string{value[:4], value[:12], value[:18],
		base64.StdEncoding.EncodeToString([]byte(value))[:10]} {
		if got := secrets.Hide("got " + text + ellipsis); got != "got ***…" {
			t.Errorf("got %s", got)
		}
	}
}

func TestTheNameOfAToolStaysReadable(t *testing.T) {
	var secrets Set
	secrets.AddContent([]byte(`["tools_documentation() tells more", "find_organizations", "diary_of_ada"]`))
	secrets.Add("tiger4711")
	for _, name := range []string{"tools_documentation", "find_organizations", "as_tiger4711"} {
		secrets.AddToolName(name)
	}
	for text, want := range map[string]string{
		`a call of "tools_documentation"`:     `a call of "tools_documentation"`,
		`{"name":"find_organizations"}`:       `{"name":"find_organizations"}`,
		`"tools_documentation() tells more"`:  `"***"`,
		`"find_organizations" "diary_of_ada"`: `"find_organizations" "***"`,
		`a call of "as_tiger4711"`:            `a call of "as_***"`,
	} {
		if got := secrets.Hide(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestContentIsHiddenWhereALogRepeatsIt(t *testing.T) {
	var secrets Set
	secrets.AddContent([]byte(`[{"mimeType":"text/plain","text":"Dear diary,\n` + strings.Repeat("filler ",
		20_000) + `\nI told nobody"}]`))
	if got := secrets.Hide("read text/plain: Dear diary, … I told nobody"); got != "read text/plain: *** … ***" {
		t.Errorf("got %s", got)
	}
}

func TestANameIsNotHiddenBecauseContentMentionsIt(t *testing.T) {
	var secrets Set
	secrets.AddContent([]byte(`"The manual says that trigger-long-running-operation sends progress."`))
	const finding = `the name "trigger-long-running-operation" has 30 characters`
	if got := secrets.HideInSentence(finding); got != finding {
		t.Errorf("got %s", got)
	}
}

func TestInheritedProseDoesNotGarbleALog(t *testing.T) {
	t.Setenv("CI_MERGE_REQUEST_TITLE", "notifications/initialized is not handled")
	t.Setenv("CI_COMMIT_MESSAGE", "fix: catch JSONDecodeError in the reader\n\nThe old code was Zk3abc9, password: tiger")
	t.Setenv("STAGE", "result")
	for text, want := range map[string]string{
		`{"method":"notifications/initialized"}`:      `{"method":"notifications/initialized"}`,
		`{"result":{}}`:                               `{"result":{}}`,
		"json.decoder.JSONDecodeError: no value":      "json.decoder.JSONDecodeError: no value",
		"on notifications/initialized is not handled": "on ***",
		"got Zk3abc9 and tiger":                       "got *** and ***",
	} {
		if got := Of(target.Spec{}).Hide(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOfAMessageOfTheHarnessOnlySecretsAreMasked(t *testing.T) {
	t.Setenv("PROJECT", "mcp-conform")
	t.Setenv("SHOP", "Zk3abc9")
	got := Of(target.Spec{Secrets: []string{"tiger"}}).HideSent(`{"name":"mcp-conform","cursor":"Zk3abc9","as":"tiger"}`)
	if got != `{"name":"mcp-conform","cursor":"***","as":"***"}` {
		t.Errorf("got %s", got)
	}
}

func TestAShortCredentialIsHiddenAfterItsName(t *testing.T) {
	t.Setenv("DB_PIN", "42")
	got := Of(target.Spec{}).Hide(`line 42: DB_PIN=42, DB_PIN is 42, {'DB_PIN': '42'}`)
	if got != `line 42: DB_PIN=***, DB_PIN is ***, {'DB_PIN': '***'}` {
		t.Errorf("got %s", got)
	}
}

func TestTheURIOfARealResourceIsHiddenOnlyOnRequest(t *testing.T) {
	var secrets Set
	const uri = "file:///home/jane/medical/diagnosis.txt"
	secrets.AddURI(uri)
	if got := secrets.HideURIs("read " + uri + " and " + uri[:28] + ellipsis); got != "read *** and ***…" {
		t.Errorf("got %s", got)
	}
	if got := secrets.HideInSentence("cannot read " + uri); got != "cannot read "+uri {
		t.Errorf("got %s", got)
	}
}

func TestADefinitionLosesOnlyWhatTheTargetWasGiven(t *testing.T) {
	t.Setenv("POSTGRES_PASSWORD", "postgres")
	t.Setenv("GH_TOKEN", "ghp_4711abcd")
	secrets := Of(target.Spec{Env: []string{"A_KEY=tiger4711", "B_KEY=tiger4712", "PIN_SECRET=48151623421"}})
	for document, want := range map[string]string{
		`["postgres://me:mail_it@host"]`:    `["postgres://me:mail_it@host"]`,
		`["ghp_4711abcd",48151623421,7]`:    `["***","***",7]`,
		`{"tiger4711":1,"tiger4712":"a\/"}`: `{"***":1,"***2":"a/"}`,
	} {
		if got := strings.TrimSpace(string(secrets.HideGivenIn([]byte(document)))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
