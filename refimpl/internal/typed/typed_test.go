package typed

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

func TestTyped(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "typed")
}

func callWith(value *structpb.Value) []byte {
	arguments := &structpb.Struct{Fields: map[string]*structpb.Value{"a": value}}
	data, err := proto.Marshal(&mcppb.CallToolRequest{Request: &mcppb.ToolCall{Name: "t", Arguments: arguments}})
	Expect(err).NotTo(HaveOccurred())
	return data
}

func parse(text string) *structpb.Value {
	value := &structpb.Value{}
	Expect(protojson.Unmarshal([]byte(text), value)).To(Succeed())
	return value
}

func decodeCall(data []byte) error { return Unmarshal(data, &mcppb.CallToolRequest{}, limits.Values{}) }

func convertResult(name, result string) ([]byte, error) {
	rpc, _ := Lookup(name)
	members, err := DecodeResult([]byte(result))
	if err == nil {
		err = Fill(rpc.Response, members)
	}
	if err != nil {
		return nil, err
	}
	return protojson.Marshal(rpc.Response)
}

var _ = Describe("Unmarshal", func() {
	DescribeTable("takes 31 nested containers, the arguments included", func(open, end string) {
		nested := func(n int) []byte { return callWith(parse(strings.Repeat(open, n-1) + "0" + strings.Repeat(end, n-1))) }
		Expect(decodeCall(nested(31))).To(Succeed())
		Expect(decodeCall(nested(32))).To(MatchError(ContainSubstring("typed_max_depth")))
	}, Entry(nil, "[", "]"), Entry(nil, `{"a":`, "}"))

	It("charges n+3 for an array of n scalars", func() {
		array := func(n int) []byte { return callWith(parse("[" + strings.Repeat("0,", n-1) + "0]")) }
		Expect(decodeCall(array(262141))).To(Succeed())
		Expect(decodeCall(array(262142))).To(MatchError(ContainSubstring("typed_max_elements")))
	})

	DescribeTable("refuses", func(data func() []byte, reason string) {
		Expect(decodeCall(data())).To(MatchError(ContainSubstring(reason)))
	},
		Entry("a repeated field", func() []byte { return []byte{0x12, 0, 0x12, 0} }, "twice"),
		Entry("a wrong wire type", func() []byte { return []byte{0x10, 1} }, "wire type"),
		Entry("a cut field", func() []byte { return []byte{0x12, 5} }, "EOF"),
		Entry("bad text", func() []byte { return []byte{0x12, 3, 0x0a, 1, 0xff} }, "UTF-8"),
		Entry("an empty Value", func() []byte { return callWith(&structpb.Value{}) }, "one kind"),
		Entry("NaN", func() []byte { return callWith(structpb.NewNumberValue(math.NaN())) }, "finite"),
	)
})

var _ = DescribeTable("Params", func(name, request, want string) {
	rpc, _ := Lookup(name)
	Expect(protojson.Unmarshal([]byte(request), rpc.Request)).To(Succeed())
	params, _, err := Params(rpc.Request)
	if want == "" {
		Expect(err).To(HaveOccurred())
		return
	}
	Expect(json.Marshal(params)).To(MatchJSON(want))
},
	Entry(nil, "CallTool", `{}`, ""),
	Entry(nil, "Complete", `{"promptReference":{"name":"p"},"resourceReference":{"uri":"u"}}`, ""),
	Entry(nil, "Complete", `{"promptReference":{"name":"p"},"argument":{"name":"a"}}`,
		`{"_meta":{},"ref":{"type":"ref/prompt","name":"p"},"argument":{"name":"a","value":""}}`),
	Entry("input responses", "GetPrompt", `{"name":"p","common":{"requestState":"s","metadata":{"k":1},"inputResponses":{
		"e":{"elicitResult":{"type":"ELICIT_TYPE_ACCEPT","content":{"x":true}}},
		"r":{"rootListResult":{"roots":[{"uri":"file:///a"}]}},
		"s":{"samplingCreateMessageResult":{"model":"m","message":{"role":"ROLE_ASSISTANT","text":{"text":"hi","annotations":{"audience":["ROLE_USER"]}}}}}}}}`,
		`{"name":"p","arguments":{},"requestState":"s","_meta":{"k":1},"inputResponses":{
		"e":{"action":"accept","content":{"x":true}},
		"r":{"roots":[{"uri":"file:///a"}]},
		"s":{"model":"m","role":"assistant","content":{"type":"text","text":"hi","annotations":{"audience":["user"]}}}}}`),
)

var _ = Describe("Fill", func() {
	DescribeTable("converts", func(name, result, want string) { Expect(convertResult(name, result)).To(MatchJSON(want)) },
		Entry("a resource", "ReadResource",
			`{"resultType":"complete","ttlMs":1500,"cacheScope":"public","contents":[{"uri":"u","blob":"AA=="}]}`,
			`{"common":{"resultType":"RESULT_TYPE_COMPLETE"},"ttl":"1.500s","cacheScope":"CACHE_SCOPE_PUBLIC","resource":[{"uri":"u","blob":"QUE9PQ=="}]}`),
		Entry("content", "CallTool",
			`{"content":[{"type":"resource_link","uri":"u","size":3},{"type":"resource","resource":{"text":"t"},"_meta":{"a":1}}]}`,
			`{"common":{},"content":[{"resourceLink":{"uri":"u","size":"3"}},{"embeddedResource":{"contents":{"text":"t"},"metadata":{"a":1}}}]}`),
		Entry("a completion", "Complete", `{"completion":{"values":["a"],"total":2,"hasMore":true}}`,
			`{"common":{},"values":["a"],"totalMatches":"2","hasMore":true}`),
		Entry("input requests", "CallTool", `{"inputRequests":{"r":{"method":"roots/list"},
			"u":{"method":"elicitation/create","params":{"mode":"url","url":"https://a.test"}},
			"s":{"method":"sampling/createMessage","params":{"includeContext":"thisServer","maxTokens":9,"messages":[{"role":"user","content":{"type":"text","text":"q"}}]}}}}`,
			`{"common":{"inputRequests":{"r":{"listRootsRequest":{}},
			"u":{"elicitRequest":{"urlMode":{"id":"u","url":"https://a.test"}}},
			"s":{"samplingCreateMessage":{"includeContext":"INCLUDE_CONTEXT_THIS_SERVER","maxTokens":9,"messages":[{"role":"ROLE_USER","text":{"text":"q"}}]}}}}}`),
	)

	DescribeTable("converts a form field", func(schema, want string) {
		const result = `{"inputRequests":{"k":{"method":"elicitation/create","params":{"requestedSchema":{"type":"object","required":["f"],"properties":{"f":%s}}}}}}`
		const response = `{"common":{"inputRequests":{"k":{"elicitRequest":{"requiredFields":["f"],"requestedSchema":{"f":%s}}}}}}`
		Expect(convertResult("CallTool", fmt.Sprintf(result, schema))).To(MatchJSON(fmt.Sprintf(response, want)))
	},
		Entry(nil, `{"type":"string","format":"date-time","default":""}`,
			`{"stringSchema":{"format":"FORMAT_DATE_TIME","defaultValue":""}}`),
		Entry(nil, `{"type":"integer","default":3}`, `{"numberSchema":{"integerRange":{},"defaultInteger":"3"}}`),
		Entry(nil, `{"type":"number","minimum":0.5}`, `{"numberSchema":{"doubleRange":{"minimum":0.5}}}`),
		Entry(nil, `{"type":"boolean","default":true}`, `{"booleanSchema":{"default":true}}`),
		Entry(nil, `{"type":"string","oneOf":[{"const":"a","title":"A"}]}`,
			`{"enumSchema":{"enumList":["a"],"enumNames":["A"],"singleSelect":{}}}`),
		Entry(nil, `{"type":"array","maxItems":1,"items":{"type":"string","enum":["a"]}}`,
			`{"enumSchema":{"enumList":["a"],"multiSelect":{"maxItems":1}}}`),
	)

	DescribeTable("refuses what the messages cannot hold", func(result string) {
		Expect(convertResult("CallTool", result)).Error().To(HaveOccurred())
	},
		Entry(nil, `{"unknown":1}`),
		Entry(nil, `{"resultType":"task"}`),
		Entry(nil, `{"structuredContent":[1]}`),
		Entry(nil, `{"structuredContent":{"n":9007199254740993}}`),
		Entry(nil, `{"inputRequests":{"s":{"method":"sampling/createMessage","params":{"tools":[]}}}}`),
	)
})
