// Package usage marks the errors that the user has to mend: a bad command line,
// setting or plan. Such an error comes before any agent starts or anything changes.
package usage

import "fmt"

// An Error is bad usage.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an Error.
func Errorf(format string, args ...any) error { return Wrap(fmt.Errorf(format, args...)) }

// Wrap returns err as an Error, and nil for nil.
func Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{err}
}
