// Package ui shows a run to people and to scripts. Every view reads the journal
// and decides nothing. The wording lives here, so that the plain lines, the live
// view and the report say the same things.
//
// Whatever this package returns as text has no escape sequences or control
// characters, wherever it came from.
package ui

import "ralph/internal/control"

// Ask carries out one of the owner's requests, whether or not the run is live. It may take as long as the gates do. It
// returns a message on what happened and what to do next.
type Ask func(control.Request) (said string, err error)
