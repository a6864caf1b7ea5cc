package ecs_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

type engineRoom struct {
	Fuel  float32 `json:"fuel"`
	Crew  map[string]int
	Mode  string
	Spare *hull
}

// A randomSim spawns and kills random objects. They do not change while they live.
type randomSim struct {
	*sim
	random *rand.Rand
	ever   map[string]*actor
}

func choose[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func newRandomSim(seed uint64, kind sourceKind, size int) *randomSim {
	s := &randomSim{newSim("a"), rand.New(rand.NewPCG(seed, 17)), map[string]*actor{}}
	if kind.hasWorlds() {
		s.sim = newSim("a", "b", "c")
	}
	// It has every type and path, and never dies, so no query is an error.
	s.add(ecs.Entity{ID: "anchor", Transform: at(5, 5), Components: parts(map[string]any{
		"Hull": &hull{Cargo: []string{"mail"}}, "Engine": engineRoom{Crew: map[string]int{"cook": 1}, Spare: &hull{}}, "Flag": true,
	})})
	for range size {
		s.addRandom()
	}
	return s
}

func (s *randomSim) add(e ecs.Entity) {
	s.spawn(choose(s.random, s.worlds...), e)
	a := s.byID[e.ID]
	s.ever[e.ID], a.json = a, a.decoded()
}

func (s *randomSim) addRandom() {
	r := s.random
	e := ecs.Entity{ID: fmt.Sprintf("%d:%d", r.IntN(1000), len(s.ever)), Name: choose(r, "Night ferry", "FERRY", "Tug", "Öltanker"), Active: r.IntN(2) == 0}
	if r.IntN(8) > 0 {
		e.Transform = &ecs.Transform{X: float64(r.IntN(12)), Y: float64(r.IntN(12)), Z: choose(r, 0, 0, 3.0)}
	}
	values := map[string]any{}
	if r.IntN(4) > 0 {
		values["Hull"] = &hull{r.IntN(20), choose(r, nil, []string{"mail"}, []string{"coal", "mail"})}
	}
	if r.IntN(2) > 0 {
		values["Engine"] = engineRoom{
			Fuel: float32(r.IntN(10)) / 10, Crew: choose(r, nil, map[string]int{"cook": r.IntN(3)}),
			Mode: choose(r, "idle", "full ahead", "7"), Spare: choose(r, nil, &hull{Health: r.IntN(20)}),
		}
	}
	if r.IntN(5) == 0 {
		values["Flag"] = choose[any](r, true, false, nil, 7, "idle")
	}
	e.Components = parts(values)
	s.add(e)
}

func (s *randomSim) churn() {
	if a := choose(s.random, s.slots...); a != nil && a.ID != "anchor" {
		s.kill(a.ID)
		s.addRandom()
	}
}

// A question is a query in a form that the oracle can answer without parsing.
type question struct {
	url.Values
	where  []comparison
	centre *ecs.Transform
	radius float64
}

type comparison struct {
	keys    []string
	op      string
	operand any
}

func (s *randomSim) question() question {
	r := s.random
	q := question{Values: url.Values{"limit": {choose(r, "7", "17", "50", "400")}}, radius: math.Inf(1)}
	for key, values := range []struct {
		name    string
		choices []string
	}{
		{"world", s.worlds}, {"name", []string{"ferry", "T", "öl"}}, {"fields", []string{"Flag", "Hull,Engine"}},
		{"with", []string{"Hull", "Engine"}}, {"with", []string{"Hull", "Flag"}}, {"without", []string{"Engine", "Flag"}},
	} {
		if r.IntN(4+key/4) == 0 {
			q.Add(values.name, choose(r, values.choices...))
		}
	}
	for range r.IntN(3) {
		c := choose(r,
			comparison{keys: []string{"Hull", "Health"}, operand: float64(r.IntN(20))},
			comparison{keys: []string{"Hull", "cargo", "0"}, operand: choose(r, "mail", "d")},
			comparison{keys: []string{"Engine", "fuel"}, operand: float64(r.IntN(10)) / 10},
			comparison{keys: []string{"Engine", "Crew", "cook"}, operand: 1.0},
			comparison{keys: []string{"Engine", "Mode"}, operand: choose[any](r, "full ahead", "7", 7.0)},
			comparison{keys: []string{"Engine", "Spare", "Health"}, operand: 9.5},
			comparison{keys: []string{"Flag"}, operand: choose[any](r, 7.0, "idle")},
			comparison{keys: []string{"Flag"}, op: choose(r, "=", "!="), operand: choose[any](r, true, nil)},
			comparison{keys: []string{"Hull", "cargo"}, op: choose(r, "=", "!="), operand: []any{"coal", "mail"}},
		)
		c.op = cmp.Or(c.op, choose(r, "=", "!=", "<", "<=", ">", ">="))
		operand, _ := json.Marshal(c.operand)
		if word, ok := c.operand.(string); ok && word != "7" && r.IntN(2) == 0 {
			operand = []byte(word)
		}
		q.Add("where", strings.Join(c.keys, ".")+c.op+string(operand))
		q.where = append(q.where, c)
	}
	if r.IntN(3) == 0 {
		q.centre = at(5, 5)
		q.Set("near", choose(r, "anchor", "5,5"))
		if r.IntN(2) == 0 {
			q.radius = float64(r.IntN(7))
			q.Set("radius", fmt.Sprint(q.radius))
		}
	}
	return q
}

func (q question) uri() string { return "ecs/query?" + strings.ReplaceAll(q.Encode(), "+", "%20") }

// decoded returns an object's components as encoding/json gives them.
func (a *actor) decoded() (values map[string]any) {
	live := map[string]any{}
	for _, c := range a.Components {
		live[c.Type] = c.Value
	}
	data, _ := json.Marshal(live)
	_ = json.Unmarshal(data, &values)
	return values
}

func (c comparison) holds(value any) bool {
	for _, key := range c.keys {
		found := false
		switch v := value.(type) {
		case map[string]any:
			value, found = v[key]
		case []any:
			if i, _ := strconv.Atoi(key); i < len(v) {
				value, found = v[i], true
			}
		}
		if !found {
			return false
		}
	}
	if c.op == "=" || c.op == "!=" {
		return reflect.DeepEqual(value, c.operand) == (c.op == "=")
	}
	if reflect.TypeOf(value) != reflect.TypeOf(c.operand) {
		return false
	}
	var order int
	if text, ok := value.(string); ok {
		order = cmp.Compare(text, c.operand.(string))
	} else {
		order = cmp.Compare(value.(float64), c.operand.(float64))
	}
	return map[string]bool{"<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[c.op]
}

type found struct {
	ID, World  string
	Distance   float64
	Components map[string]any
}

// oracle answers by brute force, on the JSON of every object.
func (q question) oracle(kind sourceKind, actors map[string]*actor) (want []found) {
	for _, a := range slices.SortedFunc(maps.Values(actors), kind.compare) {
		f := found{ID: a.ID, World: a.world, Components: maps.Clone(a.json)}
		has := func(name string) bool {
			_, ok := f.Components[name]
			return ok
		}
		keep := cmp.Or(q.Get("world"), a.world) == a.world && strings.Contains(strings.ToUpper(a.Name), strings.ToUpper(q.Get("name"))) &&
			!slices.ContainsFunc(q.Values["without"], has)
		shown := slices.Clone(q.Values["with"])
		for _, name := range shown {
			keep = keep && has(name)
		}
		for _, c := range q.where {
			keep, shown = keep && c.holds(f.Components), append(shown, c.keys[0])
		}
		if q.centre != nil {
			if a.Transform == nil || a.ID == q.Get("near") {
				continue
			}
			x, y, z := a.Transform.X-q.centre.X, a.Transform.Y-q.centre.Y, a.Transform.Z
			f.Distance = math.Sqrt(x*x + y*y + z*z)
		}
		if q.Has("fields") {
			shown = strings.Split(q.Get("fields"), ",")
		}
		maps.DeleteFunc(f.Components, func(name string, _ any) bool { return !slices.Contains(shown, name) })
		if keep && f.Distance <= q.radius {
			want = append(want, f)
		}
	}
	if q.centre != nil {
		slices.SortFunc(want, func(a, b found) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.ID, b.ID)) })
	}
	return want
}

// ask reads every page.
func (q question) ask(ctx context.Context, c gametest.Client) (all []found, err error) {
	for uri := gametest.Base + q.uri(); uri != ""; {
		res, err := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
		if err != nil {
			return nil, err
		}
		var page struct {
			Objects []found
			Next    string
		}
		if err := json.Unmarshal([]byte(res.Contents[0].Text), &page); err != nil {
			return nil, err
		}
		all, uri = append(all, page.Objects...), page.Next
	}
	return all, nil
}

// checkAnswer holds an answer to the oracle. It must be the right answer for the
// objects that lived throughout, along with any of those that came or went.
func (q question) checkAnswer(kind sourceKind, got []found, throughout, ever map[string]*actor) error {
	actors := maps.Clone(throughout)
	for _, f := range got {
		actors[f.ID] = ever[f.ID]
	}
	if want := q.oracle(kind, actors); !reflect.DeepEqual(got, want) {
		return fmt.Errorf("%s\n got %v\nwant %v", q.uri(), got, want)
	}
	return nil
}

func survivors(before, after map[string]*actor) map[string]*actor {
	maps.DeleteFunc(before, func(id string, _ *actor) bool { return after[id] == nil })
	return before
}

func TestQueriesAgreeWithTheOracle(t *testing.T) {
	for seed, kind := range sourceKinds {
		for _, churns := range []bool{false, true} {
			s := newRandomSim(uint64(seed), kind, 120)
			runner := scribbler{func() {}, func() {}}
			if churns { // around every turn, so also within a page
				runner = scribbler{s.churn, s.churn}
			}
			c := gametest.Serve(t, nil, ecs.Routes(kind.make(s.sim), ecs.On(runner)))
			matches := 0
			for range 30 {
				q, before := s.question(), maps.Clone(s.byID)
				got, err := q.ask(t.Context(), c)
				if err == nil {
					err = q.checkAnswer(kind, got, survivors(before, s.byID), s.ever)
				}
				if err != nil {
					t.Fatalf("%s, churn %v: %v", kind.name, churns, err)
				}
				matches += len(got)
			}
			if matches < 100 || churns && len(s.ever) < 200 {
				t.Errorf("%s tests little: %d matches among %d objects", kind.name, matches, len(s.ever))
			}
		}
	}
}

// restless is served with no runner, and changes before each of its calls.
type restless struct {
	released
	churn func()
}

func (r restless) Objects(ctx context.Context, q ecs.Query) (ecs.Page, error) {
	r.churn()
	return r.released.Objects(ctx, q)
}

func TestQueriesOfASourceThatChangesBetweenCalls(t *testing.T) {
	kind := sourceKinds[1]
	s := newRandomSim(1, kind, 120)
	c := gametest.Serve(t, nil, ecs.Routes(restless{released{&s.index, &s.index}, s.churn}))
	for range 40 {
		q, before := s.question(), maps.Clone(s.byID)
		got, err := q.ask(t.Context(), c)
		if q.centre == nil {
			// If the place is lost to a death, a new object may come out of order.
			slices.SortStableFunc(got, func(a, b found) int { return kind.compare(s.ever[a.ID], s.ever[b.ID]) })
		}
		if err == nil {
			err = q.checkAnswer(kind, got, survivors(before, s.byID), s.ever)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Denied objects must leave the answers of a game that does not have them.
func TestQueriesAgreeWithTheOracleUnderAuthorize(t *testing.T) {
	denied := func(id string) bool { return id != "" && id[0] < '7' }
	for seed, kind := range sourceKinds {
		s := newRandomSim(uint64(seed), kind, 120)
		c := gametest.Serve(t, &resources.Options{
			Authorize: func(_ context.Context, req *resources.Request) bool { return !denied(req.Var("id")) },
		}, ecs.Routes(kind.make(s.sim)))
		visible := maps.Clone(s.byID)
		maps.DeleteFunc(visible, func(id string, _ *actor) bool { return denied(id) })
		for range 15 {
			q := s.question()
			if got, err := q.ask(t.Context(), c); err != nil || !reflect.DeepEqual(got, q.oracle(kind, visible)) {
				t.Fatalf("%s: %s gave %v, %v", kind.name, q.uri(), got, err)
			}
		}
	}
}

// Run with -race. The game has no lock, and changes at every tick.
func TestThirtyTwoReadersAgreeWithTheOracle(t *testing.T) {
	for seed, kind := range sourceKinds {
		t.Run(kind.name, func(t *testing.T) {
			s, loop := newRandomSim(uint64(seed), kind, 100), gameloop.New(nil)
			questions := make([]question, 32)
			for i := range questions {
				questions[i] = s.question()
				questions[i].Set("limit", "25")
			}
			gametest.Run(t, func() {
				s.churn()
				s.byID["anchor"].Active = !s.byID["anchor"].Active
				loop.Tick()
			})
			c := gametest.Serve(t, nil, ecs.Routes(kind.make(s.sim), ecs.On(loop)))
			copyOf := func(actors map[string]*actor) map[string]*actor {
				copied, err := gameloop.Call(t.Context(), loop, func() (map[string]*actor, error) { return maps.Clone(actors), nil })
				if err != nil {
					t.Error(err)
				}
				return copied
			}
			var readers sync.WaitGroup
			for i, q := range questions {
				readers.Go(func() {
					before := copyOf(s.byID)
					got, err := q.ask(t.Context(), c)
					if err == nil {
						err = q.checkAnswer(kind, got, survivors(before, copyOf(s.byID)), copyOf(s.ever))
					}
					if err == nil {
						other := []string{"ecs/types", "ecs/worlds", "ecs/world/a?limit=5", "ecs/object/anchor/components"}[i%4]
						_, err = c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: gametest.Base + other})
					}
					if err != nil {
						t.Error(err)
					}
				})
			}
			readers.Wait()
		})
	}
}
