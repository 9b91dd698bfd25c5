package lane

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

// briefingLimit bounds the files taken from one folder.
const briefingLimit = 2000

var (
	// instructionFiles are read by agents in any folder.
	instructionFiles = ecosystem.Names{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}
	// agentSettings are globs of what agents read at the top of a project. Their
	// folders are not taken whole, since those also hold sessions and worktrees.
	agentSettings = strings.Fields(`.mcp.json .cursorrules .cursorignore .geminiignore opencode.json* .github/copilot-instructions.md
		.github/instructions .github/agents .github/skills .github/copilot .github/hooks .agents/skills`)
	agentFolders = strings.Fields(".claude .codex .gemini .cursor .opencode .pi")
	agentEntries = strings.Fields(`settings*.json config.toml mcp.json cli.json hooks.json opencode.json* [A-Z]*.md
		agent agents command commands extensions hooks output-styles plugin plugins policies prompts rules skill skills`)

	documents = ecosystem.Names{"*.md", "*.mdx", "*.markdown", "*.txt", "*.rst", "*.adoc", "*.org", "*.pdf", "*.png", "*.jpg", "*.jpeg", "*.svg"}
	contracts = ecosystem.Names{"*.yaml", "*.yml", "*.json", "*.graphql", "*.proto", "*.feature"}
	pathLike  = text.Pattern(`[\pL\pN_./-]+\.\w+`)
)

// loopState lies beside a bundle, and would tell an agent's stop hook that a loop runs in the lane.
const loopState = "loop.md"

// Briefing lists the uncommitted files of the checkout that an agent would read
// there: its own settings and instructions, and the documents that go with plan,
// a path from the workdir. No gate gets them, since no clone has them.
func (c *Cache) Briefing(ctx context.Context, plan string) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if files, ok := c.briefings[plan]; ok {
		return files, nil
	}
	ignored, err := c.ignoredFiles()
	if err != nil {
		return nil, err
	}
	head, err := c.repo.Resolve(ctx, "HEAD^{tree}")
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Clone(ignored), func(p string) bool { return !instructionFiles.Match(path.Base(p)) })
	files = slices.Concat(files, c.agentFiles("."), c.agentFiles(c.repo.Prefix), c.documents(plan))
	slices.Sort(files)
	files = slices.DeleteFunc(slices.Compact(files), func(p string) bool {
		entry, err := c.repo.Lookup(ctx, head, p)
		return err != nil || !entry.IsZero() || !c.copyable(p)
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c.briefings[plan] = files
	return files, nil
}

func (c *Cache) agentFiles(dir string) (files []string) {
	patterns := slices.Concat(instructionFiles, agentSettings)
	for _, folder := range agentFolders {
		for _, entry := range agentEntries {
			patterns = append(patterns, folder+"/"+entry)
		}
	}
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(filepath.Join(c.repo.Root, dir)), pattern) // the patterns are well formed
		for _, p := range found {
			files = c.appendFiles(files, path.Join(dir, p), 6)
		}
	}
	return files
}

// documents returns those in the plan's folder, and those that the plan or a text beside it names.
func (c *Cache) documents(plan string) (files []string) {
	if plan == "" {
		return nil
	}
	plan = path.Join(c.repo.Prefix, plan)
	dir, workdir := path.Dir(plan), path.Clean(c.repo.Prefix)
	depth, beside := 3, slices.Concat(documents, contracts)
	if dir == workdir { // the plan has no folder of its own
		depth, beside = 1, ecosystem.Names{"*.md"}
	}
	files = slices.DeleteFunc(c.appendFiles(nil, dir, depth), func(p string) bool {
		return p == plan || path.Base(p) == loopState || !beside.Match(strings.ToLower(p)) || sensitiveNames.Match(strings.ToLower(path.Base(p)))
	})
	texts := []string{plan}
	if dir != workdir {
		texts = append(texts, slices.DeleteFunc(slices.Clone(files), func(p string) bool { return path.Dir(p) != dir || path.Ext(p) != ".md" })...)
	}
	for _, file := range texts {
		for _, name := range pathLike().FindAllString(ecosystem.OnDisk(c.repo.Root, ".").Read(file), -1) {
			if documents.Match(strings.ToLower(name)) && path.Base(name) != loopState {
				files = append(files, path.Join(workdir, name), path.Join(dir, name))
			}
		}
	}
	return slices.DeleteFunc(files, func(p string) bool { return !filepath.IsLocal(p) })
}

// appendFiles adds the checkout's file p, or the files up to depth levels below
// it. It follows links, which is how skills are shared.
func (c *Cache) appendFiles(files []string, p string, depth int) []string {
	full := filepath.Join(c.repo.Root, p)
	if info, err := os.Stat(full); err != nil || len(files) >= briefingLimit {
		return files
	} else if !info.IsDir() {
		return append(files, p)
	}
	if depth > 0 && !holdsDependencies(full) {
		entries, _ := os.ReadDir(full) // what cannot be read cannot be copied
		for _, entry := range entries {
			if entry.Name() != ".git" {
				files = c.appendFiles(files, path.Join(p, entry.Name()), depth-1)
			}
		}
	}
	return files
}
