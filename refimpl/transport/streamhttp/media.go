package streamhttp

import (
	"mime"
	"net/http"
	"slices"
	"strings"
)

func isJSON(contentType string) bool {
	if contentType == jsonType {
		return true
	}
	mediaType, _, err := mime.ParseMediaType(contentType)
	return err == nil && mediaType == jsonType
}

// accepts lets the most specific range decide, as RFC 9110 section 12.5.1 does.
func accepts(r *http.Request, mediaType string) bool {
	fields := r.Header.Values("Accept")
	family, _, _ := strings.Cut(mediaType, "/")
	bySpecificity := []string{"*/*", family + "/*", mediaType}
	accepted, best := len(fields) == 0, -1
	for _, field := range fields {
		for item := range strings.SplitSeq(field, ",") {
			offered, parameters, _ := strings.Cut(strings.ToLower(item), ";")
			if rank := slices.Index(bySpecificity, strings.TrimSpace(offered)); rank > best {
				_, weight, _ := strings.Cut(parameters, "q=")
				accepted, best = weight == "" || strings.Trim(weight, "0. ") != "", rank
			}
		}
	}
	return accepted
}
