package ecosystem

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	// --force, since Task skips a task whose sources it has seen.
	taskfile = taskRunner("task", "task --force", readTaskfile, "Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "Taskfile.dist.yml")
	mise     = taskRunner("mise", "mise run", readMise, "mise.toml", ".mise.toml", ".config/mise.toml")
)

func readTaskfile(r *rules, file string) {
	doc := r.dir.parse(file)
	for name, value := range doc.Get("vars").Map() {
		r.vars["."+name] = value.Str
	}
	r.first = "default"
	for name, task := range doc.Get("tasks").Map() {
		r.addSteps(name, task, task.Get("[deps]|@flatten"), task.Get("[cmd,cmds]|@flatten"))
	}
}

func readMise(r *rules, file string) {
	for name, task := range r.dir.parse(file).Get("tasks").Map() {
		r.addSteps(name, task, task.Get("[depends]|@flatten"), task.Get("[run]|@flatten"))
	}
}

// addSteps adds a task that is a table with needs and steps, or only its steps. A step is a command, or names another task.
func (r *rules) addSteps(name string, task, needs, steps gjson.Result) {
	if !task.IsObject() {
		steps = task
	}
	cd := ""
	if dir := task.Get("dir").Str; dir != "" && !strings.Contains(dir, "{{") {
		cd = "cd " + dir + "\n"
	}
	for _, need := range needs.Array() {
		r.add([]string{name}, cmp.Or(need.Str, need.Get("task").Str), "")
	}
	for _, step := range steps.Array() {
		r.add([]string{name}, step.Get("task").Str, cd+cmp.Or(step.Str, step.Get("cmd").Str, step.Get("defer").Str))
	}
}
