package state

import (
	"slices"
	"unique"
)

// chain is an immutable list that takes one word. Equal chains share their memory, and are equal under ==. The zero value is empty.
type chain[T comparable] struct{ first unique.Handle[link[T]] }

type link[T comparable] struct {
	item T
	next unique.Handle[link[T]]
}

func chainOf[T comparable](items []T) chain[T] {
	var c chain[T]
	for _, item := range slices.Backward(items) {
		c.first = unique.Make(link[T]{item: item, next: c.first})
	}
	return c
}

func (c chain[T]) isEmpty() bool { return c == chain[T]{} }

func (c chain[T]) items() []T {
	var items []T
	for ; !c.isEmpty(); c.first = c.first.Value().next {
		items = append(items, c.first.Value().item)
	}
	return items
}
