package yamljson

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// The forms of plain scalars in YAML 1.1 (yaml.org/type), as far as PyYAML
// takes them: y and n are strings, and so are 1e3 and -.5.
var (
	intForm   = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	floatForm = regexp.MustCompile(`^(([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	dateForm  = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?)?$`)
)

const badTag = "unknown or misplaced tag; quote a value that starts with !"

var tagKinds = map[string]Kind{
	"!!null": Null, "!!bool": Bool, "!!int": Int, "!!float": Float, "!!timestamp": Date, "!!binary": Binary, "!!str": String,
}

func scalar(n *yaml.Node) (*Value, error) {
	v := &Value{Kind: String, Line: int32(n.Line)}
	switch {
	case n.Style&yaml.TaggedStyle != 0:
		var ok bool
		if v.Kind, ok = tagKinds[n.Tag]; !ok {
			return nil, fault(n, badTag)
		}
	case n.Style != 0: // quoted, or a block
	case n.Value == "=" || n.Value == "<<":
		return nil, fault(n, "a bare "+n.Value+" cannot be a value; quote it")
	default:
		v.Kind = plainKind(n.Value)
	}
	var err error
	if v.Text, err = canonical(v.Kind, n.Value); err != nil {
		return nil, fault(n, err.Error()+"; quote it if it is text")
	}
	return v, nil
}

func plainKind(s string) Kind {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON",
		"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return Bool
	}
	switch {
	case strings.IndexByte("+-.0123456789", s[0]) < 0, strings.Count(s, ".") > 1:
		return String
	case intForm.MatchString(s):
		return Int
	case floatForm.MatchString(s):
		return Float
	case len(s) >= len(time.DateOnly) && dateForm.MatchString(s):
		return Date
	}
	return String
}

func canonical(kind Kind, s string) (string, error) {
	switch kind {
	case Null:
		return "null", nil
	case Bool:
		switch strings.ToLower(s) {
		case "true", "yes", "on":
			return "true", nil
		case "false", "no", "off":
			return "false", nil
		}
		return "", errors.New("not a valid boolean")
	case Int:
		return canonicalInt(s)
	case Float:
		return canonicalFloat(s)
	case Date:
		return canonicalDate(s)
	case Binary:
		s = strings.Join(strings.Fields(s), "")
		if _, err := base64.StdEncoding.DecodeString(s); err != nil {
			return "", errors.New("not valid base64")
		}
	}
	return s, nil
}

// cutSign drops underscores and splits off the sign, which is "-" or "".
func cutSign(s string) (sign, rest string) {
	s = strings.ReplaceAll(s, "_", "")
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		return "-", rest
	}
	return "", strings.TrimPrefix(s, "+")
}

// maxConverted bounds integers in other bases, whose conversion is not linear.
const maxConverted = 4096

func canonicalInt(s string) (string, error) {
	sign, digits := cutSign(s)
	if digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == "" {
		return sign + digits, nil
	}
	if len(digits) > maxConverted {
		return "", fmt.Errorf("an integer that is not decimal is longer than the limit of %d digits", maxConverted)
	}
	base := 0 // by its prefix
	if strings.Contains(digits, ":") {
		base = 10
	}
	var sum, part big.Int
	for field := range strings.SplitSeq(digits, ":") {
		if _, ok := part.SetString(field, base); !ok {
			return "", errors.New("not a valid integer")
		}
		sum.Add(sum.Mul(&sum, big.NewInt(60)), &part)
	}
	if sign != "" {
		sum.Neg(&sum)
	}
	return sum.String(), nil
}

func canonicalFloat(s string) (string, error) {
	sign, digits := cutSign(strings.ToLower(s))
	var f float64
	for field := range strings.SplitSeq(digits, ":") {
		if field == ".inf" || field == ".nan" {
			field = field[1:]
		}
		part, err := strconv.ParseFloat(field, 64)
		if errors.Is(err, strconv.ErrSyntax) || strings.HasPrefix(field, "-") || strings.HasPrefix(field, "0x") {
			return "", errors.New("not a valid number")
		}
		f = f*60 + part
	}
	switch {
	case math.IsNaN(f):
		return ".nan", nil
	case math.IsInf(f, 0):
		return sign + ".inf", nil
	case f != 0 && (f < 1e-4 || f >= 1e16):
		return sign + strconv.FormatFloat(f, 'e', -1, 64), nil
	case f == math.Trunc(f):
		return sign + strconv.FormatFloat(f, 'f', 1, 64), nil
	}
	return sign + strconv.FormatFloat(f, 'f', -1, 64), nil
}

func canonicalDate(s string) (string, error) {
	invalid := errors.New("not a valid date or time")
	m := dateForm.FindStringSubmatch(s)
	if m == nil {
		return "", invalid
	}
	pad := func(s string) string { return "00"[len(s):] + s }
	out := fmt.Sprintf("%s-%s-%sT%s:%s:%s", m[1], pad(m[2]), pad(m[3]), pad(m[4]), pad(m[5]), pad(m[6]))
	if t, err := time.Parse("2006-01-02T15:04:05", out); err != nil || t.Year() == 0 {
		return "", invalid
	}
	if m[4] == "" {
		return out[:len(time.DateOnly)], nil
	}
	if micros := (m[7] + "000000")[:6]; micros != "000000" {
		out += "." + micros
	}
	hours, _ := strconv.Atoi(m[10])
	minutes, _ := strconv.Atoi(m[11])
	switch offset := hours*60 + minutes; {
	case offset >= 24*60:
		return "", invalid
	case offset > 0:
		out += fmt.Sprintf("%s%02d:%02d", m[9], offset/60, offset%60)
	case m[8] != "":
		out += "Z"
	}
	return out, nil
}
