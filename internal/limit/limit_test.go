package limit_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nazik-go/nazik/internal/limit"
	"github.com/stretchr/testify/require"
)

func ExampleResolve() {
	for _, v := range []int{0, 7, limit.None, -2} {
		err := limit.Resolve("MaxDepth", &v, 10, 999)
		fmt.Println(v, err)
	}
	// Output:
	// 10 <nil>
	// 7 <nil>
	// 999 <nil>
	// -2 MaxDepth is -2: want a positive value, 0 for the default, or the constant for none
}

func TestNaNIsAMistake(t *testing.T) {
	require.ErrorContains(t, limit.Resolve("Rate", new(math.NaN()), 1, 2), "Rate is NaN")
}
