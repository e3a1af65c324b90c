package limits

import (
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
)

// expectCarried checks that a target which is sent the values reads the same ones.
func expectCarried(t *testing.T, values Values) {
	var read Values
	text, err := json.Marshal(values)
	if err == nil {
		err = json.Unmarshal(text, &read)
	}
	if err != nil || !read.Covers(values) || !values.Covers(read) {
		t.Fatalf("%v was sent as %s and read as %v (%v)", values, text, read, err)
	}
}

func FuzzSet(f *testing.F) {
	for _, seed := range []string{"4 MiB", "1,024 bytes", "1.5kb", "1 min 30 s", "5/s burst 10", "100/10s", "off", "64"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, id := range []ID{HTTPMaxBodyBytes, HTTPHeadTimeout, MaxInFlightRequests, RateLimitsToolCalls} {
			values, err := Values{}.Set(string(id), text)
			if values.Has(id) != (err == nil) {
				t.Fatalf("%s: got %v with the error %v", id, values, err)
			}
			expectCarried(t, values)
		}
	})
}

func FuzzParseFile(f *testing.F) {
	for _, seed := range []string{"http.max_body_bytes: 4 MiB\n---\njson_max_depth: 9\n",
		"http: &a\n  head_timeout: 1 s\ngrpc: *a\n", `{"rate_limits": {"tool_calls": "5/s"}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values, err := parseFile(data)
		if (len(values.IDs()) > 0) != (err == nil) {
			t.Fatalf("got %v with the error %v", values, err)
		}
		expectCarried(t, values)
	})
}

func FuzzUnmarshalJSON(f *testing.F) {
	f.Add([]byte(
		`{"json_max_depth":9,"http.head_timeout":0,"later":1,"rate_limits.tool_calls":{"count":1,"periodMs":2,"burst":3}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var values Values
		if json.Unmarshal(data, &values) != nil {
			return
		}
		if slices.ContainsFunc(values.IDs(), func(id ID) bool { return byID[id].Unit == "" || values.Amount(id) < 0 }) {
			t.Fatalf("took %v", values)
		}
		expectCarried(t, values)
	})
}
