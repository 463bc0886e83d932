package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"sort"
	"strings"
)

// giveWay renames what the tests declare where the code declares the same name: no submission can know theirs.
func giveWay(folder string, code, tests []string) {
	positions := token.NewFileSet()
	inCode, trees := declared(parseAll(positions, folder, code)), parseAll(positions, folder, tests)
	inTests := declared(trees)
	for path, tree := range trees {
		unresolved := map[*ast.Ident]bool{}
		for _, name := range tree.Unresolved {
			unresolved[name] = true
		}
		var ends []int
		ast.Inspect(tree, func(node ast.Node) bool {
			name, ok := node.(*ast.Ident)
			if ok && inCode[name.Name] && inTests[name.Name] && !testName.MatchString(name.Name) {
				if unresolved[name] || name.Obj != nil && name.Obj == tree.Scope.Lookup(name.Name) {
					ends = append(ends, positions.Position(name.End()).Offset)
				}
			}
			return true
		})
		if len(ends) > 0 {
			insertAt(path, ends, "_OfTheTests")
		}
	}
}

// parseAll leaves out what does not parse, for the compiler to complain of.
func parseAll(positions *token.FileSet, folder string, names []string) map[string]*ast.File {
	trees := map[string]*ast.File{}
	for _, name := range names {
		path := filepath.Join(folder, name)
		if tree, err := parser.ParseFile(positions, path, nil, 0); err == nil {
			trees[path] = tree
		}
	}
	return trees
}

func declared(trees map[string]*ast.File) map[string]bool {
	names := map[string]bool{}
	for _, tree := range trees {
		for name := range tree.Scope.Objects {
			names[name] = true
		}
	}
	return names
}

func insertAt(path string, offsets []int, text string) {
	source, err := os.ReadFile(path)
	check(err)
	sort.Ints(offsets)
	var changed strings.Builder
	done := 0
	for _, offset := range offsets {
		changed.Write(source[done:offset])
		changed.WriteString(text)
		done = offset
	}
	changed.Write(source[done:])
	check(os.WriteFile(path, []byte(changed.String()), 0o644))
}
