package proc

// EndDaemons does nothing here: nothing is confined, so a daemon can serve any lane.
func (*Supervisor) EndDaemons(string, ...string) {}
