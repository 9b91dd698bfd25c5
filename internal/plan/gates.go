package plan

import "slices"

// Commands returns the command of each gate.
func Commands(gates []Gate) []string {
	list := make([]string, len(gates))
	for i, g := range gates {
		list[i] = g.Command
	}
	return list
}

// Besides returns those of gates whose command none of known has.
func Besides(gates, known []Gate) []Gate {
	commands := Commands(known)
	return slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return slices.Contains(commands, g.Command) })
}

// VerifyGate returns the item's verify command as a gate, if it has one.
func (it Item) VerifyGate() []Gate {
	if it.Verify == "" {
		return nil
	}
	return []Gate{{Name: "verify " + it.ID, Command: it.Verify}}
}

// Slow returns the gates that may run tests: those that are not fast, or else all.
func Slow(gates []Gate) []Gate {
	if slow := slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return g.Fast }); len(slow) > 0 {
		return slow
	}
	return gates
}
