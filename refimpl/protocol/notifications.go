package protocol

import "slices"

// LogLevel is a syslog severity.
type LogLevel string

// The levels, least severe first.
const (
	LevelDebug     LogLevel = "debug"
	LevelInfo      LogLevel = "info"
	LevelNotice    LogLevel = "notice"
	LevelWarning   LogLevel = "warning"
	LevelError     LogLevel = "error"
	LevelCritical  LogLevel = "critical"
	LevelAlert     LogLevel = "alert"
	LevelEmergency LogLevel = "emergency"
)

var levels = []LogLevel{LevelDebug, LevelInfo, LevelNotice, LevelWarning, LevelError, LevelCritical, LevelAlert,
	LevelEmergency}

// Severity ranks the level from 0 for debug upwards. An unknown level is -1.
func (l LogLevel) Severity() int { return slices.Index(levels, l) }

// LogParams is the payload of notifications/message.
type LogParams struct {
	Level  LogLevel `json:"level"`
	Logger string   `json:"logger,omitzero"`
	Data   any      `json:"data"`
}

// ProgressParams is the payload of notifications/progress.
type ProgressParams struct {
	ProgressToken ID      `json:"progressToken"`
	Progress      float64 `json:"progress"`
	Total         float64 `json:"total,omitzero"`
	Message       string  `json:"message,omitzero"`
}

// CancelledParams is the payload of notifications/cancelled.
type CancelledParams struct {
	Meta      Meta   `json:"_meta,omitzero"`
	RequestID ID     `json:"requestId"`
	Reason    string `json:"reason,omitzero"`
}

// ChangeParams is the payload of the list_changed notifications and, with URI, of notifications/resources/updated.
type ChangeParams struct {
	Meta Meta   `json:"_meta,omitzero"`
	URI  string `json:"uri,omitzero"`
}

// Filter selects the notifications of a subscriptions/listen stream.
type Filter struct {
	ToolsListChanged      bool     `json:"toolsListChanged,omitzero"`
	PromptsListChanged    bool     `json:"promptsListChanged,omitzero"`
	ResourcesListChanged  bool     `json:"resourcesListChanged,omitzero"`
	ResourceSubscriptions []string `json:"resourceSubscriptions,omitempty"`
	TaskIDs               []string `json:"taskIds,omitempty"`
}

// AcknowledgedParams is the payload of notifications/subscriptions/acknowledged.
type AcknowledgedParams struct {
	Meta          Meta   `json:"_meta"`
	Notifications Filter `json:"notifications"`
}
