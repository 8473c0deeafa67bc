package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// inspectProduct visits every node of the manager's source files, which leaves out tests and comments.
func inspectProduct(root string, visit func(ast.Node) bool) error {
	for _, dir := range []string{"api", "cmd", "controllers", "internal"} {
		err := filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err == nil {
				ast.Inspect(file, visit)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// stringOf is the value of a string literal, and empty for any other node.
func stringOf(node ast.Node) string {
	literal, ok := node.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value) // The parser has checked it.
	return text
}

// Mentions are the matches of a pattern in the string literals of a release's manager.
func Mentions(root string, pattern *regexp.Regexp) (map[string]bool, error) {
	found := map[string]bool{}
	return found, inspectProduct(root, func(node ast.Node) bool {
		for _, match := range pattern.FindAllString(stringOf(node), -1) {
			found[match] = true
		}
		return true
	})
}

// Reasons compares the reasons that the code in two source folders uses. A constant that nothing uses keeps the Go API
// whole, but is never reported.
func Reasons(before, after string) ([]string, error) {
	return compare("reason", before, after, usedReasons)
}

func usedReasons(root string) (map[string]bool, error) {
	values, used := map[string]string{}, map[string]bool{}
	err := inspectProduct(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ValueSpec:
			if name := node.Names[0].Name; strings.HasPrefix(name, "Reason") && len(node.Values) == 1 && stringOf(node.Values[0]) != "" {
				values[name] = stringOf(node.Values[0])
				return false
			}
		case *ast.Ident:
			used[node.Name] = true
		}
		return true
	})
	reasons := map[string]bool{}
	for name, value := range values {
		if used[name] {
			reasons[value] = true
		}
	}
	return reasons, err
}
