package server

import (
	"github.com/mcp-conform/mcp-conform/harness"
)

var rootsRequest = serverRequest{capability: "roots", method: "roots/list", tool: "test_input_required_result_list_roots",
	answer: object{"roots": []any{object{"uri": "file:///" + answerMark}}}}

var rootsCases = []harness.Case{
	rootsRequest.roundTripCase("client/roots#listing-roots"),
	rootsRequest.undeclaredCase(),
}
