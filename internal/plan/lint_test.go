package plan_test

import (
	"strings"
	"testing"

	"ralph/internal/plan"
)

func TestUnsound(t *testing.T) {
	for want, commands := range map[string][]string{
		"": {
			"go test ./...", "cd web && npm run build && npm test", "npx vite build", "npm run build:dev", "npx jest --watchAll=false",
			"docker compose up -d && pytest", "docker compose up --exit-code-from tests", "tail -n 3 log | grep ok", "make -C dev test",
			`test -z "$(gofmt -l . || true)"`, "rm -rf dist || true; npm run build", "! grep -r TODO src", "echo 'npm run dev || true' | grep dev",
			"grep -q TODO x && exit 1 || true", "npm test || { echo failed; exit 1; }", "set -e; go vet; go test", "bash -ec 'go vet; go test'",
			"set -o pipefail; go test | tee log", "npm start & pid=$!; sleep 1; curl -f localhost; rc=$?; kill $pid; exit $rc",
			"timeout 5 npm start", "go test ./serve", "pytest tests/watch", "cd api; pytest", "ng test --watch false", "uvicorn --version",
			"go vet && go test && echo ALL GATES PASS", "npm test -- dev",
		},
		"never exits": {
			"npm run dev", "vite --host", "next dev", "astro dev", "wrangler dev", "bin/rails server", "python3 -m http.server 8000",
			"docker compose up", "docker compose -f ci.yml up", "tail -f log", "npm run test -- --watch", "cd web && PORT=1 pnpm dev",
			"npx -y vite", "pnpm exec next dev", "yarn test:watch", "npx tsc -w", "uv run python manage.py runserver", `bash -c "npm start"`,
			"npm --prefix web run dev", "pnpm vite", "./node_modules/.bin/vite",
		},
		"masks": {
			"npm test || true", "npm test || :", "npm test||exit 0", "(npm test || echo failed) && npm run lint", "npm test; exit 0",
			"go vet\ngo test", "npm test | tee log", "npm test 2>&1 | tail -5", "npm test &", "sh -c 'make || true'", "ruff check --exit-zero",
			"go test; echo ALL GATES PASS", "npm test || { echo failed; }", "[[ -f x ]] || true",
		},
		"not a valid shell command": {"echo 'open", "npm test &&"},
	} {
		for _, command := range commands {
			if got := plan.Unsound(command); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("Unsound(%q) = %q, want %q", command, got, want)
			}
		}
	}
}

func TestLint(t *testing.T) {
	steps := func(n int) plan.Item { return plan.Item{Criteria: make([]string, n)} }
	for _, tt := range []struct {
		items   []plan.Item
		gate    string
		want    string
		unsound bool
	}{
		{[]plan.Item{steps(7)}, "make", "", false},
		{[]plan.Item{{Verify: "make"}, {State: plan.Done, Verify: "vite"}}, "make", "", false},
		{[]plan.Item{steps(1)}, "make || true", "gate `make || true` masks", true},
		{[]plan.Item{steps(1)}, "echo ok", "cannot fail", false},
		{[]plan.Item{{ID: "a", Verify: "vite"}}, "make", "item a's verify command `vite` starts a server", true},
		{[]plan.Item{steps(8)}, "make", "the whole goal is one item", true},
		{[]plan.Item{steps(8), steps(21)}, "make", "item 2 has 21 criteria", false},
		{make([]plan.Item, 5), "make", "items 1, 2, 3 and 2 more have no criteria", false},
	} {
		p := finished(tt.items...)
		p.Gates = []plan.Gate{{Command: tt.gate}}
		p.Lint()
		if tt.want == "" && len(p.Problems) == 0 {
			continue
		}
		if tt.want == "" || len(p.Problems) != 1 || p.Err() != nil || !strings.Contains(p.Problems[0].Message, tt.want) || p.Problems[0].Unsound != tt.unsound {
			t.Errorf("problems = %+v, want one warning %q with Unsound %v", p.Problems, tt.want, tt.unsound)
		}
	}
}
