package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"syscall"

	"ralph/internal/text"
)

// secretKey matches the end of the name of a setting that holds a secret.
const secretKey = `(?:_auth|authident|token|pass(?:word|wd|phrase)|secret|(?:api|secret|access|private|\.)_?key|extraheader)`

// Where the settings of package managers, git and Docker hold secrets.
var (
	secretLine   = text.Pattern(`(?i)^\s*(?:"?[^\s=#;{<"]*` + secretKey + `(?:"?\s*=|: +\S|"? +")|BUNDLE_\w+__(?:COM|ORG|NET|IO|DEV)\w*:)`)
	secretMember = text.Pattern(`(?i)((?:"auth"|` + secretKey + `"?)\s*[:=]\s*")[^"]+`)
	secretXML    = text.Pattern(`(?s)<servers>.*?</servers>|<packageSourceCredentials>.*?</packageSourceCredentials>|<apikeys>.*?</apikeys>`)
	urlLogin     = text.Pattern(`(https?://)[^\s/"'<]+@`)
	proxyLine    = text.Pattern(`(?i)^\s*"?[\w.-]*proxy`)
)

// redact returns a file of settings without its secrets. A proxy keeps its
// password, as no command reaches the network without it.
func redact(data []byte) (clean []byte) {
	data = secretXML().ReplaceAll(data, nil)
	for line := range bytes.Lines(data) {
		switch {
		case proxyLine().Match(line):
			clean = append(clean, line...)
		case !secretLine().Match(line):
			clean = append(clean, WithoutLogin(secretMember().ReplaceAllString(string(line), "$1"))...)
		}
	}
	return clean
}

// WithoutLogin takes the user and password out of the web addresses in s.
func WithoutLogin(s string) string { return urlLogin().ReplaceAllString(s, "$1") }

// HoldsLogin reports whether Redact would take anything out of the file.
func HoldsLogin(path string) bool {
	data, _ := readSmall(path)
	return !bytes.Equal(data, redact(data))
}

// copyLimit bounds a file that is copied.
const copyLimit = 256 << 20

func readSmall(path string) ([]byte, error) {
	return readRegular(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))
}

// readRegular reads and closes a file, unless it is a pipe, a device or huge.
func readRegular(f *os.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > copyLimit {
		return nil, fmt.Errorf("%s is not a plain file of settings", f.Name())
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}
