//go:build js

// Guest behaves as its first argument says.
package main

import (
	"os"
	"syscall/js"
)

func main() {
	switch os.Args[1] {
	case "echo":
		os.Stdout.WriteString("\xc3")
		os.Stdout.WriteString("\xa9 " + os.Args[2] + " " + os.Getenv("WEFT_WORD") + os.Getenv("HOME"))
		os.Stderr.WriteString("aside")
		os.Exit(7)
	case "throw":
		js.Global().Call("setTimeout", "throw new Error('from a timer')")
		js.Global().Call("setTimeout", js.FuncOf(func(js.Value, []js.Value) any { return nil }), 60_000)
		select {}
	case "leave":
		js.Global().Get("location").Call("replace", "about:blank")
		js.Global().Call("setTimeout", js.FuncOf(func(js.Value, []js.Value) any { return nil }), 60_000)
		select {}
	case "spin":
		for {
		}
	}
}
