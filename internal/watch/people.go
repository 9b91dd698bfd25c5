package watch

import (
	"context"
	"fmt"
	"sync"

	"ralph/internal/tracker"
)

// people tells who has write access. It caches each answer until the next poll.
type people struct {
	access tracker.Access
	self   string
	known  sync.Map // from a user to whether they may write
}

func (p *people) forget() { p.known.Clear() }

// mayWrite reports whether all the users have write access.
func (p *people) mayWrite(ctx context.Context, users ...string) (bool, error) {
	for _, user := range users {
		may, known := p.known.Load(user)
		if !known && user != "" {
			var err error
			if may, err = p.access.MayWrite(ctx, user); err != nil {
				return false, fmt.Errorf("ask whether %s has write access: %w", user, err)
			}
			p.known.Store(user, may)
		}
		if may != true {
			return false, nil
		}
	}
	return true, nil
}

// isSelf reports whether user is our own login. GitHub gives an app's name with or without "[bot]".
func (p *people) isSelf(user string) bool {
	return user != "" && (user == p.self || user == p.self+"[bot]")
}
