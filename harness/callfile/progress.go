package callfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Progress is what one run of the steps has come to. Only the goroutine of the present step may use it.
type Progress struct {
	values   map[string]message.JSON
	outcomes map[*Step]Outcome
	planned  map[*Step]bool
	// unfinished is the first step that was begun and had no final answer.
	unfinished *Step
}

// NewProgress returns that of a run with no step taken.
func NewProgress() *Progress {
	return &Progress{values: map[string]message.JSON{}, outcomes: map[*Step]Outcome{}, planned: map[*Step]bool{}}
}

// Plan notes a step that belongs to the run.
func (p *Progress) Plan(step *Step) { p.planned[step] = true }

// Outcome returns what became of a step. It is zero for one that was not sent.
func (p *Progress) Outcome(step *Step) Outcome { return p.outcomes[step] }

// Unfinished returns a step that has left the server in a state that is not known, or nil.
func (p *Progress) Unfinished() *Step { return p.unfinished }

// Missing returns a variable that the step needs and that has no value, and whether its step belongs to the run.
func (p *Progress) Missing(step *Step) (use Use, planned, missing bool) {
	for _, use := range step.Uses {
		if !p.values[use.Variable].Exists() {
			return use, p.planned[use.From], true
		}
	}
	return Use{}, false, false
}

// Request is a step with its variables filled in.
type Request struct {
	URI       string
	Arguments message.Object

	step     *Step
	contains []string
	matches  []*regexp.Regexp
}

// Begin fills in a step that has no variable missing. The step is unfinished until End has a final answer.
func (p *Progress) Begin(step *Step) (r Request, err error) {
	if p.unfinished == nil {
		p.unfinished = step
	}
	left := maxExpandedBytes
	fill := func(t template) (text string) {
		if err == nil {
			text, err = t.fill(p.values, &left)
		}
		return text
	}
	r = Request{URI: fill(step.uri), Arguments: message.Object{}, step: step}
	for _, a := range step.arguments {
		if step.Method == CallTool {
			r.Arguments[a.name] = message.JSON{Raw: []byte(fill(a.value))}
		} else {
			r.Arguments[a.name] = fill(a.value)
		}
	}
	for _, t := range step.contains {
		r.contains = append(r.contains, fill(t))
	}
	for _, t := range step.matches {
		pattern, fault := regexp.Compile(fill(t))
		if r.matches = append(r.matches, pattern); fault != nil {
			// The library's words would quote a value.
			err = fmt.Errorf("with its variables filled in, %.160q is no pattern", t.source)
		}
	}
	return r, err
}

// End takes the answer to a request. It returns the values that it has captured, and each expectation that was missed,
// in words that hold nothing of the answer's content. It captures what it can even so, for the sake of the clean-up.
func (p *Progress) End(r Request, reply message.Reply) (captured []message.JSON, missed []string) {
	step, outcome, got := r.step, OutcomeOf(reply), contentOf(reply)
	if p.outcomes[step] = outcome; outcome.Final() && p.unfinished == step {
		p.unfinished = nil
	}
	came := describe(reply, outcome, got)
	for _, c := range step.Captures {
		if outcome.Kind != Succeeded && (!outcome.Refused() || !step.Refused) {
			break
		}
		if value, instead := c.take(got); value.Exists() {
			p.values[c.Variable], captured = value, append(captured, value)
		} else {
			missed = append(missed, fmt.Sprintf("%s with no value for {{%.60s}}: %s", came, c.Variable, instead))
		}
	}
	switch {
	case step.Refused && (!outcome.Refused() || got.opensWith(outputBreach)):
		return captured, []string{came + ", where a refusal was expected"}
	case !step.Refused && outcome.Kind != Succeeded:
		return captured, []string{came + ", where success was expected"}
	}
	for i, text := range r.contains {
		if !got.contains(text) {
			missed = append(missed, fmt.Sprintf("%s that does not contain %.160q", came, step.contains[i].source))
		}
	}
	for i, pattern := range r.matches {
		if !slices.ContainsFunc(got.texts, pattern.MatchString) {
			missed = append(missed, fmt.Sprintf("%s that does not match %.160q", came, step.matches[i].source))
		}
	}
	return captured, missed
}

// The TypeScript and Python SDKs give these errors. The first is no refusal, since the tool has run.
const outputBreach, inputBreach = "Output validation error", "Input validation error"

// describe says what kind of answer came. The words of an error are content too, as they may repeat an argument.
func describe(reply message.Reply, outcome Outcome, got content) string {
	switch {
	case outcome.Refused() && got.opensWith(outputBreach):
		return reply.Brief() + " (the server says that its result breaks the tool's outputSchema)"
	case outcome.Refused() && got.opensWith(inputBreach):
		return reply.Brief() + " (the server says that the arguments break the tool's inputSchema)"
	case outcome.Kind == Succeeded && len(got.texts) == 0:
		return reply.Brief() + " (with no text)"
	}
	return reply.Brief()
}

// Expectation words what the step expects. It quotes nothing, since what a passing step expects is content.
func (s *Step) Expectation() string {
	var demands []string
	if len(s.contains) > 0 {
		demands = append(demands, "contains the given text")
	}
	if len(s.matches) > 0 {
		demands = append(demands, "matches the given pattern")
	}
	for _, c := range s.Captures {
		demands = append(demands, fmt.Sprintf("has a value for {{%.60s}}", c.Variable))
	}
	expected := "a result"
	if s.Refused {
		expected = "a refusal"
	}
	if len(demands) > 0 {
		expected += " that " + strings.Join(demands, " and ")
	}
	return message.Excerpt(expected, message.Long)
}
