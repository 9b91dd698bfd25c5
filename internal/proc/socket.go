package proc

// A Listener is a TCP socket that accepts connections.
type Listener struct {
	Inode uint32 // tells it from an earlier one on the same port
	Port  int
}

// A Connection is one end of a TCP connection within this machine, open or lately closed.
type Connection struct{ Port, PeerPort int }
