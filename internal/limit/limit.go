// Package limit reads the limits in a Config. Everywhere in nazik 0 means the
// default, [None] means no limit, and any other negative value is a mistake.
package limit

import (
	"fmt"
	"math"
)

// None is the value behind every package's NoLimit and NoDelay.
const None = -1

// Resolve replaces *v by def if it is 0 and by none if it is [None]. Any other
// negative value gives an error that names the field.
func Resolve[T ~int | ~int64 | ~float64](field string, v *T, def, none T) error {
	switch {
	case *v == 0:
		*v = def
	case *v == None:
		*v = none
	case *v < 0 || math.IsNaN(float64(*v)):
		return fmt.Errorf("%s is %v: want a positive value, 0 for the default, or the constant for none", field, *v)
	}
	return nil
}
