package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const patience = 30 * time.Second

// notifiedClient returns a client that reports each update, and each
// acknowledged subscription, on a channel. It drops those that do not fit.
func notifiedClient(updated, acknowledged chan<- struct{}) *mcp.Client {
	offer := func(ch chan<- struct{}) {
		select {
		case ch <- struct{}{}:
		default:
		}
	}
	client := mcp.NewClient(impl, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { offer(updated) },
	})
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "notifications/subscriptions/acknowledged" {
				offer(acknowledged)
			}
			return next(ctx, method, req)
		}
	})
	return client
}

func subscribe(session *mcp.ClientSession, uri string, acknowledged <-chan struct{}) error {
	if err := session.Subscribe(context.Background(), &mcp.SubscribeParams{URI: uri}); err != nil {
		return err
	}
	if session.InitializeResult().ProtocolVersion == modern {
		return await(acknowledged, 1)
	}
	return nil
}

func await(ch <-chan struct{}, count int) error {
	deadline := time.NewTimer(patience)
	defer deadline.Stop()
	for range count {
		select {
		case <-ch:
		case <-deadline.C:
			return errors.New("a notification did not arrive")
		}
	}
	return nil
}

func benchFanout() error {
	for _, version := range []string{modern, legacy} {
		if err := benchFanoutUnder(version); err != nil {
			return err
		}
	}
	return nil
}

func benchFanoutUnder(version string) error {
	const subscribers = 1000
	mux, err := newMux(1, "")
	if err != nil {
		return err
	}
	server, uri := mux.NewServer(impl, nil), fmt.Sprintf(uriFormat, 0)
	updated, acknowledged := make(chan struct{}, subscribers), make(chan struct{}, 1)
	client := notifiedClient(updated, acknowledged)
	for range subscribers {
		session, err := connect(server, client, version)
		if err != nil {
			return err
		}
		defer session.Close()
		if err := subscribe(session, uri, acknowledged); err != nil {
			return err
		}
	}
	took := make([]float64, 21)
	if *once {
		took = took[:1]
	}
	for i := range took {
		time.Sleep(100 * time.Millisecond) // past NotifyInterval
		start := time.Now()
		if err := errors.Join(mux.Notify(uri), await(updated, subscribers)); err != nil {
			return err
		}
		took[i] = float64(time.Since(start))
	}
	slices.Sort(took)
	fmt.Printf("one change to 1,000 connections, protocol %s: median %s, worst %s\n", version, duration(took[len(took)/2]), duration(took[len(took)-1]))
	return nil
}
