package loadmeta

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"testing"
)

func TestEveryReasonHasACodeOfItsOwn(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "outcome.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for node := range ast.Preorder(file) {
		constant, ok := node.(*ast.ValueSpec)
		if !ok {
			continue
		}
		if typeName, ok := constant.Type.(*ast.Ident); !ok || typeName.Name != "Reason" {
			continue
		}
		found++
		sentence, err := strconv.Unquote(constant.Values[0].(*ast.BasicLit).Value)
		if err != nil {
			t.Fatal(err)
		}
		if reason := Reason(sentence); reasonOf(reasonCodes[reason]) != reason {
			t.Errorf("%s needs a code in reasonCodes", constant.Names[0])
		}
	}
	if found != len(reasonCodes) {
		t.Errorf("there are %d reasons and %d codes", found, len(reasonCodes))
	}
}
