package shape

// Tasks are part of the core in 2025-11-25, and an extension with other members and methods after it.
var (
	taskID = members{"taskId": text}
	task   = merged(taskID, members{
		"status":         word("working", "input_required", "completed", "failed", "cancelled"),
		"statusMessage?": text, "createdAt": text, "lastUpdatedAt": text,
	})
	coreTask      = merged(task, members{"ttl": either(integer, null), "pollInterval?": integer})
	extensionTask = merged(task, members{"ttlMs": either(integer, null), "pollIntervalMs?": integer})
)

func (r revision) taskOption() members {
	return when(r == november2025, members{"task?": object(members{"ttl?": integer})})
}

// orCoreTask adds the answer to a request that carried taskOption.
func (r revision) orCoreTask(direct *shape) *shape {
	if r != november2025 {
		return direct
	}
	return either(direct, r.result(members{"task": object(coreTask)}))
}

func (r revision) coreTaskMethods() map[string]method {
	return map[string]method{
		"tasks/get":    {fromEither, object(taskID), r.result(coreTask)},
		"tasks/cancel": {fromEither, object(taskID), r.result(coreTask)},
		"tasks/result": {fromEither, object(taskID), r.result()},
		"tasks/list": {fromEither, r.request(cursor),
			r.result(nextCursor, members{"tasks": arrayOf(object(coreTask))})},
		"notifications/tasks/status": {from: fromEither, params: r.notification(coreTask)},
	}
}

func (r revision) extensionTaskMethods() map[string]method {
	detailed := func(message func(...members) *shape) *shape {
		return switchOn("status", members{
			"input_required": message(extensionTask, members{"inputRequests": r.inputRequests()}),
			"completed":      message(extensionTask, members{"result": anyObject}),
			"failed":         message(extensionTask, members{"error": object(members{"code": integer, "message": text})}),
		}, message(extensionTask))
	}
	return map[string]method{
		"tasks/get":           {fromClient, r.request(taskID), detailed(r.result)},
		"tasks/update":        {fromClient, r.request(taskID, members{"inputResponses": r.inputResponses()}), r.result()},
		"tasks/cancel":        {fromClient, r.request(taskID), r.result()},
		"notifications/tasks": {from: fromServer, params: detailed(r.notification)},
	}
}
