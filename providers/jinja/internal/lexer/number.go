package lexer

import (
	"math/big"
	"strings"
)

// MaxIntegerBytes is the length of the longest integer that Python will read.
// It also bounds the time that a change of base takes.
const MaxIntegerBytes = 4300

// scanNumber returns the kind and the end of the number that starts at i.
func scanNumber(src string, i int) (Kind, int) {
	whole := skipDigits(src, i+1, 10)
	if at(src, i-1) != '.' { // a.0.1 is two subscripts
		end := whole
		if at(src, end) == '.' && digitValue(at(src, end+1)) < 10 {
			end = skipDigits(src, end+2, 10)
		}
		if at(src, end)|0x20 == 'e' {
			if j := skipMarker(src, end+1); digitValue(at(src, j)) < 10 {
				end = skipDigits(src, j+1, 10)
			}
		}
		if end > whole {
			return Float, end
		}
	}
	if src[i] != '0' {
		return Integer, whole
	}
	if base := baseOf(at(src, i+1)); base != 10 {
		if end := skipDigits(src, i+2, base); end > i+2 {
			return Integer, end
		}
	}
	return Integer, skipDigits(src, i+1, 1) // only zeros may follow a leading zero
}

func baseOf(prefix byte) int {
	switch prefix {
	case 'b', 'B':
		return 2
	case 'o', 'O':
		return 8
	case 'x', 'X':
		return 16
	}
	return 10
}

// skipDigits skips digits, each of which may follow one underscore.
func skipDigits(src string, i, base int) int {
	for {
		j := i
		if at(src, j) == '_' {
			j++
		}
		if digitValue(at(src, j)) >= base {
			return i
		}
		i = j + 1
	}
}

// digitValue returns the value of a hexadecimal digit, or 16.
func digitValue(c byte) int {
	switch {
	case '0' <= c && c <= '9':
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return 16
}

// Decimal spells an Integer or Float token as a JSON number, losing no digit.
func Decimal(token string) string {
	token = strings.ReplaceAll(token, "_", "")
	if base := baseOf(at(token, 1)); base != 10 {
		n, _ := new(big.Int).SetString(token[2:], base)
		return n.String()
	}
	for token[0] == '0' && digitValue(at(token, 1)) < 10 {
		token = token[1:]
	}
	return token
}
