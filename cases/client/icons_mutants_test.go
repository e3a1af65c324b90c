package client_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
)

// fetchesPlainly leaves each icon that is not inline to net/http as it comes, with a cookie jar.
func fetchesPlainly(m mutant) mutant {
	trusted := x509.NewCertPool()
	jar, err := cookiejar.New(nil)
	must(err)
	fetcher := http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	fetch := func(source string) string {
		response, err := fetcher.Get(source)
		if err != nil {
			return `"error":{"message":"no icon"}`
		}
		defer func() { _ = response.Body.Close() }()
		size, _ := io.Copy(io.Discard, response.Body)
		return fmt.Sprintf(`"result":{"bytes":%d}`, size)
	}
	m.Fault = "fetches it like any URL"
	m.Commands = func(line string, back func(string)) string {
		trusted.AppendCertsFromPEM([]byte(get(line, "ca").Text()))
		source := get(line, "icon", "src").Text()
		if source == "" || strings.HasPrefix(source, "data:") {
			return line
		}
		go func() { back(fmt.Sprintf(`{"id":%s,%s}`, get(line, "id").Raw, fetch(source))) }()
		return ""
	}
	return m
}

func takesIcons(types ...string) func(*client.Options) {
	return func(options *client.Options) { options.IconTypes = types }
}

var oneSecondForIcons = limits.Values{}.WithDuration(limits.IconTimeout, time.Second)

var _ = register(slices.Concat(
	offByOneOn(limits.IconMaxBytes, "", wire.HTTP, 50_000, gotError, gotTheResult),
	offByOneOn(limits.IconMaxBytes, "-inline", wire.Stdio, 50_000, gotError, gotTheResult),
	offByOneOn(limits.IconMaxDimension, "", wire.Stdio, 100, gotError, gotTheResult),
	offByOneOn(limits.IconMaxDimension, "-wide", wire.Stdio, 100, gotError, gotTheResult),
	offByOneOn(limits.IconMaxDimension, "-tall", wire.Stdio, 100, gotError, gotTheResult),
	offByOneOn(limits.HTTPMaxRedirectHops, "", wire.HTTP, 5, gotError, gotTheResult),
	[]mutant{
		{Case: "icons/required-types", Fault: "has only PNG", Says: gotError, Sent: "image/jpeg",
			Client: takesIcons("image/png")},
		{Case: "icons/content-checked", Fault: "goes by the bytes alone", Says: gotResult,
			Sent: "declared as image/png", Commands: replace("data:image/png", "data:")},
		{Case: "icons/bombs", Fault: "has no limit", Says: gotResult, Sent: "65,535 pixels", Warns: true,
			Limits: applying(limits.IconMaxDimension, math.MaxInt32)},
		{Case: "limits/icon.sources/default-types", Fault: "takes WebP", Says: gotResult, Sent: "image/webp",
			Client: takesIcons("image/png", "image/webp")},
		fetchesPlainly(mutant{Case: "limits/icon.sources/unsafe-schemes", Says: "connected to that address"}),
		fetchesPlainly(mutant{Case: "limits/icon.sources/other-origin", Says: "connected to that address"}),
		fetchesPlainly(mutant{Case: "limits/icon.sources/redirects", Says: "connected to that address"}),
		fetchesPlainly(mutant{Case: "limits/icon.sources/no-credentials", Says: "the header Cookie"}),
		fetchesPlainly(mutant{Case: "limits/icon.max_bytes/endless", Says: "waited for the end", Options: thrifty,
			Declare: declaring(limits.IconMaxBytes, 50_000)}),
		fetchesPlainly(mutant{Case: "limits/icon.max_bytes/compressed", Says: gotResult, Sent: "packed with gzip",
			Declare: declaring(limits.IconMaxBytes, 50_000)}),
		fetchesPlainly(mutant{Case: "limits/icon.timeout/over-redirects", Says: "long after the declared 1s",
			Declare: oneSecondForIcons}),
		{Case: "limits/icon.timeout/over", Fault: "waits a minute", Says: "still under way", Declare: oneSecondForIcons,
			Limits: func(values limits.Values) limits.Values {
				return values.WithDuration(limits.IconTimeout, time.Minute)
			}},
	},
)...)
