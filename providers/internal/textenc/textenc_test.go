package textenc

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

var good = []struct {
	data, text string
	enc        Encoding
}{
	{"", "", UTF8},
	{"é\r\n\uFFFD", "é\r\n\uFFFD", UTF8},
	{"\xef\xbb\xbf", "", UTF8BOM},
	{"\xef\xbb\xbfé", "é", UTF8BOM},
	{"\xff\xfe", "", UTF16LE},
	{"\xff\xfe\xe9\x00\n\x00\x3d\xd8\x00\xde\xfd\xff", "é\n😀\uFFFD", UTF16LE},
	{"\xfe\xff\x00\xe9\x00\n\xd8\x3d\xde\x00", "é\n😀", UTF16BE},
}

func TestDecode(t *testing.T) {
	for _, tt := range good {
		text, enc, err := Decode([]byte(tt.data))
		if string(text) != tt.text || enc != tt.enc || err != nil {
			t.Errorf("Decode(%q) = %q, %v, %v; want %q, %v", tt.data, text, enc, err, tt.text, tt.enc)
		}
	}
}

func TestDecodeErrors(t *testing.T) {
	for data, want := range map[string]string{
		"a\nb\ncaf\xe9":                 "line 3: byte 0xE9 is not valid UTF-8",
		"a\r\nb\r\xc3":                  "line 3: byte 0xC3",
		"\xef\xbb\xbf\xff":              "line 1: byte 0xFF",
		"a\x00:\x00":                    "line 1: NUL byte",
		"a\nb\x00":                      "line 2: NUL byte",
		"\xff\xfe\x00\x00a\x00\x00\x00": "line 1: UTF-32",
		"\x00\x00\xfe\xff":              "line 1: UTF-32",
		"\xff\xfe\n\x00a":               "line 2: UTF-16 ends in the middle",
		"\xff\xfe\n\x00\x3d\xd8":        "line 2: unpaired surrogate",
		"\xfe\xff\xde\x00\x00a":         "line 1: unpaired surrogate",
	} {
		_, _, err := Decode([]byte(data))
		var e *Error
		if !errors.As(err, &e) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("Decode(%q): %v; want %s", data, err, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, tt := range good {
		f.Add([]byte(tt.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, enc, err := Decode(data)
		if err != nil {
			return
		}
		if !utf8.Valid(text) {
			t.Errorf("text %q is not UTF-8", text)
		}
		if back := enc.Encode(text); !bytes.Equal(back, data) {
			t.Errorf("%q came back as %q", data, back)
		}
	})
}
