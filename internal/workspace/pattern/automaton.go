package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// A state is known by the offset of its row in the table. A row has a column for each byte, and one
	// for the end of the line. The columns of bytes beyond ASCII stay unknown.
	endOfLine = 256
	rowLength = 257

	unknown int32 = 0 // no step leads back to the first state, so its offset is free to mean this
	matched int32 = -1

	maxStates    = 2048
	maxWideSteps = 1 << 16
)

// automaton is a deterministic automaton that is built as the text asks for its states. The regexp package
// has none, and takes ten times as long to tell whether a line matches.
type automaton struct {
	program *syntax.Prog
	table   []int32
	wide    map[[2]int32]int32 // the steps on characters beyond ASCII
	states  []state
	rows    map[string]int32
	visited []bool
}

type state struct {
	threads []uint32
	before  rune // stands for the last character: -1 at the start, 'a' after a word's, ' ' after any other
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, visited: make([]bool, len(program.Inst))}
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.table, a.states, a.wide, a.rows = a.table[:0], nil, map[[2]int32]int32{}, map[string]int32{}
	a.row(state{before: -1})
}

func (a *automaton) row(s state) int32 {
	key := []byte{byte(s.before)}
	for _, thread := range s.threads {
		key = binary.AppendUvarint(key, uint64(thread))
	}
	row, known := a.rows[string(key)]
	if !known {
		row = int32(len(a.table))
		a.rows[string(key)], a.states = row, append(a.states, s)
		a.table = append(a.table, make([]int32, rowLength)...)
	}
	return row
}

// matchEnd returns the offset at which the earliest match in a line ends, or -1.
func (a *automaton) matchEnd(line []byte) int {
	row, table := int32(0), a.table
	for i := 0; i < len(line); i++ {
		next := table[int(row)+int(line[i])]
		if next <= unknown {
			r, size := utf8.DecodeRune(line[i:])
			if next == unknown {
				next = a.step(row, r)
			}
			if table = a.table; next == matched {
				return i
			}
			i += size - 1
		}
		row = next
	}
	last := table[row+endOfLine]
	if last == unknown {
		last = a.step(row, -1)
	}
	if last == matched {
		return len(line)
	}
	return -1
}

// step works out and records where a state leads on r, which is -1 at the end of the line.
func (a *automaton) step(row int32, r rune) int32 {
	if next, known := a.wide[[2]int32{row, r}]; known {
		return next
	}
	from := a.states[row/rowLength]
	if len(a.states) >= maxStates || len(a.wide) >= maxWideSteps {
		a.reset()
		row = a.row(from)
	}
	next := matched
	if to, found := a.advance(from, r); !found {
		next = a.row(to)
	}
	switch {
	case r < 0:
		a.table[row+endOfLine] = next
	case r < utf8.RuneSelf:
		a.table[row+r] = next
	default:
		a.wide[[2]int32{row, r}] = next
	}
	return next
}

// advance runs every thread, and a new one, over r. Found reports a match that ends before r.
func (a *automaton) advance(from state, r rune) (to state, found bool) {
	to.before = ' '
	if unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Pc) {
		to.before = 'a'
	}
	context := syntax.EmptyOpContext(from.before, to.before)
	if r < 0 {
		context = syntax.EmptyOpContext(from.before, -1)
	}
	clear(a.visited)
	pending := append(slices.Clone(from.threads), uint32(a.program.Start))
	for len(pending) > 0 {
		thread := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; a.visited[thread] {
			continue
		}
		a.visited[thread] = true
		switch instruction := &a.program.Inst[thread]; instruction.Op {
		case syntax.InstMatch:
			return to, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^context == 0 {
				pending = append(pending, instruction.Out)
			}
		default:
			if r >= 0 && instruction.MatchRune(r) {
				to.threads = append(to.threads, instruction.Out)
			}
		}
	}
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
	return to, false
}
