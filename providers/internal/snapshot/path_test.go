package snapshot

import (
	"encoding/json"
	"math"
	"math/rand"
	"reflect"
	"strconv"
	"testing"
	"testing/quick"
)

type (
	sampleInner struct {
		F32   float32 `json:"f,omitempty"`
		F64   float64 `json:",string"`
		On    *bool   `json:",string,omitempty"`
		Big   uint64
		Blob  []byte
		Level grade
		Own   byPointer
		Pair  pair
	}
	sample struct {
		*Other
		One   *sampleInner
		Some  [2]sampleInner
		List  []int16
		Named map[string]*sampleInner
		Keyed map[int8]sampleInner
	}
	pair  struct{ A, B int8 }
	grade int8
)

func (g grade) MarshalText() ([]byte, error) { return []byte("G" + strconv.Itoa(int(g))), nil }

func (p pair) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string][]int8{"both": {p.A, p.B}})
}

// eachSample calls f with random values, and their JSON as a client reads it.
func eachSample(t *testing.T, f func(v any, data string)) {
	random := rand.New(rand.NewSource(1))
	for range 10 {
		v, _ := quick.Value(reflect.TypeFor[sample](), random)
		for _, v := range []any{v.Interface(), v.Addr().Interface()} {
			data, err := encode(v)
			if err != nil {
				t.Fatal(err)
			}
			f(v, data)
		}
	}
}

func TestPathFindsWhatTheJSONHolds(t *testing.T) {
	eachSample(t, func(v any, data string) {
		var check func(keys []string, want Value)
		check = func(keys []string, want Value) {
			var got Value
			if ok := NewPath(keys).Take(&got, v, DefaultMaxValues); !ok || !Equal(got, want) {
				t.Fatalf("%q: got %v, %v; want %v", keys, got, ok, want)
			}
			present := map[string]bool{}
			for i, item := range want.items {
				if want.kind == array {
					item.key = strconv.Itoa(i)
				}
				present[item.key] = true
				check(append(keys, item.key), item)
			}
			for _, key := range []string{"f", "On", "F32", "B", "N", "0", "00", "-1", "99"} {
				if ok := NewPath(append(keys, key)).Take(&got, v, DefaultMaxValues); ok != present[key] {
					t.Fatalf("%q then %q: found = %v", keys, key, ok)
				}
			}
		}
		whole, _ := Parse(data)
		check(nil, whole)
	})
}

func TestSchemaFitsTheJSON(t *testing.T) {
	eachSample(t, func(v any, data string) {
		schema, err := Schema(reflect.TypeOf(v)).Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		var decoded any
		if err := json.Unmarshal([]byte(data), &decoded); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(decoded); err != nil {
			t.Fatal(err)
		}
		if schema.Validate(map[string]any{"List": []any{"text"}}) == nil {
			t.Fatal("the schema takes a string for an integer")
		}
	})

	got, err := json.Marshal(Schema(reflect.TypeFor[*struct {
		Next   link
		Target handle
		OnHit  func()
	}]()))
	const want = `{"type":"object","properties":{"Next":{"type":"object","properties":{"Next":{"description":"another snapshot.link"}}},` +
		`"Target":{"type":"string"},"OnHit":{"description":"func(), which cannot be encoded"}}}`
	if string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOrder(t *testing.T) {
	const unordered = 2
	for _, tt := range []struct {
		live  any
		json  string
		order int
		equal bool
	}{
		{8, "8.0", 0, true}, {-1, "18446744073709551615", -1, false},
		{uint64(1<<63 + 1), "9223372036854775808", 1, false}, {int64(math.MaxInt64), "9223372036854775808", -1, false},
		{float32(0.1), "0.1", 0, true}, {float32(0.1), "0.100000001", -1, false},
		{math.Inf(1), "1e300", 1, false}, {math.Inf(1), `"+Inf"`, unordered, true},
		{math.NaN(), "0", unordered, false}, {math.NaN(), `"NaN"`, unordered, true},
		{"a", `"b"`, -1, false}, {"8", "8", unordered, false},
		{true, "true", unordered, true}, {true, "false", unordered, false}, {false, "null", unordered, false},
		{[]int{1, 2}, "[2,1]", unordered, false}, {base{1, 2, 3}, `{"C":3,"B":2,"A":1}`, unordered, true},
	} {
		a, _ := Take(tt.live, DefaultMaxValues)
		b, _ := Parse(tt.json)
		order, ok := Order(&a, &b)
		if !ok {
			order = unordered
		}
		if order != tt.order || Equal(a, b) != tt.equal {
			t.Errorf("%v and %s: order %d, equal %v", tt.live, tt.json, order, Equal(a, b))
		}
	}
}
