package sim

import "net/http"

// accepted is the answer to the request that started the task.
func (t *task) accepted() reply {
	switch t.style {
	case inUpdateService, shownNowhere:
		// An iLO words its success in the form of an error.
		return refusal(http.StatusOK, "Success", "The request completed successfully.")
	case atNextBoot:
		// An iDRAC names the task, and sends no body.
		return reply{status: http.StatusAccepted}.with("Location", tasksPath+"/"+t.id)
	default:
		return reply{status: http.StatusAccepted, body: t.resource()}.with("Location", monitorsPath+"/"+t.id)
	}
}

// progress is how far work has come, in the words that tasks and jobs share.
type progress struct {
	state, health string
	percent       int
	messages      []object
}

func (t *task) progress() progress {
	switch {
	case t.phase == scheduled:
		return progress{"Pending", "OK", 0, []object{message("IDRAC.2.8.JCP001", "Task successfully scheduled.")}}
	case t.phase != ended:
		return progress{"Running", "OK", 50, []object{message("TaskEvent.1.0.TaskStarted", "The task has started.")}}
	case t.failure != "":
		return progress{"Exception", "Critical", 100, []object{message("TaskEvent.1.0.TaskAborted", t.failure)}}
	}
	messages := []object{message("TaskEvent.1.0.TaskCompletedOK", "The task has completed.")}
	if t.needsBMCReset {
		note := message("ResetRequired", "The new firmware runs after a "+resetGracefulRestart+" at "+managerResetPath+".")
		note["MessageArgs"] = []string{managerResetPath, resetGracefulRestart}
		messages = append(messages, note)
	}
	return progress{"Completed", "OK", 100, messages}
}

// taskProgress differs from progress once a job has taken over: the task is then complete, whatever
// becomes of the work.
func (t *task) taskProgress() progress {
	if t.style != movedToJob || !t.hasJob {
		return t.progress()
	}
	note := message("Update.1.0.OperationTransitionedToJob", "The update goes on as the job "+t.jobPath()+".")
	note["MessageArgs"] = []string{t.jobPath()}
	return progress{"Completed", "OK", 100, []object{note}}
}

func (t *task) resource() object {
	p := t.taskProgress()
	body := resource(tasksPath+"/"+t.id, "Task.v1_7_0", object{
		"Name": t.kind, "TaskState": p.state, "TaskStatus": p.health, "PercentComplete": p.percent,
		"Messages": p.messages, "TaskMonitor": monitorsPath + "/" + t.id,
	})
	if t.style == atNextBoot {
		state := map[string]string{"Pending": "Scheduled", "Running": "Running", "Exception": "Failed",
			"Completed": "Completed"}[p.state]
		body["Oem"] = object{"Dell": object{"JobState": state, "Message": p.messages[0]["Message"]}}
	}
	return body
}

// monitor answers 202 while the task runs, and then as the operation itself would have.
func (t *task) monitor(c call) reply {
	answer := c.read(t.resource())
	if answer.status != http.StatusOK {
		return answer
	}
	switch t.taskProgress().state {
	case "Completed":
	case "Exception":
		answer = refusal(http.StatusBadRequest, "OperationFailed", t.failure)
	default:
		answer.status = http.StatusAccepted
	}
	return answer
}

func (b *BMC) serveTasks(c call, rest string) reply {
	var ids []string
	for _, t := range b.tasks {
		if t.style == inUpdateService || t.style == shownNowhere || t.kind == updateTask && b.faults.has(TaskVanishes) {
			continue
		}
		ids = append(ids, t.id)
		switch c.path {
		case tasksPath + "/" + t.id:
			return c.read(t.resource())
		case monitorsPath + "/" + t.id:
			return t.monitor(c)
		}
	}
	switch rest {
	case "":
		return c.read(resource(c.path, "TaskService.v1_2_0", object{"ServiceEnabled": true, "Tasks": link(tasksPath)}))
	case "Tasks":
		return c.read(collection(tasksPath, "Task", ids...))
	default:
		return notFound(c)
	}
}
