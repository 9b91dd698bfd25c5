package plan

import (
	"io/fs"
	"path"
	"slices"
)

// Prompts are what shell loops call the prompt beside a plan. The first that is there counts.
var Prompts = []string{"PROMPT.md", "prompt.md", "PROMPT_build.md"}

// FindPrompt gives a plan that has no prompt the one beside it, and reserves the
// names that would win over that one. A plan outside the repository takes none, as
// its folder holds those of other projects too.
func (p *Plan) FindPrompt(workdir fs.FS) {
	if workdir == nil || p.Files.Prompt != "" || path.IsAbs(p.Path) {
		return
	}
	// Git tells PROMPT.md from prompt.md, also where the disk does not.
	entries, _ := fs.ReadDir(workdir, path.Dir(p.Path)) // a folder that cannot be read has no prompt
	for _, base := range Prompts {
		switch name := path.Join(path.Dir(p.Path), base); {
		case name == p.Path:
		case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == base && !e.IsDir() }):
			p.Files.Prompt = name
			return
		default:
			p.Files.Reserved = append(p.Files.Reserved, name)
		}
	}
}
