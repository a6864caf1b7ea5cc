package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"math/big"
	"math/rand"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/quick"
	"time"
)

func encode(v any) (string, error) {
	value, err := Take(v, DefaultMaxValues)
	if err != nil {
		return "", err
	}
	data, err := value.MarshalJSON()
	return string(data), err
}

func checkAgainstJSON(t *testing.T, v any) {
	t.Helper()
	var want strings.Builder
	enc := json.NewEncoder(&want)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		t.Fatal(err)
	}
	if got, err := encode(v); err != nil || got+"\n" != want.String() {
		t.Errorf("%T:\n got %s, %v\nwant %s", v, got, err, &want)
	}
}

type (
	base  struct{ A, B, C int }
	Other struct {
		B int
		D int `json:"C"`
	}
	embeds struct {
		base
		*Other
		A string
	}
	Chain struct {
		*Chain
		N int
	}
	byPointer struct{ N int }
	level     uint8
	negative  int
	method    struct{ f func() ([]byte, error) }
	link      struct{ Next *link }
)

func (*byPointer) MarshalJSON() ([]byte, error) { return []byte(`[ "by pointer" ]`), nil }
func (l level) MarshalText() ([]byte, error)    { return []byte{'L', '0' + byte(l)}, nil }
func (n negative) IsZero() bool                 { return n < 0 }
func (m method) MarshalJSON() ([]byte, error)   { return m.f() }

func TestMatchesEncodingJSON(t *testing.T) {
	shared := &image.Point{1, 2}
	first := &struct {
		Head [1]int
		P    *[1]int
	}{}
	first.P = &first.Head
	for _, v := range []any{
		nil, true, -3, uint64(math.MaxUint64), float32(0.1), 1e21, 1e-7, "a<\"é\xff\u2028", struct{}{},
		[]int(nil), []int{}, map[string]int(nil), (*int)(nil), (*time.Time)(nil), []any{nil, (*byPointer)(nil)},
		[]byte("bytes"), [2]byte{1, 2}, []level{1, 2}, json.Number("12345678901234567890"), json.RawMessage(`{ "a": 1 }`),
		time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), time.Second, big.NewInt(7), netip.MustParseAddr("::1"),
		map[int]string{10: "a", 9: "b"}, map[level]bool{1: true}, map[uint8]int{3: 1},
		byPointer{1}, &byPointer{1}, []byPointer{{1}}, map[string]byPointer{"a": {1}},
		embeds{base{1, 2, 3}, &Other{4, 5}, "a"}, embeds{}, Chain{&Chain{nil, 1}, 2},
		[]*image.Point{shared, shared}, first,
		struct {
			base `json:"named"`
		}{},
		&struct {
			mu     sync.Mutex
			onHit  func()
			Hidden chan int `json:"-"`
			Shown  int
		}{},
		struct {
			Hidden int `json:"-"`
		}{},
		struct {
			A negative  `json:",omitzero"`
			B negative  `json:",omitzero"`
			C time.Time `json:",omitzero"`
			D *negative `json:",omitzero"`
			E any       `json:",string"` //nolint:staticcheck // the option must be ignored here
		}{A: -1, E: 1},
	} {
		checkAgainstJSON(t, v)
	}
}

func TestMatchesEncodingJSONOnRandomValues(t *testing.T) {
	type inner struct {
		F32  float32 `json:"f,omitempty"`
		F64  float64 `json:",string"`
		S    string  `json:"s,string"`
		On   *bool   `json:",string,omitempty"`
		Blob []byte  `json:",omitempty"`
	}
	type outer struct {
		One   *inner
		Some  [2]inner
		Named map[string]int8 `json:",omitzero"`
		Keyed map[int16]*inner
	}
	random := rand.New(rand.NewSource(1))
	for range 200 {
		v, _ := quick.Value(reflect.TypeFor[outer](), random)
		checkAgainstJSON(t, v.Interface())
	}
}

func TestNonFiniteNumbers(t *testing.T) {
	got, err := encode([]any{math.NaN(), math.Inf(1), float32(math.Inf(-1)), Float(math.NaN()), Float(1.5)})
	if want := `["NaN","+Inf","-Inf","NaN",1.5]`; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestCopyIsDeep(t *testing.T) {
	n, buf := 1, []byte("1")
	live := struct {
		P *int
		S []int
		M map[string]*int
		B []byte
		J method
	}{&n, []int{1}, map[string]*int{"k": &n}, buf, method{func() ([]byte, error) { return buf, nil }}}
	value, err := Take(&live, 100)
	if err != nil {
		t.Fatal(err)
	}
	n, live.S[0], live.M["new"], buf[0] = 2, 2, nil, '2'
	got, err := value.MarshalJSON()
	if want := `{"P":1,"S":[1],"M":{"k":1},"B":"MQ==","J":1}`; string(got) != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

type (
	handle   struct{ index, generation int }
	Bare     struct{ index int }
	byMethod struct{ index int }
	faulty   struct{ index *int }
)

func (h handle) String() string    { return fmt.Sprintf("%d:%d", h.index, h.generation) }
func (b *byMethod) String() string { return fmt.Sprint("#", b.index) }
func (f faulty) String() string    { return fmt.Sprint(*f.index) }

func TestWhatJSONCannotHoldCostsOneField(t *testing.T) {
	for _, tt := range []struct {
		v    any
		want string
	}{
		{handle{7, 2}, `"7:2"`},
		{struct{ Target handle }{handle{7, 2}}, `{"Target":"7:2"}`},
		{map[string]any{"a": byMethod{1}, "b": &byMethod{2}}, `{"a":"#1","b":"#2"}`},
		{struct{ Target *Bare }{&Bare{7}}, `{"Target":{"hidden":"snapshot.Bare has no exported fields"}}`},
		{[]any{struct{ Bare }{}}, `[{"hidden":"struct { snapshot.Bare } has no exported fields"}]`},
		{[]faulty{{}}, `[{"error":"the String method of snapshot.faulty panicked"}]`},
		{struct {
			OnHit  func()
			Inbox  chan int
			Grid   map[image.Point]int
			Health int
		}{Grid: map[image.Point]int{{}: 1}, Health: 3}, `{"OnHit":{"error":"cannot encode a func"},"Inbox":{"error":"cannot encode a chan"},` +
			`"Grid":{"error":"cannot encode a map key of type image.Point"},"Health":3}`},
	} {
		if got, err := encode(tt.v); got != tt.want || err != nil {
			t.Errorf("%T:\n got %s, %v\nwant %s", tt.v, got, err, tt.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	ring := &link{&link{}}
	ring.Next.Next = ring
	lateRing := ring
	for range 6 {
		lateRing = &link{lateRing}
	}
	selfMap := map[string]any{}
	selfMap["me"] = selfMap
	selfSlice := []any{nil}
	selfSlice[0] = selfSlice
	var selfPointer any
	selfPointer = &selfPointer
	var deep *link
	for range 5000 {
		deep = &link{deep}
	}
	var doubling any
	for range 60 {
		doubling = []any{doubling, doubling}
	}

	for _, tt := range []struct {
		v    any
		want string
	}{
		{ring, "cannot encode a cycle at Next.Next"},
		{lateRing, "cannot encode a cycle at Next.Next.Next.Next.Next.Next.Next.Next"},
		{selfMap, "cannot encode a cycle at me"},
		{selfSlice, "cannot encode a cycle at [0]"},
		{selfPointer, "cannot encode a cycle"},
		{func() {}, "cannot encode a func"},
		{make(chan int), "cannot encode a chan"},
		{1i, "cannot encode a complex128"},
		{map[image.Point]int{{}: 1}, "cannot encode a map key of type image.Point"},
		{deep, "nested deeper than 1000 levels at Next.Next.Next.Next.Next.Next.Next.Next..."},
		{doubling, "more than the limit of 10000 values"},
		{make([]struct{}, 1<<30), "more than the limit of 10000 values"},
		{make([]byte, 4<<20), "more than the limit of 10000 values"},
		{slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 9000), "more than the limit of 10000 values"},
		{&struct{ hp int }{3}, "struct { hp int } has no exported fields"},
		{method{func() ([]byte, error) { return nil, errors.New("secret") }}, "the marshaler of snapshot.method failed"},
		{method{func() ([]byte, error) { panic("secret") }}, "the marshaler of snapshot.method panicked"},
		{method{func() ([]byte, error) { return []byte("{"), nil }}, "a marshaler wrote invalid JSON"},
	} {
		_, err := encode(tt.v)
		if err == nil || !strings.HasPrefix(err.Error(), tt.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%T: error = %v, want %s", tt.v, err, tt.want)
		}
	}
	if _, err := encode(make([]int, DefaultMaxValues)); err != nil {
		t.Errorf("a value at the limit: %v", err)
	}
}

func BenchmarkTakeAtLimit(b *testing.B) {
	points := make([]image.Point, DefaultMaxValues/3)
	for b.Loop() {
		if _, err := Take(points, DefaultMaxValues); err != nil {
			b.Fatal(err)
		}
	}
}
