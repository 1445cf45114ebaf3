// Joins each use of a package-level name to the file that declares it, with go/types, for this platform's build.
package main

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	positions = token.NewFileSet()
	standard  = importer.ForCompiler(positions, "source", nil)
	folders   = map[string]*build.Package{}
	checked   = map[string]*types.Package{}
)

type project struct{}

func (project) Import(path string) (*types.Package, error) {
	folder := folders[path]
	if folder == nil {
		return standard.Import(path)
	}
	if checked[path] == nil {
		checked[path] = check(path, folder.Dir, folder.GoFiles)
	}
	return checked[path], nil
}

func check(path, folder string, names []string) *types.Package {
	var files []*ast.File
	for _, name := range names {
		file, _ := parser.ParseFile(positions, filepath.Join(folder, name), nil, 0)
		files = append(files, file)
		fmt.Println(filepath.Join(folder, name))
	}
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	// Other modules are absent, so errors are expected.
	result, _ := (&types.Config{Importer: project{}, Error: func(error) {}}).Check(path, positions, files, &info)
	for name, object := range info.Uses {
		if object.Pkg() == nil || !object.Pos().IsValid() {
			continue
		}
		from, to := positions.File(name.Pos()).Name(), positions.File(object.Pos()).Name()
		if object.Parent() == object.Pkg().Scope() && from != to && !filepath.IsAbs(to) {
			fmt.Printf("%s\t%s\n", from, to)
		}
	}
	return result
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		folder := filepath.Dir(lines.Text())
		if found, err := build.ImportDir(folder, 0); err == nil {
			folders[importPath(folder)] = found
		}
	}
	for path, folder := range folders {
		plain, _ := project{}.Import(path)
		// External tests see the package together with its internal tests.
		checked[path] = check(path, folder.Dir, slices.Concat(folder.GoFiles, folder.TestGoFiles))
		tested := checked[path]
		checked[path] = plain
		for _, imported := range folder.XTestImports {
			project{}.Import(imported)
		}
		checked[path] = tested
		check(path+"_test", folder.Dir, folder.XTestGoFiles)
		checked[path] = plain
	}
}

func importPath(folder string) string {
	if manifest, err := os.ReadFile(filepath.Join(folder, "go.mod")); err == nil {
		return string(regexp.MustCompile(`(?m)^module (\S+)`).FindSubmatch(manifest)[1])
	}
	return importPath(filepath.Dir(folder)) + "/" + filepath.Base(folder)
}
