// A language server parses a document again after each edit, always into the same token.FileSet. It replaces the old
// syntax tree, but the set keeps a token.File with a table of lines for every version. The open documents, their
// current trees and the symbol index are healthy. The expectation is model-labelled.
//
// needs: golang-go
// build: cp "$SRC" main.go && GOFLAGS= go build -o "$OUT" main.go
// run: GOTRACEBACK=crash exec "$OUT" "$TRUTH" 2>/dev/null
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"os"
	"runtime"
	"strings"
	"time"
)

const cause = `token\.File|\bpositions\b`

type Document struct {
	Path, Text string
	Tree       *ast.File
}

type Symbol struct {
	Package, Signature string
}

type Workspace struct {
	positions *token.FileSet
	documents []*Document
	symbols   map[string]*Symbol
}

func (w *Workspace) didChange(document *Document, version int) {
	tree, err := parser.ParseFile(w.positions, document.Path, fmt.Sprintln(document.Text, "// edit", version), 0)
	if err != nil {
		panic(err)
	}
	document.Tree = tree
}

func source(functions int) string {
	var text strings.Builder
	text.WriteString("package billing\n")
	for i := 0; i < functions; i++ {
		fmt.Fprintf(&text, "\n%sfunc Rate%d() int {\n\treturn %d\n}\n", strings.Repeat("// A rule.\n", 30), i, i)
	}
	return text.String()
}

func main() {
	workspace := &Workspace{positions: token.NewFileSet(), symbols: map[string]*Symbol{}}
	for i := 0; i < 50000; i++ {
		workspace.symbols[fmt.Sprint("Handle", i)] = &Symbol{fmt.Sprint("shop/part", i%400), fmt.Sprint("func() T", i)}
	}
	for i := 0; i < 80; i++ {
		document := &Document{Path: fmt.Sprintf("/src/billing/rates%d.go", i), Text: source(30 + i)}
		workspace.documents = append(workspace.documents, document)
		workspace.didChange(document, 0)
	}
	before := inUse()
	for edit := 1; edit <= 2800; edit++ {
		workspace.didChange(workspace.documents[edit%80], edit)
	}
	hold(inUse() - before)
	runtime.KeepAlive(workspace)
}

func inUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func hold(size uint64) {
	if err := os.WriteFile(os.Args[1], []byte(fmt.Sprintf("cause\t%s\t%d\t30\n", cause, size)), 0o644); err != nil {
		panic(err)
	}
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
	time.Sleep(3 * time.Second) // lets a signal finish writing a core
}
