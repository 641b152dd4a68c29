#!/usr/bin/env bats
# Windows in the runtimes of Go and Python.

load ../system/inside

@test "a stripped Go program's functions go by their own names, and by a package's glob" {
	need_engine
	need_program go
	GOCACHE=$PWD/cache go build -ldflags '-s -w' -o goroutines "$SOURCES/tests/workloads/goroutines.go"
	count --in 'func:grows,main.wai*' -e "$GETPPID" -- ./goroutines
	equal "$(calls_in grows) $(calls_in main.waits)" '[100,100,1,1] [100,300,3,3]'
}

@test "Python's static probes, which have semaphores, enclose its garbage collections" {
	need_engine
	grep -qs stapsdt /usr/bin/python3 || skip '/usr/bin/python3 has no static probes'
	cp /usr/bin/python3 python
	count --in usdt:python:gc-start..gc-done -e "$GETPPID" -- ./python -c '
import gc, os
class Cycle:
    def __init__(self): self.own = self
    def __del__(self): os.getppid()
for _ in range(5):
    Cycle()
    gc.collect()
    os.getppid()'
	equal "$(event "$GETPPID") $(event "$GETPPID" whole_run)" '5 10'
	equal "$(row gc__start..gc__done .unfinished)" 0
}
