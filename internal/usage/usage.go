// Package usage is the one vocabulary for what a site says about search and AI,
// which robots and meta both export.
package usage

import (
	"fmt"
	"slices"
)

// Permission is a site's answer about one use of its content.
type Permission uint8

// The answers, from the least restrictive to the most.
const (
	Unstated Permission = iota
	Yes
	No
)

var names = []string{Unstated: "unstated", Yes: "yes", No: "no"}

// String returns "unstated", "yes" or "no".
func (p Permission) String() string {
	if p > No {
		return fmt.Sprintf("Permission(%d)", uint8(p))
	}
	return names[p]
}

// MarshalText returns what String does.
func (p Permission) MarshalText() ([]byte, error) {
	if p > No {
		return nil, fmt.Errorf("%v is not unstated, yes or no", p)
	}
	return []byte(names[p]), nil
}

// UnmarshalText reads what MarshalText writes.
func (p *Permission) UnmarshalText(text []byte) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("permission %q is not unstated, yes or no", text)
	}
	*p = Permission(i)
	return nil
}

// Usage is what a site says about each use. The zero value states nothing.
type Usage struct {
	Search  Permission `json:"search,omitzero"`   // a search index, with links and short excerpts
	AIInput Permission `json:"ai_input,omitzero"` // input to a model as it answers
	AITrain Permission `json:"ai_train,omitzero"` // training or fine-tuning a model
}

// Merge combines two statements: for each use, No beats Yes, and Yes beats Unstated.
func (u Usage) Merge(other Usage) Usage {
	return Usage{
		Search:  max(u.Search, other.Search),
		AIInput: max(u.AIInput, other.AIInput),
		AITrain: max(u.AITrain, other.AITrain),
	}
}
