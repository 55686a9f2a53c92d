package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

var (
	newline       = []byte("\n")
	byteOrderMark = []byte("\uFEFF")
	noBreakSpace  = []byte("\u00A0")

	// A prompt, alone or with a command that prints manifests.
	promptLine = regexp.MustCompile(`^(?:(?:.*[$#%>❯➜λ] +(?:\S+ +){0,3}?)?(?:kubectl|k|oc|helm|kustomize|vcctl|cat|type)(?:\.exe)? +\S.*|EOF|[$%❯]|[$❯] .*|(?:\S+@\S+|\[\S+@|PS |[A-Z]:\\|bash-|sh-).*[$#%>])\s*$`)
	// The first line of a YAML document, or a blank one.
	yamlStart = regexp.MustCompile(`^(?:\s*(?:[#{"'&!]|\[\s*(?:[{\]]|$)|-\s|[^\s:]+\s*:\s)|(?:null|~)?\s*$)`)
	keyLine   = regexp.MustCompile(`^(?:#|- |[\w./-]+:(?:\s|$))`)
	// What kubectl prints on standard error.
	noticeLine  = regexp.MustCompile(`^(?:Warning: |WARNING: |No resources found|[IWE]\d{4} \d\d:)`)
	failureLine = regexp.MustCompile(`^(?:Error from server|error: )`)
	jsonStart   = regexp.MustCompile(`^[ \t]*(?:\[\s*)?(?:\{\s*["}])`)
)

// splitter cuts a file into pieces and drops what was pasted around them.
type splitter struct {
	in *bufio.Reader
	to receiver
	// line is the number of the line that the next byte is on.
	line     int
	buffer   []byte
	document yamlDocument
	// fenced is set inside a code fence, and sawFence from the first one on.
	fenced, sawFence bool
}

func (s *splitter) split() error {
	for {
		if !s.document.started {
			if isJSON, err := s.atJSON(); err != nil {
				return err
			} else if isJSON {
				s.document = yamlDocument{}
				if err := s.splitJSON(); err != nil {
					return err
				}
				continue
			}
		}
		number := s.line
		line, err := s.readLine()
		if errors.Is(err, io.EOF) {
			return s.endDocument()
		}
		if err == nil {
			err = s.take(line, number)
		}
		if err != nil {
			return err
		}
	}
}

func (s *splitter) atJSON() (bool, error) {
	const lookahead = 256
	ahead, err := s.in.Peek(lookahead)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	if bytes.HasPrefix(ahead, byteOrderMark) {
		ahead = ahead[len(byteOrderMark):]
		_, _ = s.in.Discard(len(byteOrderMark)) // The bytes are buffered.
	}
	return jsonStart.Match(ahead), nil
}

// readLine returns the next line with a plain line break and plain spaces.
// It is valid until the next call.
func (s *splitter) readLine() ([]byte, error) {
	s.buffer = s.buffer[:0]
	for {
		part, err := s.in.ReadSlice('\n')
		s.buffer = append(s.buffer, part...)
		switch {
		case len(s.buffer) > maxPiece:
			return nil, tooLarge(s.line)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && (len(s.buffer) == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		}
		s.line++
		line := bytes.TrimPrefix(s.buffer, byteOrderMark)
		// DOS programs end a file with ^Z.
		for n := len(line); n > 0 && (line[n-1] == '\n' || line[n-1] == '\r' || line[n-1] == '\x1a' || line[n-1] == 0); n-- {
			line = line[:n-1]
		}
		// Web pages space with no-break spaces.
		if line = append(line, '\n'); bytes.IndexByte(line, noBreakSpace[0]) >= 0 {
			line = bytes.ReplaceAll(line, noBreakSpace, []byte(" "))
		}
		return line, nil
	}
}

func tooLarge(line int) error {
	return errorAt(line, "the object or document that starts here is larger than %d MiB", maxPiece>>20)
}

func indentOf(line []byte) int {
	n := 0
	for n < len(line) && line[n] == ' ' {
		n++
	}
	return n
}

// take handles one line of anything but JSON.
func (s *splitter) take(line []byte, number int) error {
	indent := indentOf(line)
	if s.document.started && indent > s.document.indent {
		return s.document.add(s.to, line, number)
	}
	switch content := line[indent:]; {
	case hasPrefix(content, "```") || hasPrefix(content, "~~~"):
		s.sawFence = true
		err := s.endDocument()
		s.fenced = !s.fenced
		return err
	case hasPrefix(content, "==== START logs"):
		return errors.Join(s.endDocument(), s.skipLogs())
	case failureLine.Match(content):
		s.to.skip(errorAt(number, "kubectl reported: %s", bytes.TrimSpace(content)))
		return s.endDocument()
	case isMarker(content, "---") || isMarker(content, "..."):
		if err := s.endDocument(); err != nil {
			return err
		}
		return s.document.add(s.to, bytes.TrimLeft(content[len("---"):], " \t"), number)
	case noticeLine.Match(content) || hasPrefix(content, "%YAML") || hasPrefix(content, "%TAG") ||
		!keyLine.Match(content) && promptLine.Match(content):
		return s.endDocument()
	case !s.document.started && !yamlStart.Match(content):
		if !s.inProse() {
			s.to.skip(errorAt(number, notAnObject))
		}
		return nil
	case s.document.repeatsFirstKey(content):
		// Appending one kubectl output to another leaves no "---" between them.
		if err := s.endDocument(); err != nil {
			return err
		}
	}
	return s.document.add(s.to, line, number)
}

func hasPrefix(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}

// isMarker reports whether line, which ends in a line break, starts with the
// marker as a word of its own.
func isMarker(line []byte, marker string) bool {
	return hasPrefix(line, marker) && bytes.IndexByte([]byte(" \t\n"), line[len(marker)]) >= 0
}

// skipLogs passes over a container's log in the output of cluster-info dump.
func (s *splitter) skipLogs() error {
	for {
		line, err := s.readLine()
		if errors.Is(err, io.EOF) || bytes.Contains(line, []byte("==== END logs")) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// inProse reports whether the file is Markdown and this is outside its code.
func (s *splitter) inProse() bool { return s.sawFence && !s.fenced }

func (s *splitter) endDocument() error {
	document := s.document
	s.document = yamlDocument{}
	if s.inProse() && document.stage == beforeItems && !mentionsObject(document.head.text) {
		return nil
	}
	return document.end(s.to)
}

var objectKey = regexp.MustCompile(`(?m)(?:^|[{,])[\s-]*["']?(?:apiVersion|kind|metadata|spec|status)["']?\s*:`)

// mentionsObject reports whether text was meant as part of a manifest.
func mentionsObject(text []byte) bool { return objectKey.Match(text) }
