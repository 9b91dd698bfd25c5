package proc

// EndDaemons does nothing here, where the owners of sockets are not known.
func (*Supervisor) EndDaemons(string, ...string) {}
