package serve

import (
	"maps"
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/time/rate"
)

// burstSeconds is for how long a caller can save up its requests.
const burstSeconds = 10

// A caller is a user or, if there is none, a network.
type caller struct {
	user    string
	network netip.Prefix
}

func callerOf(r *http.Request, token *auth.TokenInfo) caller {
	if token.UserID != "" {
		return caller{user: token.UserID}
	}
	// Callers with no address, as on a Unix socket, count as one.
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := remote.Addr().Unmap()
	network, _ := addr.Prefix(min(addr.BitLen(), 64)) // One machine has a whole IPv6 /64.
	return caller{network: network}
}

// A rateTable bounds the rate of each caller's requests.
type rateTable struct {
	perSecond rate.Limit
	burst     int

	mu      sync.Mutex
	callers map[caller]*rate.Limiter
	swept   time.Time
}

func newRateTable(perSecond int) *rateTable {
	burst := min(perSecond, math.MaxInt32/burstSeconds) * burstSeconds
	return &rateTable{perSecond: rate.Limit(perSecond), burst: burst, callers: map[caller]*rate.Limiter{}}
}

// take counts n requests of a caller's, and returns 0. If they are too many, it
// counts none, and returns how long the caller has to wait.
func (t *rateTable) take(who caller, n int) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if now.Sub(t.swept) > burstSeconds*time.Second {
		// A limiter that is full is the same as a new one.
		maps.DeleteFunc(t.callers, func(_ caller, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(t.burst) })
		t.swept = now
	}
	limiter := t.callers[who]
	if limiter == nil {
		limiter = rate.NewLimiter(t.perSecond, t.burst)
		t.callers[who] = limiter
	}
	if limiter.AllowN(now, n) {
		return 0
	}
	missing := float64(n) - limiter.TokensAt(now)
	return time.Duration(max(1, math.Ceil(missing/float64(t.perSecond)))) * time.Second
}

func writeTooFast(w http.ResponseWriter, id jsonrpc.ID, maxRate int, wait time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
	writeError(w, http.StatusTooManyRequests, errorReply(id, jsonrpc.CodeInternalError,
		"you are over the limit of %d requests a second; try again in %v", maxRate, wait))
}
