package storetest_test

import (
	"testing"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/storetest"
	"github.com/nazik-go/nazik/internal/localstore"
)

func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) frontier.Store { return localstore.NewMemory() })
}
