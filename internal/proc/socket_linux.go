package proc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Listeners returns every listening TCP socket of this machine.
func Listeners() (found []Listener, err error) {
	err = tcpSockets(1<<unix.BPF_TCP_LISTEN, func(s diagReply) {
		found = append(found, Listener{s.Inode, portOf(s.ID.Port)})
	})
	return found, err
}

// Connections returns the connections from this machine to itself. One that was
// closed in the ordinary way stays listed for a minute.
func Connections() (found []Connection, err error) {
	err = tcpSockets(^uint32(1<<unix.BPF_TCP_LISTEN), func(s diagReply) {
		if s.ID.Address == s.ID.PeerAddress {
			found = append(found, Connection{portOf(s.ID.Port), portOf(s.ID.PeerPort)})
		}
	})
	return found, err
}

// SocketOwners returns, by inode, the sockets that descendants of the supervisors hold.
func SocketOwners(supervisors []*Supervisor) map[uint32]*Supervisor {
	table, _ := processTable() // without it, no socket has an owner
	children := map[int][]int{}
	for _, p := range table {
		children[p.parent] = append(children[p.parent], p.pid)
	}
	owners := map[uint32]*Supervisor{}
	for _, s := range supervisors {
		c := s.current()
		if c == nil || c.dead() {
			continue
		}
		for queue := children[c.process.Pid]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
			for _, inode := range socketsOf(queue[0]) {
				owners[inode] = s
			}
		}
	}
	return owners
}

// Peers returns the ports, on any machine, to which descendants of a supervisor have a connection open.
func Peers(s *Supervisor) (ports []int) {
	if own := SocketOwners([]*Supervisor{s}); len(own) > 0 {
		_ = tcpSockets(1<<unix.BPF_TCP_ESTABLISHED, func(r diagReply) { // Listeners reports the same fault
			if own[r.Inode] != nil {
				ports = append(ports, portOf(r.ID.PeerPort))
			}
		})
	}
	return ports
}

// socketsOf returns the inodes of the sockets that a process holds, or none if it has exited.
func socketsOf(pid int) (inodes []uint32) {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		var inode uint32
		target, _ := os.Readlink(dir + file.Name())
		if _, err := fmt.Sscanf(target, "socket:[%d]", &inode); err == nil {
			inodes = append(inodes, inode)
		}
	}
	return inodes
}

// Ephemeral reports whether port is in the range from which the OS picks at random.
func Ephemeral(port int) bool {
	low, high := ephemeralRange()
	return low <= port && port <= high
}

var ephemeralRange = sync.OnceValues(func() (low, high int) {
	low, high = 32768, 60999 // the kernel's default
	data, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	_, _ = fmt.Sscan(string(data), &low, &high)
	return low, high
})

// The structures of sock_diag(7). It is used because reading /proc/net/tcp walks all connections, even to find only the
// listeners.
type (
	diagID struct {
		Port, PeerPort       [2]byte
		Address, PeerAddress [16]byte
		_                    [3]uint32
	}
	diagRequest struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [2]uint8
		States           uint32
		_                diagID
	}
	diagReply struct {
		_     [4]uint8
		ID    diagID
		_     [4]uint32
		Inode uint32
	}
)

func portOf(field [2]byte) int { return int(binary.BigEndian.Uint16(field[:])) }

// tcpSockets calls each for the IPv4 and IPv6 sockets whose state is in the bit set.
func tcpSockets(states uint32, each func(diagReply)) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return fmt.Errorf("list sockets: %w", err)
	}
	defer func() { _ = unix.Close(fd) }()
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		request := diagRequest{Family: family, Protocol: unix.IPPROTO_TCP, States: states}
		request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
		message, _ := binary.Append(nil, binary.NativeEndian, request) // its size is fixed
		if _, err = unix.Write(fd, message); err == nil {
			err = readDump(fd, each)
		}
		if err != nil {
			return fmt.Errorf("list sockets: %w", err)
		}
	}
	return nil
}

func readDump(fd int, each func(diagReply)) error {
	buf := make([]byte, 8<<10) // the most that the kernel sends to a reader of this size
	for {
		n, err := unix.Read(fd, buf)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buf[:n])
		if err != nil {
			return err
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE || m.Header.Type == unix.NLMSG_ERROR {
				if code := int32(binary.NativeEndian.Uint32(m.Data)); code < 0 {
					return unix.Errno(-code)
				}
				return nil
			}
			var reply diagReply
			if _, err := binary.Decode(m.Data, binary.NativeEndian, &reply); err != nil {
				return err
			}
			each(reply)
		}
	}
}
