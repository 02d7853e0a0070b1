package output

import (
	"encoding/xml"
	"io"
	"strings"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitCase struct {
	Suite   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  *junitMessage `xml:"system-out"`
}

type junitMessage struct {
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junitText holds what draw writes for a terminal.
func junitText(message string, draw func(*terminal.Terminal)) *junitMessage {
	var b strings.Builder
	draw(terminal.New(&b, true))
	return &junitMessage{terminal.Escape(message), b.String()}
}

func (n *junitCounts) add(c junitCase) {
	if n.Tests++; c.Failure != nil {
		n.Failures++
	} else if c.Skipped != nil {
		n.Skipped++
	}
}

// writeJUnit takes cases that are in order of suite.
func writeJUnit(w io.Writer, cases []junitCase) error {
	var all junitSuites
	for _, c := range cases {
		c.Suite, c.Name, c.File = terminal.Escape(c.Suite), terminal.Escape(c.Name), terminal.Escape(c.File)
		if n := len(all.Suites); n == 0 || all.Suites[n-1].Name != c.Suite {
			all.Suites = append(all.Suites, junitSuite{Name: c.Suite})
		}
		suite := &all.Suites[len(all.Suites)-1]
		suite.Cases = append(suite.Cases, c)
		suite.add(c)
		all.add(c)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
