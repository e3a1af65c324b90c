package client

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// answerRequest answers a request of a legacy server: now, or as a task if it asks for one that the client has declared.
func (s *session) answerRequest(ctx context.Context, request protocol.Message) (jsontext.Value, error) {
	feature, method, _ := strings.Cut(request.Method, "/")
	switch tasks := s.client.options.capabilities(s.version()).Tasks; {
	case tasks != nil && feature == "tasks" && slices.Contains([]string{"get", "result", "cancel", "list"}, method):
		return s.inputTasks.serve(ctx, request)
	case tasks.Runs(feature, method) && member(request.Params, "task").Kind() == '{':
		return s.inputTasks.start(s.ctx, func(ctx context.Context, taskID string) (jsontext.Value, error) {
			return s.answerQuestion(ctx, request, taskID)
		})
	}
	var related protocol.TaskParams
	_ = json.Unmarshal(member(member(request.Params, "_meta"), protocol.RelatedTaskKey), &related) // Most have none.
	return s.answerQuestion(ctx, request, related.TaskID)
}

// answerQuestion ties the answer and its progress to a task of either side, unless taskID is empty.
func (s *session) answerQuestion(ctx context.Context, question protocol.Message, taskID string) (jsontext.Value, error) {
	relate := func(object any) (jsontext.Value, error) {
		if taskID == "" {
			return json.Marshal(object)
		}
		return protocol.RelatedTo(taskID, object)
	}
	var meta protocol.RequestMeta
	if json.Unmarshal(member(question.Params, "_meta"), &meta) == nil && meta.ProgressToken != "" {
		reporter := &progressReporter{send: func(ctx context.Context, report protocol.ProgressParams) {
			report.ProgressToken = meta.ProgressToken
			if params, err := relate(report); err == nil {
				_ = s.notify(ctx, "notifications/progress", params) // It is only a hint.
			}
		}}
		defer reporter.stop()
		ctx = context.WithValue(ctx, reporterKey{}, reporter)
	}
	answer, err := s.client.answer(ctx, s.version(), protocol.EmbeddedRequest{Method: question.Method, Params: question.Params})
	if err != nil {
		return nil, err
	}
	return relate(answer)
}

type reporterKey struct{}

type progressReporter struct {
	mu sync.Mutex
	// send is nil once the question is answered.
	send     func(context.Context, protocol.ProgressParams)
	last     float64
	reported bool
}

func (p *progressReporter) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.send = nil
}

// ReportProgress is for Options.Elicit and Options.Sample, with the context that they are given. It sends nothing unless
// a legacy server has asked for progress, the question is still open, and done has grown. The total may be zero.
func ReportProgress(ctx context.Context, done, total float64) {
	p, ok := ctx.Value(reporterKey{}).(*progressReporter)
	if !ok {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.send != nil && ctx.Err() == nil && (!p.reported || done > p.last) {
		p.last, p.reported = done, true
		p.send(ctx, protocol.ProgressParams{Progress: done, Total: total})
	}
}
