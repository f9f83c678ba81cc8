package kernel

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// The compilers' ways of saying where and what.
var (
	nagaLog   = regexp.MustCompile(`(?:line (?P<line>\d+), column (?P<column>\d+)|^(?P<line>\d+):(?P<column>\d+)): (?P<text>.*)`)
	chromeLog = regexp.MustCompile(`:(?P<line>\d+):(?P<column>\d+) error: (?P<text>.*)`)
	wgpuLog   = regexp.MustCompile(`(?s)error: (?P<text>[^\n]*).*?┌─ \w*:(?P<line>\d+):(?P<column>\d+)`)

	// wgpuMark finds a line of source that wgpu quotes and underlines.
	wgpuMark = regexp.MustCompile(`(?m)^ *(\d+) │.*\n *│[ │]*\^+ ?(.*)`)
)

// diagnose restates a compiler's log as an error in the user's source.
func (k *Kernel) diagnose(log string) error {
	for _, format := range []*regexp.Regexp{wgpuLog, chromeLog, nagaLog} {
		match := format.FindStringSubmatch(log)
		if match == nil {
			continue
		}
		field := map[string]string{}
		for i, name := range format.SubexpNames() {
			field[name] += match[i]
		}
		line, _ := strconv.Atoi(field["line"]) // a number too large leaves the place unsaid
		column, _ := strconv.Atoi(field["column"])
		if format == wgpuLog {
			return k.refine(log, line, column, field["text"])
		}
		return k.errorAt(line, column, field["text"])
	}
	return k.errorAt(0, 0, strings.Join(strings.Fields(log), " "))
}

// refine follows an error of wgpu's, which first names the function at fault,
// down to the last place that it marks and to the causes below that.
func (k *Kernel) refine(log string, line, column int, text string) error {
	marks := wgpuMark.FindAllStringSubmatchIndex(log, -1)
	if len(marks) == 0 {
		return k.errorAt(line, column, text)
	}
	last := marks[len(marks)-1]
	if marked, _ := strconv.Atoi(log[last[2]:last[3]]); marked != line {
		line, column = marked, 0
	}
	for rest := range strings.Lines(log[last[1]:]) {
		rest = strings.Trim(rest, " =│╰─^\n")
		if !strings.Contains(rest, "│") && !strings.HasPrefix(rest, "naga::") && !strings.Contains(text, rest) {
			text += ": " + rest
		}
	}
	return k.errorAt(line, column, strings.TrimPrefix(text, ": "))
}

func (k *Kernel) errorAtOffset(offset int, text string) error {
	before := k.source[:offset]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return k.errorAt(strings.Count(before, "\n")+1, column, text)
}

// maxQuote is the most characters of a line that an error repeats.
const maxQuote = 100

// errorAt quotes a line of the source. Lines and columns count from 1, and 0
// stands for unknown.
func (k *Kernel) errorAt(line, column int, text string) error {
	lines := strings.Split(k.source, "\n")
	if line < 1 || line > len(lines) {
		return engine.Errorf(tensor.ErrArgument, "%s: %s", k.name, text)
	}
	place := k.name + ":" + strconv.Itoa(line)
	if column > 0 {
		place += ":" + strconv.Itoa(column)
	}
	return engine.Errorf(tensor.ErrArgument, "%s: %s, in %#.*q", place, text, maxQuote, strings.TrimSpace(lines[line-1]))
}
