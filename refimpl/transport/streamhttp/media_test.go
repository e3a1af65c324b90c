package streamhttp

import (
	"net/http"
	"testing"
)

func TestTheMostSpecificAcceptRangeDecides(t *testing.T) {
	for field, want := range map[string]bool{
		"application/json, text/event-stream":       true,
		"Application/JSON; Q=0.5":                   true,
		"application/*":                             true,
		"*/*;q=0, application/json":                 true,
		"text/event-stream":                         false,
		"application/json;q=0.000":                  false,
		"application/json;q=0, */*":                 false,
		"*/*, application/*;q=0, text/event-stream": false,
	} {
		if got := accepts(&http.Request{Header: http.Header{"Accept": {field}}}, jsonType); got != want {
			t.Errorf("Accept: %s takes JSON: got %v, want %v", field, got, want)
		}
	}
}
