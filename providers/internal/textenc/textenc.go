// Package textenc turns text files, as editors and shells save them, into
// UTF-8, and back. Line endings are left alone.
package textenc

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// An Encoding is the form in which a file was saved.
type Encoding uint8

// The encodings. All but UTF8 start with a byte order mark.
const (
	UTF8 Encoding = iota
	UTF8BOM
	UTF16LE
	UTF16BE
)

const bom = "\uFEFF"

var utf16 = map[Encoding]encoding.Encoding{
	UTF16LE: unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	UTF16BE: unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// An Error says why data is not text. It does not quote the data, and leaves
// naming the file to the caller.
type Error struct {
	Line   int // from 1
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Decode returns data as UTF-8 without a byte order mark, and the encoding
// that it had. The text may share memory with data. Decode never guesses: a
// legacy code page, UTF-16 without a mark or a NUL gives an [*Error].
func Decode(data []byte) (text []byte, enc Encoding, err error) {
	has := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case has("\xff\xfe\x00\x00"), has("\x00\x00\xfe\xff"):
		err = errorAfter(nil, "UTF-32 is not supported")
	case has("\xff\xfe"):
		enc = UTF16LE
		text, err = decodeUTF16(data, enc)
	case has("\xfe\xff"):
		enc = UTF16BE
		text, err = decodeUTF16(data, enc)
	case has(bom):
		enc, text = UTF8BOM, data[len(bom):]
	default:
		text = data
	}
	if err == nil {
		err = check(text)
	}
	if err != nil {
		return nil, UTF8, err
	}
	return text, enc, nil
}

// Encode is the inverse of [Decode]. The result may share memory with text.
func (e Encoding) Encode(text []byte) []byte {
	switch e {
	case UTF8BOM:
		return append([]byte(bom), text...)
	case UTF16LE, UTF16BE:
		data, _ := utf16[e].NewEncoder().Bytes(text) // UTF-16 can hold any text
		return data
	}
	return text
}

func check(text []byte) error {
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return errorAfter(text[:i], "NUL byte, as in binary data or UTF-16 without a byte order mark")
	}
	if utf8.Valid(text) {
		return nil
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return errorAfter(text[:i], fmt.Sprintf("byte 0x%02X is not valid UTF-8", text[i]))
		}
		i += size
	}
}

// decodeUTF16 refuses data that would not be written back as it was, since the
// decoder replaces what it cannot read.
func decodeUTF16(data []byte, enc Encoding) ([]byte, error) {
	text, err := utf16[enc].NewDecoder().Bytes(data)
	if err != nil {
		return nil, errorAfter(text, "not valid UTF-16")
	}
	if !bytes.ContainsRune(text, utf8.RuneError) {
		return text, nil
	}
	back := enc.Encode(text)
	if bytes.Equal(back, data) {
		return text, nil
	}
	good := 0
	for good+2 <= len(data) && bytes.Equal(data[good:good+2], back[good:good+2]) {
		good += 2
	}
	before, _ := utf16[enc].NewDecoder().Bytes(data[:good])
	if good+2 > len(data) {
		return nil, errorAfter(before, "UTF-16 ends in the middle of a character")
	}
	return nil, errorAfter(before, "unpaired surrogate in UTF-16")
}

// errorAfter reports a fault that follows the good text before.
func errorAfter(before []byte, reason string) error {
	count := func(s string) int { return bytes.Count(before, []byte(s)) }
	return &Error{
		Line:   1 + count("\n") + count("\r") - count("\r\n"),
		Reason: reason + "; save the file as UTF-8",
	}
}
