package e2e

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func (f *standIn) serveGitHub() {
	const repo = "/repos/" + mainRepo
	user := func(login string) object { return object{"login": login} }
	state := func(t *ticket) string { return either(t.closed.IsZero(), "open", "closed") }
	issue := func(t *ticket) object {
		o := object{"number": t.number, "title": t.title, "body": either[any](t.body == "", nil, t.body), "html_url": t.url, "state": state(t),
			"user": user(t.author), "created_at": t.created, "updated_at": t.updated, "labels": []object{}}
		for _, name := range t.labels {
			o["labels"] = append(o["labels"].([]object), object{"name": name})
		}
		if t.branch != "" {
			o["pull_request"] = object{"html_url": t.url}
		}
		return o
	}
	request := func(t *ticket) object {
		return object{"number": t.number, "html_url": t.url, "body": t.body, "state": state(t), "merged_at": nil, "closed_at": orNull(t.closed),
			"head": object{"ref": t.branch, "sha": f.head(t), "repo": object{"full_name": t.from}}}
	}
	comment := func(h happening) object {
		return object{"id": h.id, "user": user(h.user), "body": h.text, "created_at": h.at}
	}
	repoOf := func(c call) string { return c.PathValue("owner") + "/web" }
	onTicket := func(pattern string, handle func(call, *ticket) any) {
		f.route(pattern, func(c call) any {
			if t := f.find(c.number(), false); t != nil {
				return handle(c, t)
			}
			return nil
		})
	}

	f.route("GET "+repo, func(call) any { return object{"default_branch": "main"} })
	f.route("GET /repos/"+forkRepo, func(call) any { return object{"default_branch": "main", "parent": object{"full_name": mainRepo}} })
	f.route("GET "+repo+"/labels/ralph", func(call) any { return object{"name": "ralph"} })
	f.route("GET "+repo+"/collaborators/{user}/permission", func(c call) any {
		return object{"permission": either(c.PathValue("user") == outsider, "read", "write")}
	})
	f.route("POST /graphql", func(c call) any {
		if strings.Contains(c.text("query"), "viewer") {
			return object{"data": object{"viewer": user(bot)}}
		}
		// Each version has the text that it made, and the first is there once there is a second.
		t := f.find(int(c.in["variables"].(object)["number"].(float64)), false)
		nodes, body := []object{}, t.body
		for _, h := range slices.Backward(t.events) {
			if h.kind == "edited" {
				nodes, body = append(nodes, object{"editedAt": h.at, "deletedAt": nil, "diff": body, "editor": user(h.user)}), h.text
			}
		}
		if len(nodes) > 0 {
			nodes = append(nodes, object{"editedAt": t.created, "deletedAt": nil, "diff": body, "editor": user(t.author)})
		}
		return object{"data": object{"repository": object{"issue": object{"userContentEdits": object{"nodes": nodes}}}}}
	})

	f.route("GET "+repo+"/issues", func(c call) any {
		return c.page(f.list(mainRepo, issue, func(t *ticket) bool { return t.matches(c, "since") }))
	})
	onTicket("GET "+repo+"/issues/{n}", func(_ call, t *ticket) any { return issue(t) })
	onTicket("GET "+repo+"/issues/{n}/events", func(c call, t *ticket) any {
		return c.page(t.happenings(func(h happening) object {
			o := object{"id": h.id, "event": h.kind, "actor": user(h.user), "created_at": h.at.Format("2006-01-02T15:04:05Z")}
			if h.kind == "renamed" {
				o["rename"] = object{"from": h.text}
			} else {
				o["label"] = object{"name": h.text}
			}
			return o
		}, "labeled", "unlabeled", "renamed"))
	})
	onTicket("GET "+repo+"/issues/{n}/dependencies/blocked_by", func(c call, t *ticket) any {
		return c.page(f.list(mainRepo, issue, func(other *ticket) bool { return slices.Contains(t.blockers, other.number) }))
	})
	onTicket("GET "+repo+"/issues/{n}/comments", func(c call, t *ticket) any { return c.page(t.happenings(comment, "comment")) })
	onTicket("POST "+repo+"/issues/{n}/comments", func(c call, t *ticket) any {
		return comment(f.note(t, happening{kind: "comment", user: bot, text: c.text("body")}))
	})

	f.route("GET /repos/{owner}/web/pulls", func(c call) any {
		return c.page(f.list(repoOf(c), request, func(t *ticket) bool {
			return t.matches(c, "") && strings.TrimSuffix(t.from, "/web")+":"+t.branch == c.FormValue("head")
		}))
	})
	f.route("POST /repos/{owner}/web/pulls", func(c call) any {
		owner, branch, _ := strings.Cut(c.text("head"), ":")
		from := cmp.Or(c.text("head_repo"), owner+"/web")
		return request(f.add(&ticket{repo: repoOf(c), author: bot, pull: pull{title: c.text("title"), body: c.text("body"), branch: branch, from: from, draft: c.in["draft"] == true}}))
	})
	onTicket("GET "+repo+"/pulls/{n}", func(_ call, t *ticket) any { return request(t) })
	onTicket("PATCH "+repo+"/pulls/{n}", func(c call, t *ticket) any {
		t.body, t.updated = c.text("body"), f.now()
		return request(t)
	})
	onTicket("GET "+repo+"/pulls/{n}/reviews", func(c call, t *ticket) any {
		return c.page(t.happenings(func(h happening) object {
			return object{"id": h.id, "user": user(h.user), "body": h.text, "state": "CHANGES_REQUESTED", "submitted_at": h.at}
		}, "review"))
	})
	onTicket("GET "+repo+"/pulls/{n}/comments", func(c call, t *ticket) any {
		return c.page(t.happenings(func(h happening) object {
			o := comment(h)
			o["pull_request_review_id"], o["path"], o["line"], o["original_line"] = h.review, h.path, 1, 1
			return o
		}, "remark"))
	})

	f.route("GET "+repo+"/commits/{commit}/status", func(call) any { return object{"state": "pending", "statuses": []object{}} })
	f.route("GET "+repo+"/commits/{commit}/check-runs", func(c call) any {
		return object{"check_runs": c.page(f.checksOf(c.PathValue("commit"), func(run standInCheck) object {
			return object{"id": run.id, "name": run.name, "conclusion": either(run.green, "success", "failure"), "html_url": nil,
				"output": object{"title": nil, "summary": nil}, "app": object{"slug": "github-actions"}}
		}))}
	})
	// Each check is also a run of Actions, with one job.
	f.route("GET "+repo+"/actions/runs", func(c call) any {
		return object{"workflow_runs": c.page(f.checksOf(c.FormValue("head_sha"), func(run standInCheck) object { return object{"id": run.id, "path": run.name} }))}
	})
	f.route("GET "+repo+"/actions/runs/{n}/jobs", func(c call) any {
		job := f.checks[slices.IndexFunc(f.checks, func(job standInCheck) bool { return job.id == c.number() })]
		return object{"jobs": []object{{"id": job.id, "name": job.name, "conclusion": either(job.green, "success", "failure"), "html_url": nil}}}
	})
	f.api.HandleFunc("GET "+repo+"/actions/jobs/{n}/logs", func(w http.ResponseWriter, r *http.Request) {
		defer f.lock()()
		log := f.logOf(call{Request: r}.number()) + "##[error]Process completed with exit code 1.\n" + strings.Repeat("tidying up\n", 1000)
		http.Redirect(w, r, "http://logs.localhost/stored-log?text="+url.QueryEscape(log), http.StatusFound)
	})
}
