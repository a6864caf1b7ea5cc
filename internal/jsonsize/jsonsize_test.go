package jsonsize

import (
	"encoding/json"
	"testing"
)

func TestTextAgreesWithEncodingJSON(t *testing.T) {
	for r := range rune(0x2100) {
		s := "a" + string(r) + "😀"
		data, _ := json.Marshal(s)
		if got, want := Text(s), len(data)-len(`""`); got != want || Text([]byte(s)) != want {
			t.Errorf("Text(%q) = %d, want %d", s, got, want)
		}
	}
}

func TestPrefix(t *testing.T) {
	for room, want := range []int{0, 1, 1, 2, 2, 4, 4, 4, 4, 4, 4, 5, 5} {
		if got := Prefix("a\né<", room); got != want {
			t.Errorf("with room %d, Prefix = %d, want %d", room, got, want)
		}
	}
}
