package git

// Paths returns the path of each change.
func Paths(changes []Change) []string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	return names
}

// Undo returns the changes that take the given ones back.
func Undo(changes []Change) []Change {
	back := make([]Change, len(changes))
	for i, c := range changes {
		back[i] = Change{Path: c.Path, Old: c.New, New: c.Old}
	}
	return back
}
