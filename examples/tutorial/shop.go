package main

import (
	"fmt"
	"slices"
	"sync"
)

type order struct {
	ID     string `json:"id"`
	Item   string `json:"item"`
	Count  int    `json:"count"`
	Status string `json:"status"`
}

// A shop stands in for a database. It knows nothing of MCP.
type shop struct {
	mu     sync.Mutex
	orders []order // by ID
}

func newShop() *shop {
	s := &shop{}
	items := []string{"mug", "plate", "bowl"}
	for i := range 120 {
		s.orders = append(s.orders, order{ID: fmt.Sprintf("A%03d", i+1), Item: items[i%len(items)], Count: 1 + i%4, Status: "open"})
	}
	return s
}

func (s *shop) order(id string) (order, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.orders, func(o order) bool { return o.ID == id }); i >= 0 {
		return s.orders[i], true
	}
	return order{}, false
}

// ordersAfter returns up to limit orders that follow an ID. The status "" is any.
func (s *shop) ordersAfter(id, status string, limit int) []order {
	s.mu.Lock()
	defer s.mu.Unlock()
	var page []order
	for _, o := range s.orders {
		if o.ID > id && (status == "" || o.Status == status) && len(page) < limit {
			page = append(page, o)
		}
	}
	return page
}

// sold adds up the orders of at least minCount of an item, if the shop has it.
func (s *shop) sold(item string, minCount int) (sold int, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.orders {
		ok = ok || o.Item == item
		if o.Item == item && o.Count >= minCount {
			sold += o.Count
		}
	}
	return sold, ok
}

func (s *shop) ship(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.orders, func(o order) bool { return o.ID == id }); i >= 0 {
		s.orders[i].Status = "shipped"
	}
}
