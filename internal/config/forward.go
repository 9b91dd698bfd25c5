package config

// Args returns the flags with these keys as they were given, to pass on to another ralph command.
func (f *Flags) Args(keys ...string) (args []string) {
	for _, key := range keys {
		if !f.has(key) {
			continue
		}
		flag := f.set.Lookup(flagName(key))
		if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
			for _, value := range list.GetSlice() {
				args = append(args, "--"+flag.Name, value)
			}
		} else if flag.NoOptDefVal == "" {
			args = append(args, "--"+flag.Name, flag.Value.String())
		} else if value := flag.Value.String(); value == flag.NoOptDefVal {
			args = append(args, "--"+flag.Name)
		} else {
			args = append(args, "--"+flag.Name+"="+value)
		}
	}
	return args
}

// GetSlice returns the commands, as pflag's own lists do.
func (g *Gates) GetSlice() (commands []string) {
	for _, gate := range *g {
		commands = append(commands, gate.Command)
	}
	return commands
}
