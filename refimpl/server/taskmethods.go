package server

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

func (r *Request) namedTask() (*task, error) {
	var params struct {
		TaskID *string `json:"taskId"`
	}
	if err := r.RequireExtension(protocol.ExtensionTasks); err != nil && r.version.Modern() {
		return nil, err
	}
	if err := r.decode(&params); err != nil {
		return nil, err
	}
	if err := r.checkName("taskId", params.TaskID); err != nil {
		return nil, err
	}
	if t := r.server.tasks.find(*params.TaskID, r); t != nil {
		return t, nil
	}
	return nil, invalidParams("the task is unknown or has expired")
}

func getTask(r *Request) (result, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	return new(t.fetch()), nil
}

func updateTask(r *Request) (result, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	var params struct {
		InputResponses map[string]jsontext.Value `json:"inputResponses"`
	}
	if err := r.decode(&params); err != nil {
		return nil, err
	}
	if params.InputResponses == nil {
		return nil, invalidParams("inputResponses is missing")
	}
	return &protocol.Result{}, t.answer(params.InputResponses)
}

func cancelTask(r *Request) (result, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	t.stop()
	return &protocol.Result{}, nil
}
