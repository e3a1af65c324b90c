package protocol

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tasks are part of the core in 2025-11-25 alone, where either side may run the other's request as one.

// CoreTasksCapability says which requests a side runs as tasks, such as Requests["tools"]["call"].
type CoreTasksCapability struct {
	List     *Supported                       `json:"list,omitzero"`
	Cancel   *Supported                       `json:"cancel,omitzero"`
	Requests map[string]map[string]*Supported `json:"requests,omitempty"`
}

// Runs reports whether the capability, which may be nil, covers a method such as tools/call.
func (c *CoreTasksCapability) Runs(feature, method string) bool {
	return c != nil && c.Requests[feature][method] != nil
}

// CoreTask is the state of such a task.
type CoreTask struct {
	Result
	TaskID         string     `json:"taskId"`
	Status         TaskStatus `json:"status"`
	StatusMessage  string     `json:"statusMessage,omitzero"`
	CreatedAt      time.Time  `json:"createdAt"`
	LastUpdatedAt  time.Time  `json:"lastUpdatedAt"`
	TTLMs          *int64     `json:"ttl"`
	PollIntervalMs int64      `json:"pollInterval,omitzero"`
}

// CoreTaskCreated answers a request that has asked for a task.
type CoreTaskCreated struct {
	Result
	Task CoreTask `json:"task"`
}

// TaskParams names a task.
type TaskParams struct {
	TaskID string `json:"taskId"`
}

// ToolExecution says whether a tool may be called as a task: "optional", "required" or "forbidden".
type ToolExecution struct {
	TaskSupport string `json:"taskSupport,omitzero"`
}

// RelatedTaskKey is the key of _meta that ties a message to a task.
const RelatedTaskKey = "io.modelcontextprotocol/related-task"

// WithMember returns whatever marshals to a JSON object, with one more member at the end of a path.
func WithMember(object, value any, path ...string) (jsontext.Value, error) {
	if len(path) == 0 {
		return json.Marshal(value)
	}
	var members map[string]jsontext.Value
	encoded, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(encoded, &members)
	}
	if err != nil {
		return nil, err
	} else if members == nil {
		members = map[string]jsontext.Value{}
	}
	if members[path[0]], err = WithMember(members[path[0]], value, path[1:]...); err != nil {
		return nil, err
	}
	return json.Marshal(members, json.Deterministic(true))
}

// RelatedTo returns params or a result that name the task in their _meta.
func RelatedTo(taskID string, object any) (jsontext.Value, error) {
	return WithMember(object, TaskParams{taskID}, "_meta", RelatedTaskKey)
}
