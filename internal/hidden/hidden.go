// Package hidden says which staged files are no data to load: unfinished files,
// what other tools write beside their data, and the files of other tools' tables.
package hidden

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/loadmeta"
)

// The endings that editors, browsers and transfer tools give to a file that they have not finished.
var unfinishedEndings = []string{".tmp", ".part", ".partial", ".filepart", ".crdownload", "~"}

const uuid = `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`

// What other tools write beside their data: the folders of tasks that have not
// committed, and markers, summaries, checksums and manifests. The group that
// matches is the mark. Other names that start with an underscore are data, as an
// unload's __NULL__ folder is.
var (
	jobFolder = regexp.MustCompile(`^(_temporary|__magic|\.spark-staging|\.hive-staging)(?:$|[-_](?:job-|hive_|[[:xdigit:]]{8}))` +
		`|^(_spark_metadata|_symlink_format_manifest|_impala_insert_staging|__MACOSX)$`)
	jobFile = regexp.MustCompile(`^(_SUCCESS|_metadata|_common_metadata|_started|_orc_acid_version|_metadata_acid|\.DS_Store)$` +
		`|^(_started_|_committed_)(?:vacuum)?\d+$|^(\.hoodie_partition_metadata)`)
	// Hadoop's stand-in for a folder on S3, and the name under which "hadoop fs -put" writes.
	jobEndings = []string{"_$folder$", "._COPYING_"}

	checksumEndings = []string{".crc", ".crc32", ".crc32c", ".sfv", ".md5", ".sha1", ".sha256", ".sha512", ".md5sum", ".sha256sum"}
	sidecarNames    = []string{
		"MD5SUMS", "SHA1SUMS", "SHA256SUMS", "SHA512SUMS", "checksums.txt", "md5sums.txt", "sha256sums.txt", "manifest.checksum",
		"_SUCCESS.json", "Thumbs.db", "desktop.ini",
	}

	// The lists of files that Athena, S3 Inventory and DynamoDB write, where the path leaves no doubt.
	manifestEndings = []string{"-manifest.csv", ".metadata", "/symlink.txt", "/manifest-summary.json", "/manifest-files.json"}
	manifestPath    = regexp.MustCompile(`(?:^|/)(?:` + uuid + `(-manifest)\.csv|` + uuid + `(?:\.csv|\.txt)?(\.metadata)` +
		`|hive/dt=[\d-]+/(symlink)\.txt|AWSDynamoDB/[^/]+/(manifest)-(?:summary|files)\.json)$`)
)

// Punctuation has a character of every folder's mark, so a folder with none of these is never skipped.
const Punctuation = "._~"

// mark is the text that makes a path no data.
type mark struct {
	reason loadmeta.Reason
	last   int // the index in the path of the text's last byte
}

// Is reports whether a pipe skips a path that has the prefix.
func Is(prefix, path string) bool { return Rules{Prefix: prefix, Unfinished: true}.Reason(path) != "" }

// Rules are what a COPY or a query asks for.
type Rules struct {
	// Prefix asks for each file or folder that it names in full.
	Prefix string
	// Pattern, which may be nil, asks for the names whose marks it spells out.
	Pattern *regexp.Regexp
	// Unfinished also skips hidden and unfinished names. The files of jobs always are.
	Unfinished bool
}

// Reason says why a path that fits the prefix and the pattern is skipped, if it is.
func (r Rules) Reason(path string) loadmeta.Reason {
	for m := range marks(r.Prefix, path) {
		if m.reason == loadmeta.Unfinished && !r.Unfinished {
			continue
		}
		if !r.spellsOut(path, m) {
			return m.reason
		}
	}
	return ""
}

// spellsOut reports whether the pattern matches the path only because of the
// mark. So `.*[.]part` asks for a.csv.part, and `.*` does not.
func (r Rules) spellsOut(path string, m mark) bool {
	return r.Pattern != nil && !r.Pattern.MatchString(path[:m.last]+"x"+path[m.last+1:])
}

// marks yields a mark for each part of the path that has one, past those that the prefix names.
func marks(prefix, path string) iter.Seq[mark] {
	return func(yield func(mark) bool) {
		start := 0
		for part := range strings.SplitSeq(path, "/") {
			end := start + len(part)
			if end > len(prefix) {
				m := markOf(part, end < len(path))
				m.last += start
				if m.reason != "" && !yield(m) {
					return
				}
			}
			start = end + 1
		}
		if len(path) > len(prefix) && hasEnding(path, manifestEndings) {
			if end := markEnd(manifestPath, path); end > 0 {
				yield(mark{loadmeta.JobFile, end - 1})
			}
		}
	}
}

func markOf(name string, isFolder bool) mark {
	if end := jobMarkEnd(name, isFolder); end > 0 {
		return mark{loadmeta.JobFile, end - 1}
	}
	if strings.HasPrefix(name, ".") {
		return mark{loadmeta.Unfinished, 0}
	}
	if hasEnding(name, unfinishedEndings) {
		return mark{loadmeta.Unfinished, len(name) - 1}
	}
	return mark{}
}

// jobMarkEnd returns where the text ends that shows a name to be a job's, or 0.
func jobMarkEnd(name string, isFolder bool) int {
	if hasEnding(name, jobEndings) {
		return len(name)
	}
	if !isFolder && (hasEnding(name, checksumEndings) || slices.Contains(sidecarNames, name)) {
		return len(name)
	}
	if !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") {
		return 0
	}
	if isFolder {
		return markEnd(jobFolder, name)
	}
	return markEnd(jobFile, name)
}

// markEnd returns the end of the one group that matches, or 0.
func markEnd(marked *regexp.Regexp, text string) int {
	bounds := marked.FindStringSubmatchIndex(text)
	if bounds == nil {
		return 0
	}
	return slices.Max(bounds[2:])
}

func hasEnding(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool {
		// Most names differ in their last byte, whatever its case.
		const lowerCase = 0x20
		return len(name) >= len(ending) && name[len(name)-1]|lowerCase == ending[len(ending)-1]|lowerCase &&
			strings.EqualFold(name[len(name)-len(ending):], ending)
	})
}
