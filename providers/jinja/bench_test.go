package jinja_test

import (
	"testing"

	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/jinja/internal/jinjatest"
	"github.com/mcpres/mcpres/resources"
)

// BenchmarkRead goes from the file to the result's text. The limit on a result
// is raised so that the largest trees are encoded, and not refused.
func BenchmarkRead(b *testing.B) {
	s := newSite(b, nil)
	mux := resources.NewMux(&resources.Options{MaxResultBytes: 256 << 20})
	must(b, mux.Add("crinkle://", jinja.New(s.dir, nil).Routes()...))
	for _, report := range []string{"ast", "diagnostics"} {
		for _, shape := range jinjatest.Shapes {
			for _, size := range jinjatest.Sizes {
				b.Run(report+"/"+shape.Name+"/"+size.Name, func(b *testing.B) {
					s.save("a.j2", shape.Text(size.Bytes))
					b.SetBytes(int64(size.Bytes))
					b.ReportAllocs()
					for b.Loop() {
						_, err := mux.Read(b.Context(), uri("a.j2", report))
						must(b, err)
					}
				})
			}
		}
	}
}
