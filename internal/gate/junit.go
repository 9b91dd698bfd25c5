package gate

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/charmap"

	"ralph/internal/ecosystem"
)

const reportLimit = 32 << 20 // the decoder holds a whole text node in memory

// usualReports matches where runners write their reports, from a project's folder.
var usualReports = "{junit.xml,test-results.xml,test-results/**/*.xml,test-reports/**/*.xml," +
	strings.Join(ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.Reports }), ",") + "}"

type reports map[string]fs.FileInfo

// findReports lists the JUnit files below dir that match glob, or with none,
// those in the usual places.
func findReports(dir, glob string) reports {
	found := reports{}
	if glob != "" {
		found.add(dir, glob)
		return found
	}
	// With the folders in the same glob, each would be listed once for every usual name.
	found.add(dir, usualReports)
	for _, group := range []string{"", "packages", "apps"} {
		entries, _ := os.ReadDir(filepath.Join(dir, group)) // a project need have no such folder
		for _, entry := range entries {
			if entry.IsDir() {
				found.add(filepath.Join(dir, group, entry.Name()), usualReports)
			}
		}
	}
	return found
}

// add adds the files below dir that match glob.
func (found reports) add(dir, glob string) {
	base, pattern := doublestar.SplitPattern(filepath.Clean(glob))
	if !filepath.IsAbs(base) {
		base = filepath.Join(dir, base)
	}
	names, _ := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithNoFollow()) // a bad pattern matches nothing
	for _, name := range names {
		name = filepath.Join(base, name)
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() <= reportLimit {
			found[name] = info
		}
	}
}

// withReports returns the results in the JUnit reports written since stale was listed, or direct if there are none.
// With no glob it prefers direct if a runner reported there, as the reports would only repeat that.
func withReports(direct *tally, dir, glob string, stale reports) *tally {
	if glob == "" && direct.readable {
		return direct
	}
	reported := newTally(dir)
	found := findReports(dir, glob)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		old, now := stale[name], found[name]
		if old != nil && os.SameFile(old, now) && old.ModTime().Equal(now.ModTime()) && old.Size() == now.Size() {
			continue
		}
		if reported.readReport(name) != nil {
			return direct
		}
	}
	if !reported.readable {
		return direct
	}
	return reported
}

type junitCase struct {
	Class    string         `xml:"classname,attr"`
	Name     string         `xml:"name,attr"`
	Status   string         `xml:"status,attr"`
	Skipped  *struct{}      `xml:"skipped"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

func (t *tally) readReport(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return t.readJUnit(io.LimitReader(f, reportLimit))
}

// trxResult is one test in TRX, which .NET writes in place of JUnit.
type trxResult struct {
	Name    string `xml:"testName,attr"`
	Outcome string `xml:"outcome,attr"`
	Message string `xml:"Output>ErrorInfo>Message"`
}

func (t *tally) readJUnit(r io.Reader) error {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) {
		return charmap.Windows1252.NewDecoder().Reader(r), nil
	}
	suite, open := "", []string(nil) // open has the names of the suites around a case
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if end, ok := token.(xml.EndElement); ok && (end.Name.Local == "testsuites" || end.Name.Local == "testsuite") {
			open = open[:len(open)-1]
		}
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "testsuites", "testsuite":
			t.readable = true
			if i := slices.IndexFunc(start.Attr, func(a xml.Attr) bool { return a.Name.Local == "name" }); i >= 0 {
				suite = start.Attr[i].Value
			}
			open = append(open, suite)
		case "testcase":
			var c junitCase
			if err := decoder.DecodeElement(&c, &start); err != nil {
				return err
			}
			if len(open) > 1 && open[0] == "bun test" {
				c = c.ofBun(open[1], open[2:])
			}
			c.record(t, suite)
		case "UnitTestResult":
			var r trxResult
			if err := decoder.DecodeElement(&r, &start); err != nil {
				return err
			}
			t.Record("dotnet", r.Name, cmp.Or(map[string]outcome{"Passed": passed, "NotExecuted": skipped}[r.Outcome], failed), r.Message)
		}
	}
}

// ofBun names a case after its file and groups, which bun gives as suites. A file that
// does not load, or whose hook fails, has a case with no name of its own.
func (c junitCase) ofBun(file string, groups []string) junitCase {
	if len(c.Failures) > 0 && (c.Name == "(unhandled error)" || c.Name == "(unnamed)") {
		return junitCase{Name: file, Errors: []junitProblem{{unloadable, c.Failures[0].Detail}}}
	}
	c.Class, c.Name = file, strings.Join(append(slices.Clip(groups), c.Name), "/")
	return c
}

const unloadable = "collection failure"

func (c junitCase) record(t *tally, suite string) {
	o, message := passed, ""
	if problems := append(c.Failures, c.Errors...); len(problems) > 0 {
		o, message = failed, problems[0].Detail
		if !strings.Contains(message, problems[0].Message) {
			message = problems[0].Message + "\n" + message
		}
		// This is how pytest and Vitest report a file that they could not load.
		if problems[0].Message == unloadable || c.Name == c.Class && c.Name == suite {
			t.Record(c.Name, "", failed, message)
			return
		}
	} else if c.Skipped != nil || slices.Contains([]string{"notrun", "disabled", "skipped"}, c.Status) {
		o = skipped
	}
	t.Record(cmp.Or(c.Class, suite), cmp.Or(c.Name, wholeFile), o, message)
}
