package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// replyHead is how much of each reply is kept.
const replyHead = 400

// A cappedServer is `mcpres serve` in a process whose memory is capped.
type cappedServer struct {
	ctx    context.Context
	cancel context.CancelFunc // kills it
	cmd    *exec.Cmd
	stdin  io.Writer
	stdout *bufio.Reader
	url    string // "" over stdio

	logDone chan struct{}
	log     strings.Builder // the start of its standard error; read it after logDone
}

func startCapped(transport, dir, groups string) (*cappedServer, error) {
	args := []string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, *memoryCap<<10), "sh", *binary, "serve", "-dir", dir, "-groups", groups}
	if transport == "http" {
		args = append(args, "-http", "127.0.0.1:0")
	}
	s := &cappedServer{logDone: make(chan struct{})}
	s.ctx, s.cancel = context.WithTimeout(context.Background(), 3*time.Minute)
	s.cmd = exec.CommandContext(s.ctx, "sh", args...)
	s.cmd.Env = []string{"HOME=" + dir} // and no GOMEMLIMIT or GOGC
	stdin, inErr := s.cmd.StdinPipe()
	stdout, outErr := s.cmd.StdoutPipe()
	stderr, logErr := s.cmd.StderrPipe()
	if err := errors.Join(inErr, outErr, logErr, s.cmd.Start()); err != nil {
		s.cancel()
		return nil, err
	}
	s.stdin, s.stdout = stdin, bufio.NewReaderSize(stdout, 64<<10)
	logLines := bufio.NewReader(stderr)
	if transport == "http" {
		line, _ := logLines.ReadString('\n')
		s.url = regexp.MustCompile(`http://\S+`).FindString(line)
		if s.url == "" {
			s.stop()
			return nil, fmt.Errorf("the server did not start: %s", line)
		}
	}
	go func() {
		defer close(s.logDone)
		_, _ = io.CopyN(&s.log, logLines, 150)
		_, _ = io.Copy(io.Discard, logLines)
	}()
	return s, nil
}

func (s *cappedServer) stop() {
	s.cancel()
	_ = s.cmd.Wait()
}

// explain stops the server, and adds what it logged to err.
func (s *cappedServer) explain(err error) error {
	s.cancel()
	<-s.logDone
	return fmt.Errorf("the server logged %q, and the client got: %w", s.log.String(), err)
}

func (r request) encode(id int) io.Reader {
	start := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"%s","params":`, id, r.method)
	return io.MultiReader(strings.NewReader(start), strings.NewReader(r.params), strings.NewReader("}\n"))
}

// exchange sends the requests without waiting for replies, calls beforeCollecting,
// and then returns the start of each reply.
func (s *cappedServer) exchange(requests []request, beforeCollecting func()) ([]string, error) {
	if s.url != "" {
		return s.exchangeHTTP(s.ctx, requests, beforeCollecting)
	}
	go s.send(requests)
	beforeCollecting()
	replies := make([]string, len(requests))
	for i := range replies {
		line, err := s.stdout.ReadSlice('\n')
		replies[i] = string(line[:min(len(line), replyHead)])
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = s.stdout.ReadSlice('\n')
		}
		if err != nil {
			return nil, err
		}
	}
	return replies, nil
}

// sendAndCancel gives the requests time to start their work, and then cancels them.
func (s *cappedServer) sendAndCancel(requests []request) {
	ctx, cancel := context.WithTimeout(s.ctx, time.Duration(scaled(1000, 50))*time.Millisecond)
	defer cancel()
	if s.url != "" {
		_, _ = s.exchangeHTTP(ctx, requests, func() {}) // It fails when the time is up.
		return
	}
	go func() { _, _ = io.Copy(io.Discard, s.stdout) }() // until the server is stopped
	s.send(requests)
	<-ctx.Done()
	for id := range requests {
		fmt.Fprintf(s.stdin, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
	}
}

func (s *cappedServer) send(requests []request) {
	for id, r := range requests {
		_, _ = io.Copy(s.stdin, r.encode(id)) // If this fails, so does reading.
	}
}

// exchangeHTTP has worstRequests connections, each with one request at a time.
func (s *cappedServer) exchangeHTTP(ctx context.Context, requests []request, beforeCollecting func()) ([]string, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: worstRequests}}
	defer client.CloseIdleConnections()
	replies, errs := make([]string, len(requests)), make([]error, worstRequests)
	collect := make(chan struct{})
	var senders sync.WaitGroup
	for sender := range worstRequests {
		senders.Go(func() {
			for i := sender; i < len(requests) && errs[sender] == nil; i += worstRequests {
				replies[i], errs[sender] = s.post(ctx, client, requests[i], collect)
			}
		})
	}
	beforeCollecting()
	close(collect)
	senders.Wait()
	return replies, cmp.Or(errs...)
}

func (s *cappedServer) post(ctx context.Context, client *http.Client, r request, collect <-chan struct{}) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, r.encode(1))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if r.method != "initialize" {
		req.Header.Set("Mcp-Protocol-Version", modern)
		req.Header.Set("Mcp-Method", r.method)
		req.Header.Set("Mcp-Name", r.uri)
	}
	res, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	<-collect
	head, err := io.ReadAll(io.LimitReader(res.Body, replyHead))
	if err == nil {
		_, err = io.Copy(io.Discard, res.Body)
	}
	return string(head), err
}

// waitUntilIdle returns how long the server went on working. It is idle once it
// has used under a tenth of a core for a second. It gives up after 25 seconds.
func (s *cappedServer) waitUntilIdle() time.Duration {
	const step, busyTicks = 200 * time.Millisecond, 2 // A tick is 10 ms.
	quiet := time.Duration(scaled(5, 1)) * step
	start := time.Now()
	lastBusy, ticks := start, s.cpuTicks()
	for time.Since(lastBusy) < quiet && time.Since(start) < 25*time.Second {
		time.Sleep(step)
		now := s.cpuTicks()
		if now-ticks >= busyTicks {
			lastBusy = time.Now()
		}
		ticks = now
	}
	return lastBusy.Sub(start)
}

// cpuTicks returns 0 for a server that has died, which peakMemory reports.
func (s *cappedServer) cpuTicks() int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.cmd.Process.Pid))
	_, afterName, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(afterName)
	if len(fields) < 13 {
		return 0
	}
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return user + system
}

// peakMemory returns the most bytes that the server has had resident.
func (s *cappedServer) peakMemory() (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	m := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if m == nil {
		return 0, errors.New("the server has died")
	}
	kB, err := strconv.Atoi(string(m[1]))
	return kB << 10, err
}
