// Waits in the kernel through Go's standard library, from two callers.
package main

import "syscall"

func doze() {
	_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 1000000}, nil) // the site of doze
}

//go:noinline
func often() {
	for i := 0; i < 60; i++ {
		doze()
	}
}

//go:noinline
func seldom() {
	for i := 0; i < 20; i++ {
		doze()
	}
}

func main() {
	often()
	seldom()
}
