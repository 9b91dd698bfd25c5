package worker

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"ralph/internal/gate"
	"ralph/internal/proc"
)

// The time between two looks at the ports is pollFactor times what the last took, within bounds.
const (
	pollFactor = 30
	minPoll    = 20 * time.Millisecond
	maxPoll    = 200 * time.Millisecond
)

// databasePorts are those of SQL Server, Oracle, MySQL, PostgreSQL, RabbitMQ, CouchDB, Redis, Neo4j, ClickHouse,
// Cassandra, Kafka, Elasticsearch, Memcached, CockroachDB, MongoDB and Supabase.
var databasePorts = []int{1433, 1521, 3306, 3307, 5432, 5433, 5672, 5984, 6379, 6380, 7687, 8123, 9042, 9092, 9200, 11211, 26257, 27017, 54322}

// portOwners finds the slot whose processes hold each listening socket. The zero value is ready.
type portOwners struct {
	mu      sync.Mutex
	slots   map[*proc.Supervisor]*slot
	sockets map[proc.Listener]portOwner
}

type portOwner struct {
	slot     *slot // nil for a program that no lane started
	searches int
}

func (o *portOwners) register(s *slot) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.slots == nil {
		o.slots = map[*proc.Supervisor]*slot{}
	}
	o.slots[s.supervisor] = s
}

// list returns the sockets that listen now. It searches the processes only for
// one that is new, and once more in case its owner was just then forking.
func (o *portOwners) list() (map[proc.Listener]portOwner, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	listeners, err := proc.Listeners()
	if err != nil {
		return nil, err
	}
	search := sync.OnceValue(func() map[uint32]*proc.Supervisor { return proc.SocketOwners(slices.Collect(maps.Keys(o.slots))) })
	sockets := map[proc.Listener]portOwner{}
	for _, listener := range listeners {
		owner := o.sockets[listener]
		if owner.slot == nil && owner.searches < 2 {
			owner = portOwner{o.slots[search()[listener.Inode]], owner.searches + 1}
		}
		sockets[listener] = owner
	}
	o.sockets = sockets
	return sockets, nil
}

// A portWatch collects the ports on which the lanes listen while one gate runs.
type portWatch struct {
	owners    *portOwners
	self      *slot
	seen      map[gate.Port]bool
	earlier   map[proc.Connection]bool // those that were there before the gate
	contacted map[int]bool
	database  int
	failed    bool
}

// watchPorts starts a portWatch for a gate of s. The function that it returns
// ends it, and fills in the result.
func (l *Local) watchPorts(s *slot) (stop func(*gate.Result)) {
	w := &portWatch{owners: &l.ports, self: s, seen: map[gate.Port]bool{}, contacted: map[int]bool{}, earlier: map[proc.Connection]bool{}}
	w.look(func(c proc.Connection) { w.earlier[c] = true })
	done := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() {
		for pause, last := minPoll, false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(pause):
			}
			began := time.Now()
			if w.look(w.noteContact); !last && w.database == 0 {
				w.noteDatabase()
			}
			pause = min(max(pollFactor*time.Since(began), minPoll), maxPoll)
		}
	})
	return func(r *gate.Result) {
		close(done)
		polling.Wait()
		r.Ports, r.PortsUnknown, r.Database = w.ports(), w.failed, w.database
	}
}

// look notes who listens now. Listing the connections costs more, so it calls
// each only once a neighbour has had a port that is not ephemeral.
func (w *portWatch) look(each func(proc.Connection)) {
	sockets, err := w.owners.list()
	for listener, owner := range sockets {
		if owner.slot == nil {
			continue
		}
		port := gate.Port{Number: listener.Port, Holder: w.holder(owner.slot), Ephemeral: proc.Ephemeral(listener.Port)}
		w.seen[port] = true
		if port.Holder != gate.Self && !port.Ephemeral && !w.contacted[port.Number] {
			w.contacted[port.Number] = false
		}
	}
	if err == nil && len(w.contacted) > 0 {
		var connections []proc.Connection
		connections, err = proc.Connections()
		for _, c := range connections {
			each(c)
		}
	}
	w.failed = w.failed || err != nil
}

func (w *portWatch) noteContact(c proc.Connection) {
	for _, port := range []int{c.Port, c.PeerPort} {
		// Of a closed connection only one end stays listed, and that may be either.
		if _, watched := w.contacted[port]; watched && !w.earlier[c] {
			w.contacted[port] = true
		}
	}
}

func (w *portWatch) noteDatabase() {
	for _, port := range proc.Peers(w.self.supervisor) {
		if slices.Contains(databasePorts, port) {
			w.database = port
		}
	}
}

func (w *portWatch) holder(s *slot) gate.Holder {
	switch {
	case s == w.self:
		return gate.Self
	case s.kind == gateLane || s.kind == gateInPlace:
		return gate.OtherGate
	}
	return gate.Agent
}

func (w *portWatch) ports() []gate.Port {
	var ports []gate.Port
	for port := range w.seen {
		port.Contacted = port.Holder != gate.Self && w.contacted[port.Number]
		ports = append(ports, port)
	}
	slices.SortFunc(ports, func(a, b gate.Port) int { return cmp.Or(a.Number-b.Number, cmp.Compare(a.Holder, b.Holder)) })
	return ports
}
