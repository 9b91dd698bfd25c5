package source

import (
	"os"
	"path/filepath"

	"ralph/internal/plan"
	"ralph/internal/usage"
)

// findLinks notes where those of the plan's siblings lead that are symbolic
// links. Git holds a link's text, which must be neither read as a prompt nor
// appended to. They are looked at before any turn, so that no agent can turn them.
func (s *Source) findLinks(p *plan.Plan) error {
	c := s.checkout
	root, err := filepath.EvalSymlinks(c.Repo.Root)
	if err != nil {
		return err
	}
	for _, name := range []string{p.Files.Prompt, p.Files.Progress} {
		link := filepath.Join(root, c.InRoot(name))
		if _, notLink := os.Readlink(link); name == "" || notLink != nil {
			continue
		}
		target, err := filepath.EvalSymlinks(link)
		if inRoot, _ := filepath.Rel(root, target); err != nil || !filepath.IsLocal(inRoot) {
			return usage.Errorf("%s is a link to no file inside %s: replace it with the file itself", name, root)
		}
		s.links[name], _ = filepath.Rel(filepath.Join(root, c.Repo.Prefix), target) // both are absolute
	}
	return nil
}

// followLinks returns p with each linked sibling replaced by its file, and the link protected.
func (s *Source) followLinks(p *plan.Plan) *plan.Plan {
	followed := *p
	for _, name := range []*string{&followed.Files.Prompt, &followed.Files.Progress} {
		if target, ok := s.links[*name]; ok {
			followed.Protected, *name = append([]string{*name}, followed.Protected...), target
		}
	}
	return &followed
}
