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
// RALPH_KEEPER.
//
// Three kinds of process escape: one that has lost all three of those marks, one that is
// left when ralph and the supervisor are killed together, and one that a daemon such as
// Docker or systemd starts on a command's behalf.
//
// # Confinement
//
// A supervisor starts each command under a policy of package sandbox. On Linux a
// confined command cannot gain privileges, so sudo fails, nor read the environment
// of a process outside; from Linux 6.12 it cannot signal one.
package proc
