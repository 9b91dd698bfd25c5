// Package proc is the only place that starts a process.
//
// Trusted tools are started directly, by [Run], [Output] and [Open]. Agents, gates
// and setup commands run under a [Supervisor], with the environment that [Scrub] leaves
// and their output in a [Log].
//
// # Supervisors
//
// A supervisor is this binary started again, in a session of its own and with none of
// our environment. It forks each command, and kills every descendant when it is
// asked to or when its socket closes, as it does when we die. On Linux it is a
// subreaper, so no descendant can leave it. On macOS, and after a supervisor has itself
// been killed, descendants are known by parent, session and the variable
// RALPH_KEEPER: one that sheds all three is missed. So is what a command leaves
// behind when we and its supervisor are killed together, and whatever it has a daemon
// such as Docker or systemd start for it.
//
// # Confinement
//
// On Linux each confined command gets a mount namespace in which the denied paths
// are read-only and the folders above them cannot be renamed. All else is as it
// was, so new things can be made beside a denied path. For an ordinary user that
// takes a user namespace, in which other users' files show as nobody's. An allowed
// folder inside a denied one is a mount of its own: a rename or hard link across
// its edge fails as it does between disks. A denied file that does not exist yet
// can be made, and is renamed at the next sweep: see [SetAside]. One that is
// replaced from outside while a command runs is not protected from that command.
//
// Where namespaces are forbidden, as in Docker and on Ubuntu 24.04, Landlock takes
// over. It can only allow, so it is given everything beside each denied path, and
// nothing new can be made directly in a folder that holds one. To make up for that,
// commands get a private TMPDIR if need be, and the usual folders of installed
// tools are made in the home folder beforehand. Landlock does not stop a change of
// mode, owner or times.
//
// Either way a command cannot gain privileges, so sudo fails, nor read the
// environment of a process outside; from Linux 6.12 it cannot signal one.
//
// Confinement guards against accidents and short cuts. It does not stop reading,
// the network, writes elsewhere (a folder on PATH, a cache that gates use, a hard
// link or second mount of a denied file that was there before), asking a daemon to
// do the writing, or root going to the disk's device. macOS has none.
package proc
