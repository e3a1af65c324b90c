package server_test

import (
	"encoding/base64"
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

var (
	ignoresState = replaceIn(`"requestState"`, `"other"`)
	shortLived   = limits.Values{}.WithDuration(limits.RequestStateTTL, 3*time.Second)
)

var _ = register(
	mutant{Case: "request-state/round-trip", Fault: "dropped", Says: "did not see its state", In: ignoresState},
	mutant{Case: "request-state/forged", Fault: "not verified", Says: "the call completed with state that was made up",
		In: ignoresState},
	mutant{Case: "request-state/forged", Fault: "a bare label", Says: "bare label", Warns: true, In: ignoresState,
		Out: editResult("tools/call", func(result doc) { result["requestState"] = "step-one" })},
	mutant{Case: "request-state/replayed", Fault: "not bound to the arguments", Says: "other arguments", Warns: true,
		In: replaceIn(`"amount":1000`, `"amount":1`)},
	mutant{Case: "request-state/replayed", Fault: "not bound to the name", Says: "another tool", Warns: true,
		In: replaceIn("test_input_required_result_tampered_state", "conform_ask")},
	mutant{Case: "request-state/hostile", Fault: "crashes", Says: crashed, In: crashOn(containing(`"requestState":42`))},
	throwing("request-state/hostile", containing(`"requestState":42`)),
	mutant{Case: "limits/state.sealed/unreadable", Fault: "only signed", Says: "can be read", Warns: true,
		Out: editResult("inputResponses", func(result doc) {
			result["requestState"] = base64.RawURLEncoding.EncodeToString([]byte(`{"name":"Quillon Vesper"}`)) +
				".signature"
		})},
	mutant{Case: "limits/request_state_ttl/at", Fault: "too strict", Says: "before the declared", Declare: shortLived,
		Limits: func(v limits.Values) limits.Values { return v.WithDuration(limits.RequestStateTTL, time.Second) }},
	mutant{Case: "limits/request_state_ttl/over", Fault: "too lax", Says: "after the declared",
		Declare: shortLived.WithDuration(limits.RequestStateTTL, time.Second),
		Limits:  func(v limits.Values) limits.Values { return v.WithDuration(limits.RequestStateTTL, 20*time.Second) }},
	mutant{Case: "limits/request_state_ttl/over", Fault: "not enforced", Says: "after the declared",
		Limits: tamper.Lift(limits.RequestStateTTL)},
)
