package monitor

import (
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

func internalsOf(text, asked string) string {
	return Failure{Text: []byte(text), Asked: func() string { return asked },
		Scripts: func() []string { return []string{"/usr/bin/node", "/srv/notes/main.js"} }}.internals()
}

func TestATraceIsFoundInAnyWrapping(t *testing.T) {
	const path = "a path of the server's own code"
	for _, c := range []struct{ text, kind string }{
		{"TypeError: x\n    at find (/app/src/find.js:12:5)", "a Node.js stack trace"},
		{"Error: x\n    at async file:///app/find.mjs:12:5", "a Node.js stack trace"},
		{"Error: x\n    at Object.run (C:\\Program Files\\app\\run.js:1:2)", "a Node.js stack trace"},
		{"<pre>Error<br> &nbsp; &nbsp;at parse (/app/lib/json.js:92:19)<br></pre>", "a Node.js stack trace"},
		{"Traceback (most recent call last):\n  File \"/app/x.py\", line 3, in find\nKeyError", "a Python stack trace"},
		{"File &quot;/app/x.py&quot;, line 3, in find", "a Python stack trace"},
		{"goroutine 7 [running]:\nmain.find(0x1)\n\t/app/find.go:12 +0x1d\n", "a Go stack trace"},
		{"java.lang.Error\n\tat com.acme.Find.run(Find.java:12)", "a Java stack trace"},
		{`{"stackTrace":[{"methodName":"run","fileName":"Find.java","lineNumber":12}]}`, "a Java stack trace"},
		{`{"file": "/var/www/find.php", "line": 12, "trace": []}`, "a PHP stack trace"},
		{"System.Exception: x\n   at Acme.Find.Run(String key) in /src/Find.cs:line 12", "a .NET stack trace"},
		{"System.Exception: x\r\n   at Acme.Find.Run(String key)", "a .NET stack trace"},
		{"/app/find.rb:12:in `run'", "a Ruby stack trace"},
		{"Stack trace:\n#0 /var/www/find.php(12): run()", "a PHP stack trace"},
		{"<b>Warning</b>: x in <b>/var/www/find.php</b> on line <b>12</b>", "a PHP stack trace"},
		{"thread 'main' panicked at src/find.rs:12:5:", "a Rust stack trace"},
		{"Cannot find module '/opt/x/node_modules/left/index.js'", path},
		{"cannot import name 'a' from 'b' (/usr/lib/python3/site-packages/b/c.py)", path},
		{"failed in /srv/notes/lib/find.js", path},
	} {
		once := message.Encode(c.text)
		for _, text := range []string{c.text, once, message.Encode(`{"stack":` + once + `}`)} {
			if got := internalsOf(text, `{"key":"x"}`); got != c.kind {
				t.Errorf("%s: got %q, want %q", text, got, c.kind)
			}
		}
	}
}

func TestWhatIsNotTheServersOwnIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ text, asked string }{
		{"ENOENT: no such file or directory, open '/srv/notes/gone.js'", `{"path":"gone.js"}`},
		{"ENOENT: no such file or directory, open '/data/notes/7.py'", `{"uri":"notes://7"}`},
		{"cannot read /home/a/shop/node_modules/left/index.js", `{"folder":"/home/a/shop"}`},
		{"cannot read /srv/notes/a b.js or /srv/notes/é.js", `{"uri":"file:///srv/notes/%C3%A9.js"}`},
		{"no match for: at find (/app/find.js:12:5)", `{"query":"at find (/app/find.js:12:5)"}`},
		{"/home/a/shop/main.go:12:5: undefined: x\n/home/a/shop/cart.ts:3:1 - error TS2304", ""},
		{"Traceback (most recent call last):\n  File \"<string>\", line 1, in <module>", ""},
		{"the job ran at noon (12:30:45), and again at 13:00:00; see main.js", ""},
		{"main.js failed at the last step (2026/01/02 10:30:45)", ""},
		{"see https://example.com/node_modules/left/index.js", ""},
		{`<script src="/node_modules/left/index.js"></script>`, ""},
	} {
		if got := internalsOf(message.Encode(c.text), c.asked); got != "" {
			t.Errorf("%s: got %q", c.text, got)
		}
	}
}
