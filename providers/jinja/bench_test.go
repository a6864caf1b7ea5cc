package jinja_test

import (
	"fmt"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/jinja/internal/jinjatest"
	"github.com/mcpres/mcpres/resources"
)

// BenchmarkRead goes from the file to the result's text. The limit on a result
// is raised so that the largest trees are encoded, and not refused.
func BenchmarkRead(b *testing.B) {
	s := newSite(b, nil)
	mux := resources.NewMux(&resources.Options{MaxResultBytes: 256 << 20})
	check.Must(b, mux.Add("crinkle://", jinja.New(s.dir, nil).Routes()...))
	for _, report := range []string{"ast", "diagnostics"} {
		for _, shape := range jinjatest.Shapes {
			for _, size := range jinjatest.Sizes {
				b.Run(report+"/"+shape.Name+"/"+size.Name, func(b *testing.B) {
					s.save("a.j2", shape.Text(size.Bytes))
					b.SetBytes(int64(size.Bytes))
					b.ReportAllocs()
					for b.Loop() {
						_, err := mux.Read(b.Context(), uri("a.j2", report))
						check.Must(b, err)
					}
				})
			}
		}
	}
}

// BenchmarkCheck checks a whole project: for the first time, and after one page is saved.
func BenchmarkCheck(b *testing.B) {
	checkAll := func(b *testing.B, w *jinja.Workspace) {
		_, err := w.Check(b.Context(), func(string) bool { return true })
		check.Must(b, err)
	}
	for _, pages := range []int{500, 5000} {
		s := site{tb: b, dir: b.TempDir()}
		s.saveAll(flaskApp)
		page := "{% extends 'base.html' %}{% import 'forms.html' as forms %}{% block content %}{{ forms.input('a') }}" +
			jinjatest.Shapes[0].Unit + "{% endblock %}"
		for i := range pages {
			s.save(fmt.Sprintf("app/templates/%d/%d.html", i/20, i), page)
		}
		w := jinja.New(s.dir, nil)
		for name, run := range map[string]func(b *testing.B, i int){
			"first": func(b *testing.B, _ int) { checkAll(b, jinja.New(s.dir, nil)) },
			"saved": func(b *testing.B, i int) {
				s.save("app/templates/0/0.html", page+fmt.Sprintf("{# %d #}", i))
				checkAll(b, w)
			},
		} {
			b.Run(fmt.Sprintf("%d/%s", pages, name), func(b *testing.B) {
				checkAll(b, w)
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					run(b, i)
				}
			})
		}
	}
}
