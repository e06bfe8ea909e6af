package format_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/testenv"
)

// xmlCompare checks that each file is read as expat reads it, or refused by both.
func xmlCompare(t *testing.T, paths []string) (refused int) {
	script := exec.CommandContext(t.Context(), testenv.Python(t), append([]string{"testdata/xml_peer.py"}, paths...)...)
	script.Stderr = t.Output()
	printed, err := script.Output()
	if err != nil {
		t.Fatal(err)
	}
	objects := decodeJSON(t, string(printed)).(map[string]any)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		got := input{text: string(text), format: format.XML{DisableAutoConvert: true}, columns: columns("v object")}.readEveryWay(t)
		if want := objects[path]; want == nil {
			if refused++; got.Fatal == nil && len(got.Rejects) == 0 {
				t.Errorf("%.500q should be refused: got %s", text, got)
			}
		} else if got.Fatal != nil || len(got.Rows) != 1 || !reflect.DeepEqual(decodeJSON(t, got.Rows[0][0]), want) {
			t.Errorf("%.500q\n got %.500s %v %v\nwant %.500v", text, got, got.Rejects, got.Fatal, want)
		}
	}
	return refused
}

func TestXMLCorpusAgreesWithExpat(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, "xml"), "*.xml"))
	if refused := xmlCompare(t, paths); refused != 1 || len(paths) < 18 {
		t.Errorf("%d of %d files were refused", refused, len(paths))
	}
}

const xmlProlog = `<?xml version="1.0"?><!DOCTYPE a [<!-- it's --><!ENTITY e "(&f;&#38;#60;)"><!ENTITY f 'say "&#xe9;"'>]>`

// xmlElement makes an element, which now and then has a fault.
func xmlElement(dice *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	text := func() (text string) {
		for range dice.IntN(4) {
			if text += pick("x", "1", " ", "\n", "\r\n", "\r", "\t", "é", "😀", `\`, ">", "&lt;", "&#10;", "&#13;", "&#x1F600;", "&e;", "&quot;"); dice.IntN(150) == 0 {
				text += pick("&", "&g;", "&#1;", "&#xD83D;", "&#;", "\xff", "\x01", "\uffff", "<", "</a>")
			}
		}
		return text
	}
	tag := pick("a", "b", "n:a", "é-1")
	element := "<" + tag
	for _, name := range []string{"a", "n:a", "xmlns:n"}[:dice.IntN(4)] {
		element += pick(" ", "\r\n\t") + name + pick("=", " = ") + fmt.Sprintf(pick(`"%s"`, `'%s'`), text())
	}
	if depth == 0 {
		return element + "/>"
	}
	element += ">"
	for range dice.IntN(5) {
		element += pick(text(), text(), xmlElement(dice, depth-1), xmlElement(dice, depth-1), "<![CDATA[<&g;\r\n]]>", "<!-- & -->", "<?p & ?>")
	}
	return element + "</" + tag + pick(">", "\n>")
}

func TestRandomXMLAgreesWithExpat(t *testing.T) {
	dir, dice := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	paths := make([]string, 300)
	for i := range paths {
		paths[i] = filepath.Join(dir, fmt.Sprint(i))
		if err := os.WriteFile(paths[i], []byte(xmlProlog+xmlElement(dice, 3)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if refused := xmlCompare(t, paths); refused == 0 || refused > len(paths)/2 {
		t.Errorf("%d of %d files were refused", refused, len(paths))
	}
}
