package yamledit

import (
	"bytes"
	"regexp"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// commentStart matches the start of a comment, and also the same characters within a string.
var commentStart = regexp.MustCompile(`\s#`)

func hasComment(text []byte) bool {
	return bytes.Contains(text, []byte("#")) && commentStart.Match(text)
}

// startsLine reports whether only white space comes before an offset on its line.
func (r *rewriter) startsLine(at int) bool { return yamltree.IsBlank(r.Text[r.LineStart(at):at]) }

// endsLine reports whether at most a comma and a comment come after an offset on its line.
func (r *rewriter) endsLine(at int) bool {
	rest := bytes.TrimLeft(r.Text[at:r.LineEnd(at)], " \t")
	return yamltree.IsBlank(bytes.TrimPrefix(rest, []byte(",")))
}

// startOfLinesAbove returns the start of the run of lines that pass a test and stand right above
// the line of an offset. The run stays after previousEnd, which is -1 if nothing bounds it.
func (r *rewriter) startOfLinesAbove(at, previousEnd int, test func(line []byte) bool) int {
	start := r.LineStart(at)
	for start > 0 {
		above := r.LineStart(start - 1)
		if above <= previousEnd || !test(r.Text[above:start]) {
			break
		}
		start = above
	}
	return start
}

// startOfCommentLines returns the start of the comment lines right above an offset's line, or else of that line.
func (r *rewriter) startOfCommentLines(at, previousEnd int) int {
	isComment := func(line []byte) bool { return bytes.HasPrefix(bytes.TrimLeft(line, " \t"), []byte("#")) }
	return r.startOfLinesAbove(at, previousEnd, isComment)
}

// hasCommentAbove reports whether there is a comment above the entry at start, even with blank lines between them.
func (r *rewriter) hasCommentAbove(start, previousEnd int) bool {
	if !r.startsLine(start) {
		return false
	}
	above := r.Text[r.startOfLinesAbove(start, previousEnd, yamltree.IsBlank):start]
	return bytes.Contains(above, []byte("#"))
}

// removeLines removes the lines of the entry in Text[start:end], and the comments right above it.
// The entry must not be on the source's first line.
func (r *rewriter) removeLines(start, end, previousEnd int) {
	newlineBefore := r.startOfCommentLines(start, previousEnd) - 1
	r.replace(newlineBefore, r.LineEnd(end), "")
}

// needsWholeLines reports whether a collection in brackets has entries that own their
// comments, and gives each entry lines of its own.
func (r *rewriter) needsWholeLines(plan []entry) bool {
	if !slices.ContainsFunc(plan, func(e entry) bool { return r.ownsComments[e.written] }) {
		return false
	}
	for _, e := range plan {
		if !e.isWritten() {
			continue
		}
		start := r.keyStart(e)
		if !r.startsLine(start) || !r.endsLine(r.flowEnd(start)) {
			return false
		}
	}
	return true
}

// editFlowLines is [rewriter.editFlow] that adds and removes whole lines, so that a comment
// after a comma stays with its entry. It may leave a comma after the last entry, as YAML allows.
func (r *rewriter) editFlowLines(plan []entry) {
	firstStart := r.keyStart(firstWhere(plan, entry.isWritten))
	separator := r.flowSeparator(firstStart)
	lineBreak := separator[len(","):]

	// A new entry goes at the end of the line before it.
	previousEnd := r.startOfCommentLines(firstStart, -1) - 1
	for i, e := range plan {
		if !e.isWritten() {
			r.insert(previousEnd, lineBreak+r.encodeFlow(e, separator)+",")
			continue
		}
		start := r.keyStart(e)
		end := r.flowEnd(start)
		switch {
		case !e.isKept():
			r.discard(e.written)
			r.removeLines(start, end, previousEnd)
		case !r.editWithin(e, true):
			r.discard(e.written)
			r.replace(start, end, r.encodeFlow(e, separator))
		}
		hasComma := bytes.HasPrefix(bytes.TrimLeft(r.Text[end:], " \t"), []byte(","))
		if e.isKept() && !hasComma && i < len(plan)-1 {
			r.insert(end, ",")
		}
		previousEnd = r.LineEnd(end)
	}
}
