// Package textenc turns text files, as editors and shells save them, into
// UTF-8, and back. Line endings are left alone.
package textenc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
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
		text, err = decodeUTF16(data[2:], binary.LittleEndian)
	case has("\xfe\xff"):
		enc = UTF16BE
		text, err = decodeUTF16(data[2:], binary.BigEndian)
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
	case UTF16LE:
		return encodeUTF16(text, binary.LittleEndian)
	case UTF16BE:
		return encodeUTF16(text, binary.BigEndian)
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

func decodeUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			var low rune
			if data = data[2:]; len(data) >= 2 {
				low = rune(order.Uint16(data))
			}
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return nil, errorAfter(text, "unpaired surrogate in UTF-16")
			}
		}
		text = utf8.AppendRune(text, r)
	}
	if len(data) != 0 {
		return nil, errorAfter(text, "UTF-16 ends in the middle of a character")
	}
	return text, nil
}

func encodeUTF16(text []byte, order binary.AppendByteOrder) []byte {
	data := make([]byte, 0, 2*len(text)+2)
	var units [2]uint16
	for _, r := range bom + string(text) {
		for _, unit := range utf16.AppendRune(units[:0], r) {
			data = order.AppendUint16(data, unit)
		}
	}
	return data
}

// errorAfter reports a fault that follows the good text before.
func errorAfter(before []byte, reason string) error {
	count := func(s string) int { return bytes.Count(before, []byte(s)) }
	return &Error{
		Line:   1 + count("\n") + count("\r") - count("\r\n"),
		Reason: reason + "; save the file as UTF-8",
	}
}
