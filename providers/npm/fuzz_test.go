package npm

import (
	"encoding/json"
	"testing"
)

func FuzzLock(f *testing.F) {
	f.Add(`{"lockfileVersion":3,"packages":{"":{"workspaces":["p/*","!p/b"],"dependencies":{"a":"1","w":"*"}},
"node_modules/a":{"name":"b","version":"1","license":[{"type":"MIT"}],"peerDependencies":{"w":"1"}},
"node_modules/w":{"link":true,"resolved":"p/a"},"p/a":{},"../@s/c":{"workspaces":{"packages":[]}},"x":null}}`)
	f.Fuzz(func(t *testing.T, text string) {
		lock, err := parseLock("lock", text)
		if err != nil {
			return
		}
		for _, e := range lock.installed {
			copies := lock.find(e.installedAs + "@" + e.Version)
			if len(copies) == 0 || len(lock.find(e.installedAs)) == 0 {
				t.Fatalf("%q is listed, but not found", e.installedAs)
			}
			lock.dependents(copies)
		}
	})
}

func FuzzRC(f *testing.F) {
	f.Add("; a\nregistry = \"https://a/\"\n@s:registry='b' # c\n//h:1/:_authToken=x\\;y\nflag\nlist[]=1\n[section]\nk=${V}\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := parseRC(text); err == nil {
			if _, err := json.Marshal(parsed); err != nil {
				t.Error(err)
			}
		}
	})
}
