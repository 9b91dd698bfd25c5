package bmad

import (
	"errors"
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// add appends a story to the last epic. A key holds only a few plain words, so
// the item's own go in a comment above it.
func (s sprint) add(item plan.AddItem) ([]byte, error) {
	list := s.Root().Get(listKey)
	below, numbers := "", []string{"1-0"}
	for key := range list.Members() {
		if number, ok := strings.CutPrefix(key, "epic-"); ok && strings.Trim(number, "0123456789") == "" {
			below, numbers = key, append(numbers, number+"-0")
		} else if !epic().MatchString(key) {
			if below = key; storyKey().MatchString(key) {
				numbers = append(numbers, storyKey().FindString(key))
			}
		}
	}
	if below == "" {
		return nil, errors.New("it lists no epic that a story could join: have BMAD plan the sprint, or add `epic-1: backlog` under " + listKey)
	}
	number, _ := plan.NextID(numbers)
	comment := storyHeading(number) + item.Title
	for line := range strings.Lines(item.Body) {
		comment += "\n" + strings.TrimSpace("# "+line)
	}
	slug := plan.SlugID(item.Title, nil)
	if strings.HasSuffix(slug, "retrospective") { // which is no story
		slug += "-story"
	}
	list.AddLines(below, comment+"\n"+number+"-"+slug+": backlog")
	return s.Bytes()
}

func storyHeading(number string) string {
	return "# Story " + strings.Replace(number, "-", ".", 1) + ": "
}

// described returns the title and the body from a "# Story 1.2: …" comment right above the story. lines are the file's.
func (s story) described(lines []string) (title, body string, ok bool) {
	var comment []string
	for n := min(s.status.Line(), len(lines)) - 2; n >= 0 && strings.HasPrefix(strings.TrimSpace(lines[n]), "#"); n-- {
		comment = append(comment, strings.TrimSpace(lines[n]))
	}
	slices.Reverse(comment)
	for _, line := range comment {
		if ok {
			body += strings.TrimPrefix(line[1:], " ") + "\n"
		} else {
			title, ok = strings.CutPrefix(line, storyHeading(storyKey().FindString(s.key)))
		}
	}
	return text.OneLine(title, markdown.MaxTitle), body, ok
}
