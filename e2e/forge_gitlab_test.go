package e2e

import (
	"slices"
	"strings"
)

func (f *standIn) serveGitLab() {
	const project = "/api/v4/projects/{project}"
	ids := map[string]int{mainRepo: 1, forkRepo: 2}
	user := func(name string) object { return object{"username": name} }
	state := func(t *ticket) string { return either(t.closed.IsZero(), "opened", "closed") }
	issue := func(t *ticket) object {
		return object{"iid": t.number, "title": t.title, "description": t.body, "web_url": t.url, "state": state(t),
			"confidential": t.confidential, "author": user(t.author), "labels": append([]string{}, t.labels...), "created_at": t.created, "updated_at": t.updated}
	}
	merge := func(t *ticket) object {
		return object{"iid": t.number, "web_url": t.url, "description": t.body, "state": state(t), "sha": f.head(t), "source_branch": t.branch,
			"source_project_id": ids[t.from], "updated_at": t.updated, "merged_at": nil, "closed_at": orNull(t.closed)}
	}
	note := func(h happening) object {
		o := object{"id": h.id, "author": user(h.user), "body": h.text, "created_at": h.at, "system": false, "internal": false}
		switch h.kind {
		case "edited":
			o["system"], o["body"] = true, "changed the description"
		case "renamed":
			o["system"], o["body"] = true, "changed title from **"+h.text+"** to **another**"
		case "remark":
			o["position"] = object{"new_path": h.path, "new_line": 1, "old_line": nil}
		}
		return o
	}
	onTicket := func(pattern string, handle func(call, *ticket) any) {
		f.route(pattern, func(c call) any {
			if t := f.find(c.number(), strings.Contains(pattern, "merge_requests")); t != nil && c.PathValue("project") == mainRepo {
				return handle(c, t)
			}
			return nil
		})
	}

	f.route("GET /api/v4/user", func(call) any { return user(bot) })
	f.route("GET "+project, func(c call) any {
		switch c.PathValue("project") {
		case mainRepo:
			return object{"id": 1, "default_branch": "main"}
		case forkRepo:
			return object{"id": 2, "default_branch": "main", "forked_from_project": object{"path_with_namespace": mainRepo}}
		}
		return nil
	})
	f.route("GET "+project+"/labels/ralph", func(call) any { return object{"name": "ralph"} })
	// The query matches parts of names. The outsider is a reporter, who may label and edit issues.
	f.route("GET "+project+"/members/all", func(c call) any {
		members := []object{{"username": bot, "access_level": 30}, {"username": maintainer, "access_level": 40},
			{"username": outsider, "access_level": 20}, {"username": outsider + "-team", "access_level": 40}}
		return c.page(slices.DeleteFunc(members, func(m object) bool { return !strings.Contains(m["username"].(string), c.FormValue("query")) }))
	})

	f.route("GET "+project+"/issues", func(c call) any {
		return c.page(f.list(mainRepo, issue, func(t *ticket) bool { return t.branch == "" && t.matches(c, "updated_after") }))
	})
	onTicket("GET "+project+"/issues/{n}", func(_ call, t *ticket) any { return issue(t) })
	onTicket("GET "+project+"/issues/{n}/resource_label_events", func(c call, t *ticket) any {
		return c.page(t.happenings(func(h happening) object {
			return object{"id": h.id, "action": either(h.kind == "labeled", "add", "remove"), "user": user(h.user), "created_at": h.at, "label": object{"name": h.text}}
		}, "labeled", "unlabeled"))
	})
	onTicket("GET "+project+"/issues/{n}/links", func(c call, t *ticket) any {
		return c.page(f.list(mainRepo, func(other *ticket) object {
			o := issue(other)
			o["link_type"] = "is_blocked_by"
			return o
		}, func(other *ticket) bool { return other.branch == "" && slices.Contains(t.blockers, other.number) }))
	})
	for _, kind := range []string{"issues", "merge_requests"} {
		onTicket("GET "+project+"/"+kind+"/{n}/notes", func(c call, t *ticket) any {
			return c.page(t.happenings(note, "comment", "review", "remark", "edited", "renamed"))
		})
		onTicket("POST "+project+"/"+kind+"/{n}/notes", func(c call, t *ticket) any {
			return note(f.note(t, happening{kind: "comment", user: bot, text: c.text("body")}))
		})
	}

	f.route("GET "+project+"/merge_requests", func(c call) any {
		branch := c.FormValue("source_branch")
		return c.page(f.list(c.PathValue("project"), merge, func(t *ticket) bool {
			return t.branch != "" && t.matches(c, "updated_after") && (branch == "" || branch == t.branch)
		}))
	})
	f.route("POST "+project+"/merge_requests", func(c call) any {
		from, title := c.PathValue("project"), c.text("title")
		return merge(f.add(&ticket{repo: either(c.in["target_project_id"] == 1.0, mainRepo, from), author: bot,
			pull: pull{title: title, body: c.text("description"), branch: c.text("source_branch"), from: from, draft: strings.HasPrefix(title, "Draft: ")}}))
	})
	onTicket("GET "+project+"/merge_requests/{n}", func(_ call, t *ticket) any { return merge(t) })
	onTicket("PUT "+project+"/merge_requests/{n}", func(c call, t *ticket) any {
		t.body, t.updated = c.text("description"), f.now()
		return merge(t)
	})

	f.route("GET "+project+"/repository/commits/{commit}/statuses", func(c call) any {
		return c.page(f.checksOf(c.PathValue("commit"), func(job standInCheck) object {
			return object{"id": job.id, "name": job.name, "status": either(job.green, "success", "failed"), "description": nil, "target_url": nil, "allow_failure": false}
		}))
	})
	f.route("GET "+project+"/jobs/{n}/trace", func(c call) any { return f.logOf(c.number()) })
}
