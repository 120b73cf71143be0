package daemonset

import (
	"slices"
	"strings"
)

// A nodeState is where one node is in a rollout.
type nodeState int

const (
	updated       nodeState = iota
	cutOff                  // offline, perhaps because of the new pod; see isCutOff
	offline                 // not ready, or gone
	noPod                   // no live pod
	severalPods             // several live pods
	starting                // a current pod that is not available
	failing                 // an old pod that is not Ready
	unschedulable           // an old pod that Kubernetes would not create again
	outdated                // an old pod that is Ready
	numNodeStates
)

// isDown reports whether every node in this state counts against the budget.
func (s nodeState) isDown() bool {
	return s == cutOff || s == noPod || s == severalPods || s == starting || s == failing
}

// nodesByState lists the names of the nodes in each state, in the order of compareNames.
type nodesByState [numNodeStates][]string

// add takes over the lists of more, which may be in any order.
func (n *nodesByState) add(more nodesByState) {
	for state, names := range more {
		slices.SortFunc(names, compareNames)
		if len(n[state]) == 0 {
			n[state] = names
			continue
		}
		for _, name := range names {
			at, _ := slices.BinarySearchFunc(n[state], name, compareNames)
			n[state] = slices.Insert(n[state], at, name)
		}
	}
}

func (n *nodesByState) remove(name string) {
	for state, names := range n {
		if at, found := slices.BinarySearchFunc(names, name, compareNames); found {
			n[state] = slices.Delete(names, at, at+1)
			return
		}
	}
}

// compareNames puts edge-9 before edge-12.
func compareNames(a, b string) int {
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	if order := strings.Compare(strings.TrimRightFunc(a, isDigit), strings.TrimRightFunc(b, isDigit)); order != 0 {
		return order
	}
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}
