package main

import (
	"fmt"
	"slices"
)

// A Bug is a mistake that the operator can make on purpose. None shows on a healthy cluster.
type Bug string

const (
	// The pod gets a random name, which is then noted in the status. If the reply to its creation is
	// lost, a second pod is made.
	DuplicateChild Bug = "duplicate-child"
	// The finalizer is added after the catalog entry that it guards. If the Report is deleted in
	// between, the entry stays for ever.
	LateFinalizer Bug = "late-finalizer"
	// A 409 is ignored, although the change that caused it wakes nobody.
	SwallowedConflict Bug = "swallowed-conflict"
	// The Report fails for good because the cache does not have its source yet.
	StaleCache Bug = "stale-cache"
	// The Report becomes Done only if its pod has been seen Running.
	PassingState Bug = "passing-state"
)

var bugs = []Bug{DuplicateChild, LateFinalizer, SwallowedConflict, StaleCache, PassingState}

func parseBug(name string) (Bug, error) {
	if name != "" && !slices.Contains(bugs, Bug(name)) {
		return "", fmt.Errorf("there is no bug %q; the bugs are %v", name, bugs)
	}
	return Bug(name), nil
}
