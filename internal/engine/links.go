package engine

import (
	"os"
	"path/filepath"

	"ralph/internal/plan"
)

// findLinks notes where those of the plan's siblings lead that are symbolic
// links. Git holds a link's text, which must be neither read as a prompt nor
// appended to. They are looked at once, so that no agent can turn them.
func (e *Engine) findLinks() error {
	root, err := filepath.EvalSymlinks(e.Repo.Root)
	if err != nil {
		return err
	}
	e.links = map[string]string{}
	for _, name := range []string{e.plan.Files.Prompt, e.plan.Files.Progress} {
		link := filepath.Join(root, e.InRoot(name))
		if _, notLink := os.Readlink(link); name == "" || notLink != nil {
			continue
		}
		target, err := filepath.EvalSymlinks(link)
		if inRoot, _ := filepath.Rel(root, target); err != nil || !filepath.IsLocal(inRoot) {
			return Usagef("%s is a link to no file inside %s: replace it with the file itself", name, root)
		}
		e.links[name], _ = filepath.Rel(filepath.Join(root, e.Repo.Prefix), target) // both are absolute
	}
	e.plan = e.followLinks(e.plan)
	return nil
}

// followLinks returns p with each linked sibling replaced by its file, and the link protected.
func (e *Engine) followLinks(p *plan.Plan) *plan.Plan {
	followed := *p
	for _, name := range []*string{&followed.Files.Prompt, &followed.Files.Progress} {
		if target, ok := e.links[*name]; ok {
			followed.Protected, *name = append([]string{*name}, followed.Protected...), target
		}
	}
	return &followed
}
