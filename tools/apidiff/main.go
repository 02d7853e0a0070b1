// Command apidiff prints, as a JSON list, how a package's exported API differs between two copies of a module.
// The caller judges the changes: it exits 1 only if it could not compare.
//
//	apidiff OLD_MODULE_DIR NEW_MODULE_DIR PACKAGE
//
// The comparison is that of golang.org/x/exp/cmd/apidiff. That command cannot be used as it is, because it reports a
// type that moved to another package and left an alias as incompatible, and does not compare its fields and methods.
//
// Imports: none.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"os"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "apidiff:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 3 {
		return errors.New("usage: apidiff OLD_MODULE_DIR NEW_MODULE_DIR PACKAGE")
	}
	changes, err := compare(args[0], args[1], args[2])
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(changes)
}

func compare(oldDir, newDir, path string) ([]apidiff.Change, error) {
	before, err := load(oldDir, path)
	if err != nil {
		return nil, err
	}
	after, err := load(newDir, path)
	if err != nil {
		return nil, err
	}
	return apidiff.Changes(before, after).Changes, nil
}

// load returns a package of the module in dir, as if it declared every type that it takes from the rest of that module.
func load(dir, path string) (*types.Package, error) {
	config := &packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}
	loaded, err := packages.Load(config, path)
	if err != nil {
		return nil, fmt.Errorf("loading %s in %s: %w", path, dir, err)
	}
	if len(loaded) != 1 {
		return nil, fmt.Errorf("%s names %d packages in %s, and must name one", path, len(loaded), dir)
	}
	pkg := loaded[0]
	if len(pkg.Errors) > 0 {
		return nil, fmt.Errorf("loading %s in %s: %w", path, dir, pkg.Errors[0])
	}

	// For a package that is read from export data, Imports includes the indirect ones that its API refers to.
	for _, imported := range pkg.Types.Imports() {
		if strings.HasPrefix(imported.Path(), pkg.Module.Path+"/") {
			moveTypes(imported, pkg.Types)
		}
	}
	return pkg.Types, nil
}

// moveTypes makes the types of one package say that they belong to another, since apidiff looks inside only the types of
// the package that it compares. Each keeps its identity, so two types of one name stay distinct.
func moveTypes(from, to *types.Package) {
	for _, name := range from.Scope().Names() {
		if typeName, ok := from.Scope().Lookup(name).(*types.TypeName); ok {
			// There is no setter for the package, and every use of the type shares this pointer.
			*typeName = *types.NewTypeName(typeName.Pos(), to, name, typeName.Type())
		}
	}
}
