package plan

import "fmt"

// Claims are what an agent's edit of the plan file says. Items are named by Key.
type Claims struct {
	Done, Blocked, Reopened []string
	Notes                   map[string]string
	// Found is the unfinished work that it added: items, and boxes inside items.
	Found []AddItem
	// Tampered describes the first edit that is no claim at all, or is empty.
	Tampered string
}

// Claims reads edited as an agent's version of p. An item or a box that is new
// and ticked only records what was done, and claims nothing.
func (p *Plan) Claims(edited *Plan) Claims {
	c := Claims{Notes: map[string]string{}}
	tampered := func(format string, args ...any) {
		if c.Tampered == "" {
			c.Tampered = fmt.Sprintf(format, args...)
		}
	}
	if err := edited.Err(); err != nil {
		tampered("it can no longer be read: %v", err)
		return c
	}
	m := match(p, edited)
	c.Found = m.found
	for i, was := range p.Items {
		now := m.items[i]
		if now == nil {
			tampered("item %s was removed, reworded or moved", was.ID)
			continue
		}
		noted := now.Notes != was.Notes
		if noted {
			c.Notes[was.Key] = now.Notes
		}
		switch {
		case now.State == was.State, was.State == Blocked && now.State == Open:
		case now.State == Done:
			c.Done = append(c.Done, was.Key)
		case was.State == Done && noted && now.Notes != "":
			c.Reopened = append(c.Reopened, was.Key)
		case was.State == Done && m.gained[i]: // the new box is open, and not the work that was done
		case was.State == Done:
			tampered("item %s was set back with no note of what regressed", was.ID)
		case was.State == Open && now.State == Blocked:
			c.Blocked = append(c.Blocked, was.Key)
		default:
			tampered("item %s was made %s, which only the owner may do", was.ID, now.State)
		}
	}
	if edited.Frame != p.Frame && (!m.longer || !extends(edited.Frame, p.Frame) || !sameBar(p, edited)) {
		tampered("its contract, or other text outside the items, was changed")
	}
	return c
}
