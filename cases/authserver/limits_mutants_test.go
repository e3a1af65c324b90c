package authserver_test

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// fixedCodes marks an issuer that has this limit, and confirms none.
const fixedCodes = 7

func storeMutants(row limits.ID) []mutant {
	id := "limits/" + string(row) + "/over"
	return []mutant{
		{Case: id, Fault: "too strict by one", Says: "that was number 3 of 3", Limits: tamper.Shift(row, -1)},
		{Case: id, Fault: "too lax by one", Says: "number 4 got", Limits: tamper.Shift(row, 1)},
	}
}

// sizeMutants declare the limit. The refusal is what a finding says of an input that they refuse.
func sizeMutants(row limits.ID, limit int, refusal string) []mutant {
	prefix, declared := "limits/"+string(row), limits.Values{}.WithInt(row, limit)
	at, over := common.Comma(limit), common.Comma(limit+1)
	return []mutant{
		{Case: prefix + "/at", Fault: "too strict by one", Says: refusal, Sent: at, Declare: declared,
			Limits: tamper.Shift(row, -1)},
		{Case: prefix + "/over", Fault: "too lax by one", Says: "a result", Sent: over, Declare: declared,
			Limits: tamper.Shift(row, 1)},
		{Case: prefix + "/over", Fault: "not enforced", Says: "a result", Sent: over, Declare: declared,
			Limits: tamper.Lift(row)},
	}
}

var limitMutants = slices.Concat(
	sizeMutants(limits.AuthMaxBodyBytes, 20_000, "HTTP 413"),
	sizeMutants(limits.AuthMaxParameters, 20, "HTTP 400"),
	sizeMutants(limits.AuthMaxParameterBytes, 2000, "HTTP 400"),
	sizeMutants(limits.AuthMaxScopes, 10, "invalid_scope"),
	sizeMutants(limits.AuthMaxStateBytes, 100, "invalid_request"),
	storeMutants(limits.AuthMaxClients), storeMutants(limits.AuthMaxCodes),
	storeMutants(limits.AuthMaxRefreshTokens), storeMutants(limits.AuthMaxJTI),
	[]mutant{
		{Case: "limits/auth.max_codes/over", Fault: "applies no small limit, and is above what it declares",
			Says:    "number 7 got",
			Declare: limits.Values{}.WithInt(limits.AuthMaxCodes, fixedCodes-1),
			Limits:  tamper.Shift(limits.AuthMaxCodes, 1)},
	},
)
