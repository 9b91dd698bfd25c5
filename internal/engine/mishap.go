package engine

import "ralph/internal/worker"

// Mishap describes a turn that did not finish, or returns "".
func Mishap(reply worker.Reply) string { return mishap(reply) }
