// Runs 20 goroutines, each of which calls every function 5 times and makes a getppid outside after
// each call. It exits 0 only if all of them computed what they should.
package main

import (
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// Its frames outgrow the goroutine's stack, which is then moved. It makes one getppid at the bottom.
//
//go:noinline
func grows(depth int) int {
	var room [512]int

	room[depth] = depth
	if depth == 0 {
		syscall.Getppid()
		return 0
	}
	return grows(depth-1) + room[depth]
}

// It makes three getppids, and may be on another thread for each.
//
//go:noinline
func waits() {
	syscall.Getppid()
	time.Sleep(time.Millisecond)
	syscall.Getppid()
	runtime.Gosched()
	syscall.Getppid()
}

//go:noinline
func panics(now bool) {
	syscall.Getppid()
	if now {
		panic("as planned")
	}
}

//go:noinline
func recovers(now bool) (recovered bool) {
	defer func() { recovered = recover() != nil }()
	panics(now)
	return false
}

func main() {
	var all sync.WaitGroup

	runtime.GOMAXPROCS(4)
	for i := 0; i < 20; i++ {
		all.Add(1)
		go func() {
			defer all.Done()
			for call := 0; call < 5; call++ {
				waits()
				syscall.Getppid()
				if grows(10) != 55 || recovers(call == 2) != (call == 2) {
					os.Exit(1)
				}
				syscall.Getppid()
			}
		}()
	}
	all.Wait()
}
