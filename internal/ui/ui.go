// Package ui shows a run to people and to scripts. Every view reads the journal
// and decides nothing. The wording lives here, so that the plain lines, the live
// view and the report say the same things.
//
// Whatever this package returns as text has no escape sequences or control
// characters, wherever it came from.
package ui

// Controls are the owner's requests, which a view passes on to the engine. A
// view does not offer one that is nil.
type Controls struct {
	Stop          func(now bool) error
	Pause         func(paused bool) error
	Retry, Accept func(item string) error
	Steer         func(text string) error
}
