package jsonplan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// readContract maps a runtime_contract to the plan's gates, paths and policy.
func readContract(p *plan.Plan, contract jsonedit.Node) {
	if kind := contract.Kind(); kind != jsonedit.Object && kind != jsonedit.Null {
		p.Errorf(contract.Line(), `"runtime_contract" must be an object: write it as {"verification_gates": […]}`)
	}
	var commit, formerCommit member
	for key, value := range contract.Members() {
		if value.Kind() == jsonedit.Null {
			continue
		}
		m := member{Node: value, key: key}
		switch fold(key) {
		case "verificationgates":
			p.Gates = readGates(p, value)
			p.NoGates = len(p.Gates) == 0
		case "detectgates":
			p.DetectGates = readBool(p, m)
		case "requireoneitemperiteration":
			p.Policy.ManyItems = !readBool(p, m)
		case "requireprogressappend":
			p.Policy.RequireProgress = readBool(p, m)
		case "requirecommit":
			commit = m
		case "requireonecommitperiteration":
			formerCommit = m
		case "sourcedocs":
			docs := readPaths(p, m)
			p.Files.Context = append(p.Files.Context, docs...)
			p.Protected = append(p.Protected, slices.DeleteFunc(docs, plan.Escapes)...)
		case "requirecleansourcedocs":
			readBool(p, m) // source docs are protected whatever it says
		case "branch":
			p.Branch, p.Policy.StrictGates = cmp.Or(oneLine(value.Text()), p.Branch), true
		case "protectedpaths":
			p.Protected, p.Policy.StrictGates = append(p.Protected, readProtected(p, m)...), true
		case "neverpushwithoutownerok":
			p.Policy.NeverPush, p.Policy.StrictGates = readBool(p, m), true
		default:
			if !warnRetired(p, key, value) {
				p.Warnf(value.Line(), "runtime_contract has the unknown key %q, which is not enforced: correct it, or say it in the prompt", oneLine(key))
			}
		}
	}
	if commit = cmp.Or(commit, formerCommit); commit.Exists() && !readBool(p, commit) {
		p.Policy.Audit, p.Policy.NoCommit = true, true
	}
}

func readBool(p *plan.Plan, m member) bool {
	value, err := strconv.ParseBool(m.Text())
	if err != nil {
		p.Errorf(m.Line(), "%q must be true or false", m.key)
	}
	return value
}

func readProtected(p *plan.Plan, m member) []string {
	return slices.DeleteFunc(readPaths(p, m), func(path string) bool {
		escapes := plan.Escapes(path)
		if escapes {
			p.Unsoundf(m.Line(), "protected path %q is not inside the project, so it protects nothing: write it from the project's folder", path)
		}
		return escapes
	})
}

// readGates takes each gate as a command, or as an object with a name and a command.
func readGates(p *plan.Plan, list jsonedit.Node) []plan.Gate {
	var gates []plan.Gate
	for node := range list.Elements() {
		var gate plan.Gate
		if node.Kind() == jsonedit.String {
			gate.Command = node.Text()
		}
		for key, value := range node.Members() {
			switch fold(key) {
			case "name":
				gate.Name = oneLine(value.Text())
			case "command", "cmd", "run":
				gate.Command = value.Text()
			case "fast":
				gate.Fast = isSet(value)
			case "junit":
				gate.JUnit = value.Text()
			default:
				p.Warnf(value.Line(), "a gate's %q has no effect: put what it needs in the command", oneLine(key))
			}
		}
		if gate.Command = strings.TrimSpace(gate.Command); gate.Command == "" {
			p.Errorf(node.Line(), `this gate has no command: write it as {"name": "test", "command": "npm test"}`)
		}
		gate.Name = cmp.Or(gate.Name, text.OneLine(gate.Command, 40))
		gates = append(gates, gate)
	}
	return gates
}
