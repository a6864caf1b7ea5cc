package tomlfile

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
)

const sample = `# [[[ "
a = [inf, 1.5, 1979-05-27, 07:32:00, 1979-05-27T07:32:00Z]
b = """x\""" [[ """"
c = '''it's \''''
[[t.u]]
v = { "w.x" = 1 }
`

func TestParse(t *testing.T) {
	got := check.Value(json.Marshal(check.Value(Parse(t.Context(), sample))))
	const want = `{"a":["+inf",1.5,"1979-05-27","07:32:00","1979-05-27T07:32:00Z"],"b":"x\"\"\" [[ \"","c":"it's \\'","t":{"u":[{"v":{"w.x":1}}]}}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func keys(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "k%d=1\n", i)
	}
	return text.String()
}

func TestErrors(t *testing.T) {
	long := strings.Repeat("a", 100_000)
	for _, test := range []struct{ text, want string }{
		{"\ntoken = hush", "line 2: expected value but found other text instead"},
		{"\n\nname = 1", "line 3: name: incompatible types"},
		{"[[p]]\nname = 1\n[[p]]\nname = ''", "p.name: incompatible types"},
		{sample + "d = " + strings.Repeat("[", 1<<20), "line 7: more than the limit of 32 levels"},
		{"a = " + strings.Repeat("{a=", 100), "line 1: more than the limit of 32 levels"},
		{"[" + long + "]\n" + keys(30_000), "line 321: more than the limit of 500000 keys"},
		{"'" + long + "' = {" + strings.ReplaceAll(keys(30_000), "\n", ",") + "}", "line 1: more than the limit of 500000 keys"},
		{strings.Repeat("a.", 30_000) + "a = 1", "line 1: more than the limit of 500000 keys"},
		{"a = [" + strings.Repeat("1,", maxItems) + "]", "line 1: more than the limit of 500000 keys"},
	} {
		var into struct {
			Name string
			P    []struct{ Name string }
		}
		if err := Decode(t.Context(), test.text, &into); err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%.30q: got %v, want %q", test.text, err, test.want)
		}
	}
}

// BenchmarkWorst parses the costliest texts that pass the limits, and fails if
// one allocates, garbage included, over three times the room that it waits for.
func BenchmarkWorst(b *testing.B) {
	for name, text := range map[string]string{
		"keys":         keys(maxItems),
		"tables":       strings.Repeat("[[a]]\n", maxItems/2),
		"inline":       "a = [" + strings.Repeat("{a=1},", maxItems/3-1) + "]",
		"long section": "[" + strings.Repeat("a", 100_000) + "]\n" + keys(300),
		"dots":         strings.Repeat("a.", 2500) + "a = 1",
		"deep section": "[" + strings.Repeat("a.", 30) + "a]\n" + keys(maxItems/6),
	} {
		b.Run(name, func(b *testing.B) {
			room := check.Value(measure(text, maxItems))
			var before, after runtime.MemStats
			for b.Loop() {
				runtime.ReadMemStats(&before)
				check.Must(b, Decode(b.Context(), text, &Table{}))
				runtime.ReadMemStats(&after)
			}
			used := int64(after.TotalAlloc - before.TotalAlloc)
			b.ReportMetric(float64(used>>20), "MiB")
			if used > 3*room {
				b.Errorf("allocated %d MiB in a room of %d", used>>20, room>>20)
			}
		})
	}
}

// FuzzMeasure checks that no valid text hides what follows it from the limits.
func FuzzMeasure(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(t.Context(), text); err != nil {
			return
		}
		if _, err := measure(text+"\nz = "+strings.Repeat("[", maxDepth+1), maxItems); err == nil {
			t.Error("the nesting after the text was not seen")
		}
	})
}
