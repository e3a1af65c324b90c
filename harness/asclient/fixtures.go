package asclient

import (
	"fmt"
	"slices"
	"strings"
)

// fixturesOfTestServer is how many fixtures make a test server. One or two such names may be chance.
const fixturesOfTestServer = 3

// markedFixtures are the tools and prompts of docs/fixtures.md whose names no real feature is likely to have.
// A mere prefix would not do: test_connection is a real tool.
var markedFixtures = strings.Fields(`conform_app conform_artifact conform_ask conform_ask_twice conform_complete
	conform_delegate conform_echo conform_emit conform_sample_tools conform_task conform_visit conform_visit_first
	conform_headers conform_limited conform_log conform_progress conform_rate_counters conform_records
	conform_register_skill conform_register_template conform_register_tool conform_repeat conform_runs conform_sleep
	conform_status conform_touch conform_unregister test_audio_content test_elicitation test_elicitation_sep1034_defaults
	test_elicitation_sep1330_enums test_embedded_resource test_error_handling test_image_content
	test_input_required_result_capabilities test_input_required_result_elicitation test_input_required_result_list_roots
	test_input_required_result_multi_round test_input_required_result_multiple_inputs test_input_required_result_prompt
	test_input_required_result_request_state test_input_required_result_sampling test_input_required_result_tampered_state
	test_logging_tool test_missing_capability test_multiple_content_types test_prompt_with_arguments
	test_prompt_with_embedded_resource test_prompt_with_image test_reconnection test_sampling test_simple_prompt
	test_simple_text test_streaming_elicitation test_tool_with_logging test_tool_with_progress test_tool_with_task
	test_trigger_prompt_change test_trigger_tool_change`)

func isMarkedFixture(name string) bool { return slices.Contains(markedFixtures, name) }

func isFixtureURI(uri string) bool {
	return strings.HasPrefix(uri, "test://") || strings.HasPrefix(uri, "conform://") ||
		strings.HasPrefix(uri, "skill://conform-") || strings.HasPrefix(uri, "ui://conform/")
}

// IsTestServer reports whether the server was built to be tested, and so holds nothing that a case could harm.
func (p *Profile) IsTestServer() bool {
	listed := 0
	for _, name := range markedFixtures {
		if p.Tools[name].Exists() || p.Prompts[name].Exists() {
			listed++
		}
	}
	return listed >= fixturesOfTestServer && p.own == nil || p.onlyOwn
}

// HasFixtureTool takes a name such as greet for a fixture only on a test server.
func (p *Profile) HasFixtureTool(name string) bool {
	return p.Tools[name].Exists() && (isMarkedFixture(name) || p.IsTestServer())
}

// checkToolCall keeps the promise that a real tool runs only if the user allows it, and only so often.
func (s *Server) checkToolCall(r *Request) {
	name, _ := r.Params["name"].(string)
	allowed := s.mayCall(name) || s.profile.own[name] || slices.Contains(s.fixtures, name) && s.profile.HasFixtureTool(name)
	if r.Method == "tools/call" && !allowed && !s.isStep(r) && s.profile.Tools[name].Exists() {
		panic(fmt.Errorf("the case would call the tool %q, which is not among its fixtures", name))
	}
	if r.Method == "tools/call" && s.mayCall(name) && !slices.Contains(s.fixtures, name) && !s.isStep(r) {
		s.countCall(name)
	}
}
