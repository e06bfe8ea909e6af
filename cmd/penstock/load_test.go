package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func load(t *testing.T, args ...string) (stdout, stderr string, err error) {
	return tool(t, "", append([]string{"load"}, args...)...)
}

// folder writes pairs of a name and a content.
func folder(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // a bytes.Buffer takes everything
	_ = w.Close()
	return out.String()
}

func TestTheSampleLoadsOnce(t *testing.T) {
	lake := t.TempDir()
	const how = `format.CSV{FieldDelimiter: ",", Header: true, UniqueNames: true, SkipRepeatedHeaders: true, SkipBlankLines: true, SkipTrailingEmptyRows: true, ` +
		`DateOrder: "EITHER_ORDER"}`
	for _, want := range []string{"orders.csv: LOADED, 8 rows, read as " + how + "\n", "orders.csv: LOAD_SKIPPED, because it was loaded before\n"} {
		stdout, stderr, err := load(t, "-dir", lake, "../../examples/sample/orders.csv")
		if err != nil || stderr != want {
			t.Fatalf("got %q, %v; want %q", stderr, err, want)
		}
		for _, part := range []string{"Table orders has 8 rows", "Zürich", "TIMESTAMP_NTZ", "read_parquet([\n  '" + lake} {
			if !strings.Contains(stdout, part) {
				t.Errorf("no %q in:\n%s", part, stdout)
			}
		}
	}
}

func TestPrintsWhatTheFileHolds(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.csv", "zip,id,n,f,ok\n007,12345678901234567890,1,1e3,TRUE\n1,1,0.125,2,false\n",
			`{"zip":"007","id":12345678901234567890,"n":1,"f":1000,"ok":true} {"zip":"1","id":1,"n":0.125,"f":2,"ok":false}`},
		{"a.csv", "d,t,z,c\n2024-02-29,2024-01-01 10:00:00.50,2024-01-01T10:00:00+02:00,09:30:00\n",
			`{"d":"2024-02-29","t":"2024-01-01T10:00:00.5","z":"2024-01-01T08:00:00Z","c":"09:30:00"}`},
		{"a.txt", "\ufeffa; b\r\n1;x,y\r\n\r\n", `{"a":1,"b":"x,y"}`},
		{"a.tsv.gz", gzipped("a\tb\r1\t\r"), `{"a":1,"b":null}`},
		{"a.csv", "\xff\xfea\x00\n\x00\xe9\x00\n\x00", `{"a":"é"}`},
		{"a.csv", "\"a\",\"b\"\n\"1\",\"\"\n\"\",\"2\"\n", `{"a":1,"b":null} {"a":null,"b":2}`},
		{"a.csv", "a,b\n1,\"\"\n", `{"a":1,"b":""}`},
		{"a.json", "[{\"a\":1,\"v\":{\"k\": [1.50]}},\n {\"a\":\"x\",\"s\":\"<\\n\"}]", `{"a":1,"v":{"k":[1.50]},"s":null} {"a":"x","v":null,"s":"<\n"}`},
		{"a.csv", "id,note\n1,\"\"\n2,\"a \"\"2\"\"\"\n", `{"id":1,"note":""} {"id":2,"note":"a \"2\""}`},
		{"a.csv", "a,b,c\n1e2,1e2,12E3\n0.12345678901234567,0.30000000000000004,1\n",
			`{"a":"1e2","b":100,"c":"12E3"} {"a":"0.12345678901234567","b":0.30000000000000004,"c":"1"}`},
		{"a.json", "[1,2]\n[]\n", `{"document":[1,2]} {"document":[]}`},
		{"a.json", `{"a":{"b":1}}`, `{"a":{"b":1}}`},
		{"a.json", `[1,[2]]`, `{"document":1} {"document":[2]}`},
		{"late", strings.Repeat("{\"a\":1}\n", 150) + `{"a":1.5,"b":true}`, strings.Repeat(`{"a":1,"b":null} `, 150) + `{"a":1.5,"b":true}`},
	} {
		stdout, stderr, err := load(t, "-dir", "", "-print", filepath.Join(folder(t, c.name, c.text), c.name))
		if got := strings.ReplaceAll(strings.TrimSpace(stdout), "\n", " "); got != c.want || err != nil {
			t.Errorf("%q\n got %s\nwant %s\n%s%v", c.text, got, c.want, stderr, err)
		}
	}
}

func TestAFolderOfMixedFiles(t *testing.T) {
	dir := folder(t, "1.csv", "a,b\n1,x\n", "2.csv", "b;a\ny;2\n", "3.json", `{"A":3}`, ".hidden", "\x00")
	for range 2 {
		stdout, _, err := load(t, "-dir", filepath.Join(dir, "lake"), "-print", dir)
		if want := "{\"a\":1,\"b\":\"x\"}\n{\"a\":2,\"b\":\"y\"}\n{\"a\":3,\"b\":null}\n"; stdout != want || err != nil {
			t.Errorf("got %q, %v", stdout, err)
		}
	}
}

func TestAFolderLoadsWithoutItsUnfinishedFiles(t *testing.T) {
	dir := folder(t, "1.csv", "a\n1\n", "1.csv~", "a\n1\n", "2.csv.part", "a\n2\n", ".hidden", "\x00", "_SUCCESS", "")
	stdout, stderr, err := load(t, "-dir", "", "-print", dir)
	if stdout != "{\"a\":1}\n" || !strings.Contains(stderr, "2.csv.part: LOAD_SKIPPED") || err != nil {
		t.Errorf("got %q, %q, %v", stdout, stderr, err)
	}
}

func TestAFileThatIsBeingWrittenIsAnError(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells that a file is open")
	}
	dir := folder(t, "1.csv", "a\n1\n", "2.csv", "a\n2\n")
	writer, err := os.OpenFile(filepath.Join(dir, "2.csv"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }() // nothing was written
	if _, stderr, err := load(t, "-dir", "", dir); err == nil || err.Error() != "1 file did not load" {
		t.Errorf("got %q, %v", stderr, err)
	}
}

func TestARowOfWordsAddsNoColumns(t *testing.T) {
	lake, dir := t.TempDir(), folder(t, "1.csv", "name,city\nAl,Rome\n", "2.csv", "Bo,Oslo\nCy,Bern\n", "3.csv", "name,pet,car\nDi,cat,van\n")
	var stdout string
	for _, name := range []string{"1.csv", "2.csv", "3.csv"} {
		var err error
		stdout, _, err = load(t, "-dir", lake, "-table", "t", "-print", filepath.Join(dir, name))
		if (err != nil) != (name == "2.csv") || err != nil && !strings.Contains(err.Error(), "could be a header or data") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if want := `{"name":"Di","city":null,"pet":"cat","car":"van"}` + "\n"; !strings.HasSuffix(stdout, want) {
		t.Errorf("got %s", stdout)
	}
}

func TestOnError(t *testing.T) {
	dir := folder(t, "a.csv", "a,b\n1,2\n3\n")
	for mode, want := range map[string]struct{ stdout, err string }{
		"abort_statement": {"", `file "a.csv", line 3`},
		"CONTINUE":        {"{\"a\":1,\"b\":2}\n", ""},
		"skip_file":       {"", "1 file did not load"},
		"sometimes":       {"", `"sometimes" is not`},
	} {
		stdout, _, err := load(t, "-dir", "", "-print", "-on-error", mode, dir)
		if stdout != want.stdout || (err == nil) != (want.err == "") || err != nil && !strings.Contains(err.Error(), want.err) {
			t.Errorf("%s: got %q, %v", mode, stdout, err)
		}
	}
}

func TestAFileLoadsOnceItsEncodingIsGiven(t *testing.T) {
	lake, dir := t.TempDir(), folder(t, "a.csv", "id,name\n1,Wa\xb3\xeasa\n")
	_, _, err := load(t, "-dir", lake, dir)
	if err == nil || !strings.Contains(err.Error(), "line 2") || !strings.Contains(err.Error(), "Encoding") {
		t.Errorf("with no encoding: got %v", err)
	}
	_, _, err = load(t, "-dir", lake, "-encoding", "klingon", dir)
	if err == nil || !strings.Contains(err.Error(), `"klingon" is unknown`) {
		t.Errorf("with an unknown encoding: got %v", err)
	}
	stdout, _, err := load(t, "-dir", lake, "-encoding", "windows-1250", "-print", dir)
	if want := `{"id":1,"name":"Wałęsa"}` + "\n"; stdout != want || err != nil {
		t.Errorf("got %q, %v", stdout, err)
	}
}
