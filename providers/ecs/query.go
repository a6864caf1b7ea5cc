package ecs

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

const (
	queryPageSize = 50
	allFields     = "*"
	// minMatchBytes is the size of the shortest object in an answer.
	minMatchBytes = len(`{"id":"1","name":"","active":true,"world":"w"},`)
)

type queryVars struct {
	World   string   `uri:"world"`
	With    []string `uri:"with"`
	Without []string `uri:"without"`
	Name    string   `uri:"name"`
	Where   []string `uri:"where"`
	Near    string   `uri:"near"`
	Radius  *float64 `uri:"radius"`
	Sort    string   `uri:"sort"`
	Fields  []string `uri:"fields"`
	pageVars
}

type queryJSON struct {
	Objects []matchJSON `json:"objects"`
	Ticks   *tickRange  `json:"ticks,omitempty"`
	Next    string      `json:"next,omitempty"`
	Hint    string      `json:"hint,omitempty"`
}

type matchJSON struct {
	Summary
	World      string                     `json:"world"`
	Distance   *float64                   `json:"distance,omitempty"`
	Transform  *transformJSON             `json:"transform,omitempty"`
	Components map[string]json.RawMessage `json:"components"`
	familyJSON
}

// A match is the copy of an object that a query keeps.
type match struct {
	Summary
	place
	at         position
	transform  *transformJSON
	family     familyJSON
	components []componentCopy
	compared   []string // the types whose values the conditions looked at
}

// A search is one page of a query.
type search struct {
	*scope
	*filter
	fields []string // nil to show the types of with, where and sort
	order  order
	limit  int
	start  queryCursor

	firstPage bool

	near   string
	radius float64

	matches []*match // at most limit+1: the last tells where the next page starts
	ticks   *tickRange
}

func (g *group) readQuery(ctx context.Context, req *resources.Request, in queryVars) (*mcp.ReadResourceResult, error) {
	page, err := req.Page(min(queryPageSize, g.maxLimit), g.maxLimit)
	if err != nil {
		return nil, err
	}
	s, err := parseSearch(in, page)
	if err != nil {
		return nil, err
	}
	if budget := req.Budget(); budget > 0 {
		s.limit = min(s.limit, budget/minMatchBytes+1) // no more can fit
	}
	all, err := g.newScope(ctx, req)
	if err != nil {
		return nil, err
	}

	// A name that the first page knew may be gone by a later one, which is no error.
	s.scope = all.only(in.World)
	if s.firstPage && in.World != "" && len(s.worlds) == 0 {
		return nil, resources.Invalidf("no world is named %q%s", in.World, suggest(in.World, all.worlds))
	}
	if s.firstPage && s.near != "" {
		if s.start.centre, err = all.centre(s.near); err != nil {
			return nil, err
		}
	}
	if err := s.run(); err != nil {
		return nil, err
	}
	var hint string
	if s.firstPage {
		if hint, err = s.checkNames(all); err != nil {
			return nil, err
		}
	}
	return s.answer(page, hint)
}

func parseSearch(in queryVars, page resources.Page) (*search, error) {
	f, err := parseFilter(in)
	if err != nil {
		return nil, err
	}
	s := &search{filter: f, fields: splitTypes(in.Fields), limit: page.Limit, firstPage: page.After == "", near: in.Near, radius: math.MaxFloat64}
	if s.order, err = parseOrder(in.Sort); err != nil {
		return nil, err
	}
	if !s.firstPage && s.start.parse(page.After) != nil {
		return nil, errBadCursor
	}
	switch {
	case in.Radius == nil:
	case in.Near == "":
		return nil, resources.Invalidf("radius needs near: an object's id, or a point such as 10,20")
	case *in.Radius < 0 || !isFinite(*in.Radius):
		return nil, resources.Invalidf("radius is %v; expected a distance of 0 or more", *in.Radius)
	default:
		s.radius = *in.Radius
	}
	return s, nil
}

// run fills s.matches. It stops when the page is full or, with sort or near, goes
// through every object and keeps the first.
func (s *search) run() error {
	sweep := s.sweep(s.narrowest(s.counts), s.limit+1)
	if s.isRanked() {
		sweep.want = 0
	} else {
		first, found := slices.BinarySearch(s.worlds, s.start.World)
		sweep.worlds = s.worlds[first:]
		if found {
			sweep.cursor = s.start.Cursor
		}
	}

	var compared []string
	err := runSweep(s.ctx, sweep, func(v *visit) (*match, bool) {
		p, ok := s.placeOf(v.Entity)
		if ok {
			compared, ok = s.keeps(v.Entity, s.maxValues, compared[:0])
		}
		if !ok {
			return nil, false
		}
		return s.copyMatch(v, p, compared), true
	}, s.take)
	if err != nil {
		return err
	}
	s.ticks = sweep.ticks
	return nil
}

func (s *search) copyMatch(v *visit, p place, compared []string) *match {
	m := &match{
		Summary:   v.summary(),
		place:     p,
		at:        position{World: v.world},
		transform: copyTransform(v.Transform),
		family:    copyFamily(v.Parent, v.Children, s.maxValues),
		compared:  slices.Clone(compared),
	}
	if !s.isRanked() {
		m.at = v.position()
	}
	m.components = copyComponents(v.Components, s.maxValues, func(component string) bool {
		if s.fields != nil {
			return slices.Contains(s.fields, component) || slices.Contains(s.fields, allFields)
		}
		return slices.Contains(s.with, component) || slices.Contains(compared, component) || component == p.sortedBy
	})
	return m
}

// take adds a turn's matches, and reports whether the search must go on.
func (s *search) take(found []*match) bool {
	byRank := func(a, b *match) int { return s.order.compare(a.rank, b.rank) }
	if s.isRanked() {
		found = slices.DeleteFunc(found, func(m *match) bool {
			if !s.may.value(m.ID, m.sortedBy) {
				m.rank = rank{lacking: true, id: m.ID}
			}
			return !s.mayBeOnPage(m.rank)
		})
		slices.SortFunc(found, byRank)
	}
	// An object that changes worlds during the search may be met twice.
	seen := make(map[string]bool, len(s.matches))
	for _, m := range s.matches {
		seen[m.ID] = true
	}
	added := 0
	for _, m := range found {
		if added <= s.limit && !seen[m.ID] && s.visible(m) {
			s.matches = append(s.matches, m)
			added++
		}
	}
	if s.isRanked() {
		slices.SortFunc(s.matches, byRank)
	}
	s.matches = s.matches[:min(len(s.matches), s.limit+1)]
	return s.isRanked() || len(s.matches) <= s.limit
}

// visible also needs the values that were compared, or where could be used to
// guess them.
func (s *search) visible(m *match) bool {
	return s.may.object(m.ID) && !slices.ContainsFunc(m.compared, func(component string) bool { return !s.may.value(m.ID, component) })
}

func (s *search) answer(page resources.Page, hint string) (*mcp.ReadResourceResult, error) {
	out := queryJSON{Ticks: s.ticks, Hint: hint}
	page.Limit = s.limit
	var err error
	out.Objects, out.Next, err = resources.Fill(page.Beside(out), func(yield func(string, matchJSON) bool) {
		for i, m := range s.matches {
			// A cursor names the first object of its page. The last has none after it.
			after := s.matches[min(i+1, len(s.matches)-1)]
			if !yield(queryCursor{after.at, after.rank, s.start.centre}.format(), s.show(m)) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return resources.JSON(out)
}

func (s *search) show(m *match) matchJSON {
	m.components = slices.DeleteFunc(m.components, func(c componentCopy) bool { return !s.may.value(m.ID, c.typ) })
	out := matchJSON{
		Summary:    m.Summary,
		World:      m.at.World,
		Transform:  m.transform,
		Components: encodeComponents(m.components),
		familyJSON: s.may.family(m.family),
	}
	if s.near != "" {
		out.Distance = &m.distance
	}
	return out
}
