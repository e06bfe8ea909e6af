package manual_test

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

var (
	citedTest    = regexp.MustCompile("`((?:Test|Fuzz)[A-Z]\\w+)`")
	declaredTest = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz)\w+)\(`)
)

func TestCitedTestsExist(t *testing.T) {
	files, declared := checkout(t), map[string]bool{}
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(files, name)
		for _, match := range declaredTest.FindAllSubmatch(source, -1) {
			declared[string(match[1])] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range pages(t, files) {
		for i, line := range p.prose {
			for _, match := range citedTest.FindAllStringSubmatch(line, -1) {
				if !declared[match[1]] {
					t.Errorf("%s:%d: there is no %s", p.name, i+1, match[1])
				}
			}
		}
	}
}
