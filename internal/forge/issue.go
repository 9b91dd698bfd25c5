package forge

import (
	"context"
	"fmt"
	"strings"

	"ralph/internal/text"
)

// issueRef matches 12, #12, owner/repo#12 and an issue's address. It captures
// the repository of the short form, the host of the long one, and the number.
// In a longer path than owner/repo, a tool may take the first part for a host.
var issueRef = text.Pattern(`^(?:(\w[\w-]*/[\w.-]+)#|#|https?://([\w.-]+)(?::\d+)?/[\w./-]+/issues/)?(\d+)/?$`)

// issue returns the arguments that name an issue. A plan cannot send the tool,
// and its login, to a host of its own choice.
func (s *service) issue(ref, remoteHost string) ([]string, error) {
	switch m := issueRef().FindStringSubmatch(ref); {
	case m == nil:
		return nil, fmt.Errorf("%q is no issue that %s knows: write it as #12, owner/repo#12 or its address", ref, s.program)
	case m[1] != "":
		return []string{m[3], "--repo", m[1]}, nil
	case m[2] == "":
		return []string{m[3]}, nil
	case !strings.EqualFold(m[2], s.host) && !strings.EqualFold(m[2], remoteHost):
		return nil, fmt.Errorf("%s is not on the remote's host: give [tracker] a command to reach it", ref)
	}
	return []string{ref}, nil
}

func (s *service) comment(ctx context.Context, dir, remoteHost, ref, comment string) error {
	issue, err := s.issue(ref, remoteHost)
	if err == nil {
		_, err = s.call(ctx, dir, s.note, append(issue, s.noteFlag, comment)...)
	}
	return err
}
