package tokens

import (
	"math"
	"slices"
	"unicode/utf8"
)

// merger joins the parts of a piece, the pair of lowest rank first and the leftmost on a tie, until
// no pair is a token. Parts are named by their offsets in the piece.
type merger struct {
	links []link
	// best is a tournament tree over the parts. A leaf is the rank of a part joined with the next one,
	// above the part's offset; a node is the lesser of its children. A merge thus takes logarithmic time.
	best []uint64
}

type link struct{ previous, next int32 }

const noPair = math.MaxUint64

func (m *merger) count(e *encoding, piece string) int {
	size := int32(len(piece))
	m.links = slices.Grow(m.links[:0], len(piece)+1)[:size+1]
	m.best = slices.Grow(m.best[:0], 2*len(piece))[:2*size]
	pair := func(at int32) uint64 {
		if next := m.links[at].next; next < size {
			if rank := e.rank(piece[at:m.links[next].next]); rank != noRank {
				return uint64(rank)<<32 | uint64(at)
			}
		}
		return noPair
	}

	parts := m.split(piece, e.fromRunes)
	for at := int32(0); at < size; at = m.links[at].next {
		m.best[size+at] = pair(at)
	}
	for node := size - 1; node > 0; node-- {
		m.best[node] = min(m.best[2*node], m.best[2*node+1])
	}
	for ; m.best[1] != noPair; parts-- {
		at := int32(uint32(m.best[1]))
		joined := m.links[at].next
		next := m.links[joined].next
		m.links[at].next, m.links[next].previous = next, at
		m.set(size+joined, noPair)
		m.set(size+at, pair(at))
		if previous := m.links[at].previous; previous >= 0 {
			m.set(size+previous, pair(previous))
		}
	}

	for at := int32(0); e.fromRunes && at < size; at = m.links[at].next {
		if part := piece[at:m.links[at].next]; e.rank(part) == noRank {
			parts += len(part) - 1 // a character outside the vocabulary is spelled in bytes
		}
	}
	return parts
}

// split links the piece's bytes or characters as parts, and returns their number.
func (m *merger) split(piece string, runes bool) (parts int) {
	previous := int32(-1)
	for at := range int32(len(piece)) {
		m.best[len(piece)+int(at)] = noPair
		if runes && !utf8.RuneStart(piece[at]) {
			m.links[previous].next++
			continue
		}
		m.links[at] = link{previous, at + 1}
		previous = at
		parts++
	}
	return parts
}

func (m *merger) set(node int32, value uint64) {
	for ; node > 0 && m.best[node] != value; node /= 2 {
		m.best[node] = value
		value = min(value, m.best[node^1])
	}
}
