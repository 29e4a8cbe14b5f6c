package bench

import "time"

// cpuOf returns the CPU time that the whole process spends while f runs.
func cpuOf(f func()) time.Duration {
	before := cpuTime()
	f()
	return cpuTime() - before
}
