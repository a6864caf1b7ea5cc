package resources

import (
	"runtime"
	"sync"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// NotifyListChanged tells clients to list again. [Mux.Add] and [Mux.Remove] do
// so themselves; call it when the instances of a template have changed. A group
// that does not know its Mux has [Route.WatchList] for that.
func (m *Mux) NotifyListChanged() {
	for _, server := range m.servers.all() {
		m.registerCatchAlls(server)
	}
}

// A serverSet holds servers weakly, since a host may make one for each request.
type serverSet struct {
	mu      sync.Mutex
	servers map[weak.Pointer[mcp.Server]]bool
}

// add reports whether the server is new to the set.
func (s *serverSet) add(server *mcp.Server) bool {
	key := weak.Make(server)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.servers[key] {
		return false
	}
	if s.servers == nil {
		s.servers = map[weak.Pointer[mcp.Server]]bool{}
	}
	s.servers[key] = true
	// The set is held weakly too: a route of its Mux may refer to the server.
	runtime.AddCleanup(server, func(set weak.Pointer[serverSet]) {
		if s := set.Value(); s != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.servers, key)
		}
	}, weak.Make(s))
	return true
}

func (s *serverSet) all() []*mcp.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	var live []*mcp.Server
	for key := range s.servers {
		if server := key.Value(); server != nil {
			live = append(live, server)
		}
	}
	return live
}
