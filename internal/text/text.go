// Package text decodes and encodes users' files, strips control sequences from untrusted text, and formats counts,
// lists and excerpts.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// A File is a text file's content as UTF-8 without a byte order mark. Line ends
// are left as they were.
type File struct {
	Text     []byte
	encoding encoding.Encoding
}

var marked = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// An EncodingError reports bytes that are neither UTF-8 nor marked as anything else.
type EncodingError struct {
	Line int
	Byte byte
}

func (e *EncodingError) Error() string {
	return fmt.Sprintf("byte 0x%02X is not UTF-8 text: save the file as UTF-8", e.Byte)
}

// Decode reads UTF-8, or whatever a byte order mark announces.
func Decode(data []byte) (File, error) {
	for mark, enc := range marked {
		if bytes.HasPrefix(data, []byte(mark)) {
			decoded, err := enc.NewDecoder().Bytes(data)
			if enc == unicode.UTF8BOM {
				err = validate(data) // the decoder would replace bad bytes silently
			}
			return File{decoded, enc}, err
		}
	}
	return File{data, encoding.Nop}, validate(data)
}

// ReadFile reads and decodes a file. A bad byte is reported with its file and line.
func ReadFile(name string) (File, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return File{}, err
	}
	file, err := Decode(data)
	if bad, ok := errors.AsType[*EncodingError](err); ok {
		return File{}, fmt.Errorf("%s:%d: %w", name, bad.Line, err)
	}
	return file, err
}

func validate(data []byte) error {
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(data[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return &EncodingError{Line: Line(data, at), Byte: data[at]}
		}
		at += size
	}
}

// Encode returns text in the encoding that f came in.
func (f File) Encode(text []byte) ([]byte, error) { return f.encoding.NewEncoder().Bytes(text) }

// Newline returns the line end that f uses.
func (f File) Newline() string {
	if line, _, found := bytes.Cut(f.Text, []byte("\n")); found && bytes.HasSuffix(line, []byte("\r")) {
		return "\r\n"
	}
	return "\n"
}

// Line returns the 1-based line of a byte offset.
func Line(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// Lossy decodes and trims text, and replaces invalid bytes instead of failing.
func Lossy(data []byte) string {
	file, _ := Decode(data)
	return strings.TrimSpace(strings.ToValidUTF8(string(file.Text), "\uFFFD"))
}
