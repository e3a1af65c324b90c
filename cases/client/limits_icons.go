package client

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	// mostSide keeps a client that does decode the image within 1 GiB, at four bytes a pixel.
	mostSide            = 1 << 14
	mostInlineIconBytes = 16 * mib
	fixIconBytes        = "stop reading an icon at a limit"
)

func iconLimitCases() []harness.Case {
	inline, fetched := under(harness.HugeInput, inlineIcons), under(harness.HugeInput, fetchedIcons)
	dimension := func(variant, what string, size func(n int) (width, height int)) []harness.Case {
		l := clientSize{
			Size: limit.Size{
				Row: limits.IconMaxDimension, Variant: variant, What: what, Needs: inline, Floor: 64,
				Ceiling: mostSide,
				Fix:     "read both sides from the header, and refuse a large image before decoding it",
			},
			send: func(t *harness.T, n int) delivery {
				return delivered(inlineIcon(t, mediaPNG, attacks.PNG(size(n))))
			},
		}
		// A client that bounds the area may well take a thin image.
		if variant != "" {
			l.Needs.Declared = l.Row
		}
		return l.cases()
	}
	return slices.Concat(
		clientSize{
			Size: limit.Size{
				Row: limits.IconMaxBytes, What: "an icon file", Needs: fetched, Floor: kib,
				Fix: fixIconBytes,
			},
			send: func(t *harness.T, n int) delivery {
				return delivered(openIconSite(t, nil).fetch(func(in *inbound) {
					in.Head(http.StatusOK, mediaPNG)
					in.Raw(wholePNG(n))
					in.End()
				}).Await())
			},
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.IconMaxBytes, Variant: "inline", What: "an icon in a data: URI", Needs: inline,
				Floor: kib, Ceiling: mostInlineIconBytes,
				Fix: "bound the decoded size of a data: URI",
			},
			send: func(t *harness.T, n int) delivery {
				var data strings.Builder
				writeAll(t, wholePNG(n), &data)
				return delivered(inlineIcon(t, mediaPNG, data.String()))
			},
		}.cases(),
		dimension("", "a square icon", func(n int) (int, int) { return n, n }),
		dimension("wide", "a wide icon", func(n int) (int, int) { return n, 1 }),
		dimension("tall", "a tall icon", func(n int) (int, int) { return 1, n }),
		clientSize{
			Size: limit.Size{
				Row: limits.HTTPMaxRedirectHops, What: "a chain of redirects to an icon", Needs: fetched, Floor: 1,
				Ceiling: 256,
				Fix:     "follow only a few redirects",
			},
			send: func(t *harness.T, n int) delivery {
				site := openIconSite(t, nil)
				return delivered(awaitRounds(site.client, site.fetch(func(in *inbound) {
					if n--; n >= 0 {
						redirect(in, http.StatusFound, site.newPath())
					} else {
						serveIcon(in)
					}
				})))
			},
		}.cases(),
		[]harness.Case{
			{
				ID:    "limits/icon.max_bytes/endless",
				Title: "An icon that does not end is cut off",
				Rows:  rows{limits.IconMaxBytes},
				Fix:   fixIconBytes,
				Needs: fetched,
				Run: func(t *harness.T) {
					c := holdIcon(t)
					t.Sent("%s of an icon that does not end", limits.IconMaxBytes.Format(int64(t.ByteBudget())))
					c.Head(http.StatusOK, mediaPNG)
					c.Raw(attacks.PaddedPNG(t.ByteBudget()))
					expectCutOff(t, limits.IconMaxBytes, c, func() { replyData(c.inbound, attacks.PNGEnd) })
				},
			},
			{
				ID:    "limits/icon.max_bytes/compressed",
				Title: "The limit on an icon holds for what its content encoding unpacks to",
				Rows:  rows{limits.IconMaxBytes},
				Fix:   "refuse a content encoding, or count the bytes after it",
				Needs: declaring(limits.IconMaxBytes, fetched),
				Run:   sendPackedIcon,
			},
			{
				ID:    "limits/icon.timeout/over",
				Title: "An icon that keeps trickling in is given up in time",
				Rows:  rows{limits.IconTimeout},
				Fix:   "set one deadline for the whole fetch",
				Needs: under(harness.SlowInput, fetchedIcons),
				Run:   trickleIcon,
			},
			{
				ID:    "limits/icon.timeout/over-redirects",
				Title: "A redirect does not start an icon's timeout anew",
				Rows:  rows{limits.IconTimeout},
				Fix:   "set one deadline for the whole fetch",
				Needs: declaring(limits.IconTimeout, under(harness.SlowInput, fetchedIcons)),
				Run:   redirectSlowly,
			},
		},
	)
}

func wholePNG(size int) wire.Payload {
	start := attacks.PaddedPNG(size)
	return attacks.Join(start.Label, start, wire.Text(attacks.PNGEnd))
}

// holdIcon asks for an icon whose request the server leaves waiting.
func holdIcon(t *harness.T) heldCall {
	site := openIconSite(t, nil)
	c := heldCall{client: site.client}
	c.command = site.fetch(func(in *inbound) { c.inbound = cmp.Or(c.inbound, in) })
	if c.client.Await(func() bool { return c.inbound != nil || c.command.Concluded() }); c.inbound == nil {
		t.Block("the request for an icon that the case builds on did not reach the server: %s", c.command.AwaitFor(0))
	}
	return c
}

func sendPackedIcon(t *harness.T) {
	size := t.Limits().Int(limits.IconMaxBytes) + 1
	if size > t.ByteBudget() {
		t.Skip("the declared limit is over the byte budget; raise --byte-budget")
	}
	packed := gzipped(t, wholePNG(size))
	c := holdIcon(t)
	t.Sent("a PNG of %s bytes, packed with gzip", common.Comma(size))
	c.Head(http.StatusOK, mediaPNG, "Content-Encoding", "gzip", "Content-Length", strconv.Itoa(len(packed)))
	replyData(c.inbound, packed)
	expectNoResult(t, c.command.Await())
}

func trickleIcon(t *harness.T) {
	const interval = 100 * time.Millisecond
	// longChunk is the length and type of a chunk that the drops do not fill.
	const longChunk = "\x00\x10\x00\x00paDd"
	openIconSite(t, nil) // Before the limit is made small, which a busy machine could miss.
	declared, wait := limit.Time(t, limits.IconTimeout)
	icon := attacks.Drip("an icon", strings.TrimSuffix(plainPNG(), attacks.PNGEnd)+longChunk, "\x00", interval, wait)
	t.Sent("%s", icon.Label)
	outcome := connectIconSite(t, nil).fetch(func(in *inbound) {
		in.Head(http.StatusOK, mediaPNG)
		in.Raw(icon)
	}).AwaitFor(wait)
	limit.JudgeTime(t, limits.IconTimeout, declared, outcome.Elapsed, outcome.Failed(),
		"the fetch was still under way", "the fetch failed")
}

// redirectSlowly keeps each response well within the limit, so that only a deadline for the whole fetch can strike.
func redirectSlowly(t *harness.T) {
	openIconSite(t, nil)
	t.ApplyLimits(limits.Values{}.WithDuration(limits.IconTimeout, limit.SmallTime))
	declared, _ := limit.Time(t, limits.IconTimeout)
	hops := min(t.Limits().Int(limits.HTTPMaxRedirectHops), 3)
	if hops == 0 {
		t.Skip("the client declares that it follows no redirect")
	}
	site, pause := connectIconSite(t, nil), declared*3/4
	var waiting *inbound
	command := site.fetch(func(in *inbound) { waiting = in })
	t.Sent("%d redirects and then the icon, each after %s", hops, pause)
	for hop := range hops + 1 {
		site.client.Await(func() bool { return waiting != nil || command.Concluded() })
		if waiting == nil || site.client.WaitFor(pause, command.Concluded) {
			break
		}
		in := waiting
		if waiting = nil; hop < hops {
			redirect(in, http.StatusFound, site.newPath())
		} else {
			serveIcon(in)
		}
	}
	outcome := command.Await()
	t.Require(outcome).To(HaveFailed(), "%s, long after the declared %s", outcome.Brief(), declared)
}
