package ecs

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

// A point is x, y and z.
type point [3]float64

func (p point) distanceTo(t *Transform) float64 {
	x, y, z := t.X-p[0], t.Y-p[1], t.Z-p[2]
	return math.Sqrt(x*x + y*y + z*z)
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// parsePoint reads "10,20" or "10,20,30".
func parsePoint(text string) (p point, ok bool) {
	parts := strings.Split(text, ",")
	if len(parts) != 2 && len(parts) != 3 {
		return p, false
	}
	for i, part := range parts {
		var err error
		if p[i], err = strconv.ParseFloat(strings.TrimSpace(part), 64); err != nil || !isFinite(p[i]) {
			return p, false
		}
	}
	return p, true
}

// centre returns the point that near names.
func (s *scope) centre(near string) (point, error) {
	if p, ok := parsePoint(near); ok {
		return p, nil
	}
	o, err := objectJSON{}, resources.ErrNotFound
	if s.may.object(near) {
		o, err = s.object(s.ctx, near)
	}
	switch {
	case errors.Is(err, resources.ErrNotFound):
		return point{}, s.errNoSuchObject(near)
	case err != nil:
		return point{}, err
	case o.Transform == nil:
		return point{}, resources.Invalidf("near is %q, which has no transform", near)
	}
	p := point{o.Transform.X, o.Transform.Y}
	if o.Transform.Z != nil {
		p[2] = *o.Transform.Z
	}
	if !isFinite(p[0] + p[1] + p[2]) {
		return point{}, resources.Invalidf("near is %q, whose position %v is not finite", near, p)
	}
	return p, nil
}

func (s *scope) errNoSuchObject(near string) error {
	// Ids that start alike are tried first, since only so many are looked at.
	var similar []string
	for _, prefix := range []string{near[:len(near)/2], ""} {
		ids, err := s.visibleIDs(prefix)
		if err != nil {
			return err
		}
		if similar = nearNames(near, ids); len(similar) > 0 {
			break
		}
	}
	return resources.Invalidf("near is %q, which is neither an object's id nor a point such as 10,20%s", near, suggest(near, similar))
}
