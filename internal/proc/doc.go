// Package proc is the only place that starts a process.
package proc
