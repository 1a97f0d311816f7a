package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SplitCommand splits a command line into words as a shell would. The backslashes of a Windows path are
// kept, and $NAME becomes ${NAME}, which is filled in at launch.
func SplitCommand(line string) ([]string, error) {
	commands, err := splitLines(line)
	return slices.Concat(commands...), err
}

// JoinCommand is the reverse of SplitCommand. It quotes only where it must.
func JoinCommand(words []string) string {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'" }
	parts := make([]string, len(words))
	for i, word := range words {
		back, _ := SplitCommand("x " + word + " x")
		if parts[i] = word; len(back) != 3 || back[1] != word || strings.ContainsAny(word, "&|;<>()*?`^\"'") ||
			i == 0 && isDrivePath(word) && !hasExtension(word) {
			parts[i] = quote(word)
		}
	}
	return strings.Join(parts, " ")
}

// scanner reads words from the front of text.
type scanner struct {
	text    string
	word    []byte
	windows bool // the word has shown itself to be a Windows path
}

// splitLines returns the words of each command in a text.
func splitLines(text string) (commands [][]string, err error) {
	s := &scanner{text: text}
	var words []string
	bareStart := false
	for {
		s.skipBlanks()
		if s.text == "" || s.text[0] == '\n' {
			if bareStart {
				words = joinProgramFiles(words)
			}
			if len(words) > 0 {
				commands = append(commands, words)
			}
			if s.text == "" {
				return commands, nil
			}
			s.text, words, bareStart = s.text[1:], nil, false
			continue
		}
		before := s.text
		if err := s.readWord(); err != nil {
			return nil, err
		}
		typed := before[:len(before)-len(s.text)]
		if slices.Contains([]string{"|", "||", "&", "&&", ";", ">", ">>", "<", "2>", "2>&1", "2>/dev/null"}, typed) {
			return nil, fmt.Errorf("%s needs a shell. Give one command, or wrap them in sh -c '...'", typed)
		}
		if words = append(words, string(s.word)); len(words) == 1 {
			bareStart = isDrivePath(typed)
		}
	}
}

// skipBlanks skips spaces, comments, and the marks with which sh, cmd and PowerShell continue a line.
func (s *scanner) skipBlanks() {
	blank := func(r rune) bool { return r != '\n' && unicode.IsSpace(r) }
	for s.text = strings.TrimLeftFunc(s.text, blank); s.text != ""; s.text = strings.TrimLeftFunc(s.text, blank) {
		if s.text[0] == '#' {
			comment, _, _ := strings.Cut(s.text, "\n")
			s.text = s.text[len(comment):]
			return
		}
		rest := strings.TrimLeftFunc(s.text[1:], blank)
		if !strings.Contains("\\^`", s.text[:1]) || !strings.HasPrefix(rest, "\n") {
			return
		}
		s.text = rest[1:]
	}
}

func (s *scanner) readWord() error {
	s.word, s.windows = s.word[:0], false
	var closers string // of the open quotation
	literal := false
	for s.text != "" {
		r, size := utf8.DecodeRuneInString(s.text)
		if closers == "" && unicode.IsSpace(r) {
			return nil
		}
		typed, opening := s.text[:size], len(s.word) == 0 || s.word[len(s.word)-1] == '='
		s.text = s.text[size:]
		switch {
		case closers != "" && strings.ContainsRune(closers, r):
			closers, literal = "", false
		case literal:
			s.word = append(s.word, typed...)
		case closers == "" && (r == '"' || r == '\'' && !s.windows):
			closers, literal = typed, r == '\''
		case closers == "" && opening && r == '“': // what a word processor makes of quotes
			closers = `”"`
		case closers == "" && opening && r == '‘':
			closers, literal = "’'", true
		case r == '\\':
			s.backslash(closers != "")
		case r == '$' && !s.windows:
			s.variable()
		default:
			s.word = append(s.word, typed...)
		}
	}
	if closers != "" {
		return errors.New("a quotation mark is not closed")
	}
	return nil
}

func (s *scanner) backslash(quoted bool) {
	special := "\"\\$`\n"
	if !quoted {
		special += " '&|;<>()*?!#[]{}"
	}
	start := string(s.word[max(0, len(s.word)-3):])
	afterDrive := strings.HasSuffix(start, ":") && len(start) >= 2 && isDrivePath(start[len(start)-2:]+`\`) && (len(start) == 2 || start[0] == '=')
	share := len(s.word) == 0 && len(s.text) > 1 && s.text[0] == '\\' && unicode.IsLetter(rune(s.text[1]))
	if s.windows || afterDrive || share || s.text == "" || !strings.Contains(special, s.text[:1]) {
		s.word, s.windows = append(s.word, '\\'), true
		return
	}
	if s.text[0] != '\n' {
		s.word = append(s.word, s.text[0])
	}
	s.text = s.text[1:]
}

func (s *scanner) variable() {
	rest := strings.TrimLeft(s.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")
	name := s.text[:len(s.text)-len(rest)]
	if name == "" || name[0] <= '9' || rest != "" && unicode.IsLower(rune(rest[0])) { // a price, or part of a password
		s.word = append(s.word, '$')
		return
	}
	s.word, s.text = append(s.word, "${"+name+"}"...), rest
}

func isDrivePath(word string) bool {
	return len(word) >= 3 && word[1:3] == `:\` && word[0] < utf8.RuneSelf && unicode.IsLetter(rune(word[0]))
}

func hasExtension(word string) bool {
	return slices.Contains([]string{".exe", ".cmd", ".bat"}, strings.ToLower(word[max(0, len(word)-4):]))
}

// joinProgramFiles mends an unquoted C:\Program Files\nodejs\node.exe, as Windows itself would.
func joinProgramFiles(words []string) []string {
	for i, word := range words {
		if i > 0 && (isDrivePath(word) || strings.HasPrefix(word, "-")) {
			break
		}
		if hasExtension(word) {
			return append([]string{strings.Join(words[:i+1], " ")}, words[i+1:]...)
		}
	}
	return words
}
